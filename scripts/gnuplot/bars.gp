# Horizontal bars in panels side by side, which share their rows. Lengths are in pixels.
# $points: panel, series, row, value, label.
# $rows: row, whether it is a heading, label.
# `shown` lists the panels to draw.
panels = words(shown)
row_count = |$rows|
stats $rows using ($2 > 0 ? 0 : strlen(strcol(3))) nooutput
label_characters = STATS_max
stats $points using 4 nooutput
x_low = STATS_min
left = (heading_height ? 44 : 12) + 7.4 * label_characters
gap = 20
top = heading_height + 32
bottom = 58
panel_width = (width - left - 24 - gap * (panels - 1)) / (1.0 * panels)

# The axis runs past each bar by the room that its label takes.
stretch(label) = panel_width / (panel_width - 8 * strlen(label) - 10)
base = is_ratio ? 1 : 0
x_from = is_ratio ? (x_low < 1 ? x_low : 1) / 1.02 : 0
reach(x, label) = is_ratio ? x_from * ((x > 1 ? x : 1) / x_from)**stretch(label) : x * stretch(label)
stats $points using (reach($4, strcol(5))) nooutput
x_to = is_ratio && STATS_max < 2 ? 2 : STATS_max
if (is_ratio) {
    set logscale x
    set xtics ("1×" 1)
    step = x_to / x_from > 2**(panel_width / 36) ? 2 : 1
    set for [k=-10:20:step] xtics add (sprintf("%g×", 2.0**k) 2.0**k)
} else {
    set format x "%g"
    least = x_to * 50 / panel_width
    decade = 10.0**floor(log10(least))
    set xtics decade * (least > 5 * decade ? 10 : least > 2 * decade ? 5 : 2)
}
set xrange [x_from:x_to]
set yrange [row_count - 0.4:-0.6]
set xtics offset 0, 0.3
unset ytics
unset key
# With this, NaN hides a bar. A label is hidden by a place off the plot: NaN crashes gnuplot 5.4.
unset datafile
set datafile separator tab
set border 1

set multiplot
set tmargin at screen 1 - up(top)
set bmargin at screen up(bottom)
do for [place=1:panels] {
    p = int(word(shown, place))
    x0 = left + (place - 1) * (panel_width + gap)
    set lmargin at screen across(x0)
    set rmargin at screen across(x0 + panel_width)
    set label 1 value("panel_".p) at first base, graph 1 offset 0, 0.9 font "sans-serif Bold" \
        textcolor rgb ink
    plot $points using 4:($1 == p ? $3 : NaN):($4 == base ? base * (x_to / x_from)**(2 / panel_width) : base):4:\
            ($3 - 0.36):($3 + 0.36):(colour($2)) with boxxyerror \
            fillstyle solid noborder linecolor rgb variable, \
        $points using ($4 > base ? $4 : base):($1 == p ? $3 : -9):5 with labels left \
            offset 0.7, 0 textcolor rgb ink
}

eval whole_page
row_y(row) = top + (row + 0.6) * (height - top - bottom) / (row_count + 0.2)
set label 3 x_label at (left + width - 24) / 2, height - 16 center textcolor rgb muted
plot $rows using (width / 2):($2 > 0 ? row_y($1) : NaN):(width / 2 - 20):(9.5) with boxxyerror \
        fillcolor rgb "#F0F2F5" fillstyle solid noborder, \
    $rows using (24):($2 > 0 ? row_y($1) : -9):3 with labels left font "sans-serif Bold" textcolor rgb ink, \
    $rows using (left - 10):($2 > 0 ? -9 : row_y($1)):3 with labels right textcolor rgb ink
unset multiplot
