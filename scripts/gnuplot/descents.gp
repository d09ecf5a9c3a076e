# gradstep-train --surface: each rule's path over the contours, and its loss.
# $terrain: a grid of x, y, loss. $curves: an index a rule, with step, loss, x, y.
# $ends: the last x and y of each.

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

shown(loss) = loss < 1e-4 ? 1e-4 : loss > 1e30 ? 1e30 : loss
stats $curves using 1 name "step" nooutput
stats $curves using (shown($2)) name "loss" nooutput
decade = 10 ** floor(log10(step_max))

set multiplot
set tmargin at screen 1 - 32 * pixel
set bmargin at screen legend_top + 50 * pixel

set label 1 heading at screen 0.5, 1 - 14 * pixel center textcolor rgb ink
set label 2 "start" at start_x, start_y point pointtype 7 pointsize 0.6 offset 0.5, 0.5 front
set lmargin at screen 0.075
set rmargin at screen 0.62
set xrange [view_min_x:view_max_x]
set yrange [view_min_y:view_max_y]
set xlabel "x" offset 0, 0.5
set ylabel "y" offset 1, 0
set clip two
unset grid
unset key
# The first path is the widest, so that it shows under one that follows it.
plot $contours using 1:2 "%lf %lf" with lines linecolor rgb "#CCCCCC" linewidth 0.8, \
     for [i=0:count-1] $curves index i every ::1 using 3:4 \
         with lines linetype i + 1 linewidth i == 0 ? 2.2 : 1.3, \
     $ends using 1:2:(colour($0)) with points pointtype 7 pointsize 0.8 linecolor rgb variable

unset label
set lmargin at screen 0.73
set rmargin at screen 0.975
set xrange [0:step_max]
set xtics step_max < 3 * decade && decade > 1 ? decade / 2 : step_max < 6 * decade ? decade : 2 * decade
set yrange [10 ** floor(log10(loss_min)):10 ** (floor(log10(loss_max)) + 1)]
set logscale y
set format y "%g"
set xlabel "step"
set ylabel loss_min > 1e-4 ? "loss" : "loss, down to 0.0001"
set grid
set key at screen 0.5, legend_top - 4 * pixel center top vertical maxrows legend_rows
plot for [i=0:count-1] $curves index i using 1:(shown($2)) title columnheader(1) \
         with lines linetype i + 1 linewidth 1.6
unset multiplot
