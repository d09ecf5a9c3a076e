# Curves in panels side by side, above one legend. Lengths are in pixels.
# $points: panel, series, x, y. Series from limit_series up are drawn dashed.
# $levels: panel, from x, to x, its level from 0, name.
# $legend: series, x, y, name.
# `used` lists the panels that have points, and `shown` those to draw.
panels = words(shown)
stats $points using 3 nooutput
x_low = STATS_min
x_high = STATS_max

# Panels share an axis, unless that would squash one of them.
stats $points using 4 name "all" nooutput
y_is_shared = 1
do for [p in used] {
    stats $points using ($1 == int(p) ? $4 : NaN) name "panel".p nooutput
    y_is_shared = y_is_shared && all_max < 4 * value("panel".p."_max")
}
y_extreme(p, end) = value((y_is_shared ? "all" : "panel".p) . end)

left = 76
gap = y_is_shared ? 24 : 60
top = heading_height + (strlen(value("panel_".word(shown, 1))) ? 32 : 12)
bottom = legend_height + 70
panel_width = (width - left - 24 - gap * (panels - 1)) / (1.0 * panels)
is_limit(series) = series >= limit_series

x_from = x_low / (x_is_size ? 1.6 : 1.06)
x_to = x_high * (x_is_size ? 1.6 : 1.06)
set xrange [x_from:x_to]

# Sizes are labelled as --size takes them.
size_name(k) = sprintf("%d%s", 2**(k % 10), k < 10 ? "" : "KMGTPE"[k / 10:k / 10])
set logscale x
set xtics ("1" 1)
step = x_is_size && x_high / x_low > 16 ? (panel_width * 2 / (log(x_high / x_low) / log(2)) < 36 ? 4 : 2) : 1
do for [k=0:60:step] { set xtics add (x_is_size ? size_name(k) : sprintf("%.0f", 2.0**k) 2.0**k) }
if (!x_is_size && x_high < 16) { set for [k=1:15] xtics add (sprintf("%d", k) k) }
set xtics offset 0, 0.3

if (y_is_log) { set logscale y }
set ylabel y_label textcolor rgb muted

unset key
# With this, NaN hides a point. A label is hidden by a place off the plot: NaN crashes gnuplot 5.4.
unset datafile
set datafile separator tab
set multiplot
set tmargin at screen 1 - up(top)
set bmargin at screen up(bottom)
do for [place=1:panels] {
    p = int(word(shown, place))
    x0 = left + (place - 1) * (panel_width + gap)
    set lmargin at screen across(x0)
    set rmargin at screen across(x0 + panel_width)
    set label 1 value("panel_".p) at graph 0, 1 offset 0, 0.9 font "sans-serif Bold" textcolor rgb ink
    set label 2 x_label at graph 0.5, screen up(bottom - 44) center textcolor rgb muted
    if (place > 1) { unset ylabel }
    y_from = y_is_log ? y_extreme(p, "_min") / 1.25 : 0
    y_to = y_extreme(p, "_max") * 1.08
    if (y_is_log) {
        y_to = y_to * (y_to / y_from)**0.08
        multiples = y_to / y_from < 5 ? "1 1.5 2 3 4 5 7" : y_to / y_from < 5000 ? "1 2 5" : "1"
        set ytics ("" 1)
        do for [e=-12:12] { do for [m in multiples] {
            set ytics add (place > 1 && y_is_shared ? "" : sprintf("%g", m * 10.0**e) m * 10.0**e)
        } }
    }
    set yrange [y_from:y_to]
    from(x) = x < x_from ? x_from : x
    to(x) = x > x_to ? x_to : x
    middle(a, b) = sqrt(from(a) * to(b))
    plot $levels using (middle($2, $3)):(y_to):(from($2)):(to($3)):(y_from):\
            ($1 == p && int($4) % 2 ? y_to : y_from) with boxxyerror \
            fillcolor rgb "#4A6785" fillstyle transparent solid 0.08 noborder, \
        $levels using (middle($2, $3)):($1 == p ? y_to : 2 * y_to):5 with labels \
            offset 0, -0.8 textcolor rgb muted, \
        $points using 3:($1 == p && is_limit($2) ? $4 : NaN) with lines \
            dashtype (10, 8) linewidth 1.5 linecolor rgb muted, \
        $points using 3:($1 == p && !is_limit($2) ? $4 : NaN):(colour($2)) with lines \
            linewidth 2 linecolor rgb variable, \
        $points using 3:($1 == p && !is_limit($2) ? $4 : NaN):(shape($2)):(colour($2)) \
            with points pointtype variable pointsize 0.7 linecolor rgb variable
}

eval whole_page
legend_y(y) = height - legend_height + y
plot $legend using (left + $2):(is_limit($1) ? legend_y($3) : NaN):(28):(0) with vectors nohead \
        dashtype (10, 8) linewidth 1.5 linecolor rgb muted, \
    $legend using (left + $2):(is_limit($1) ? NaN : legend_y($3)):(28):(0):(colour($1)) \
        with vectors nohead linewidth 2 linecolor rgb variable, \
    $legend using (left + $2 + 14):(is_limit($1) ? NaN : legend_y($3)):(shape($1)):(colour($1)) \
        with points pointtype variable pointsize 0.7 linecolor rgb variable, \
    $legend using (left + $2 + 36):(legend_y($3)):4 with labels left textcolor rgb ink
unset multiplot
