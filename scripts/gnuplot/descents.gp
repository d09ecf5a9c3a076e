# gradstep-train --surface: each rule's path over the contours, and its loss.
# $terrain: a grid of x, y, loss. $curves: an index a rule, with step, loss, x, y.

# Contours of the loss's root are evenly spaced around a minimum.
stats $terrain using 1:2 name "view" nooutput
stats $terrain using (sqrt($3)) name "root" nooutput
spacing = contour_step * ceil(root_max / contour_step / 30)
set contour
unset surface
set cntrparam levels incremental spacing / 2, spacing, root_max
set table $contours
splot $terrain using 1:2:(sqrt($3))
unset table
stats $curves using 1 name "step" nooutput
decade = 10 ** floor(log10(step_max))

top = 1 - 32 * pixel
bottom = legend_top + 42 * pixel
set multiplot
set tmargin at screen top
set bmargin at screen bottom

set label 1 heading at screen 0.5, 1 - 14 * pixel center textcolor rgb ink
set lmargin at screen 0.065
set rmargin at screen 0.63
set xrange [view_min_x:view_max_x]
set yrange [view_min_y:view_max_y]
set xlabel "x" offset 0, 0.5
set ylabel "y" offset 1, 0
set clip two
unset grid
unset key
set label 2 "start" at start_x, start_y point pointtype 7 pointsize 0.6 offset 0.5, 0.5 front
plot $contours using 1:2 "%lf %lf" with lines linecolor rgb "#CCCCCC" linewidth 0.8, \
     for [i=0:count-1] $curves index i every ::1 using 3:4 with lines linetype i + 1 linewidth 1.4

unset label
set lmargin at screen 0.72
set rmargin at screen 0.975
set autoscale x
set logscale y
set yrange [1e-6<*:*<1e4]
set format y "%g"
set xtics step_max < 3 * decade && decade > 1 ? decade / 2 : step_max < 6 * decade ? decade : 2 * decade
set xlabel "step"
set ylabel "loss" offset 1.5, 0
set grid
set key at screen 0.5, legend_top - 4 * pixel center top vertical maxrows (count + 1) / 2
plot for [i=0:count-1] $curves index i using 1:2 title columnheader(1) with lines linetype i + 1
unset multiplot
