# gradstep-train: four views of the runs on a network.
# $curves: an index a contender, with epoch, seconds so far, loss, accuracy, learning rate.

top = 1 - 36 * pixel
bottom = legend_top + 44 * pixel
set multiplot layout 2, 2 margins 0.085, 0.975, bottom, top spacing 0.11, 60 * pixel
set style data linespoints
set pointsize epochs > 30 ? 0.01 : 0.6
set xlabel "epoch" offset 0, 0.5
set xrange [0.8:epochs + 0.2]
if (epochs <= 12) { set xtics 1 }
unset key

set label 1 heading at screen 0.5, 1 - 15 * pixel center textcolor rgb ink
set ylabel "training loss"
set yrange [0<*:*<5]
plot for [i=0:count-1] $curves index i using 1:3 title columnheader(1) linetype i + 1
unset label

set ylabel "test accuracy (%)"
set autoscale y
plot for [i=0:count-1] $curves index i using 1:(100 * $4) title columnheader(1) linetype i + 1

set ylabel "learning rate at the epoch's end"
set yrange [0:*]
plot for [i=0:count-1] $curves index i using 1:5 title columnheader(1) linetype i + 1

set xlabel "seconds of training"
set ylabel "test accuracy (%)"
set xrange [0:*]
set xtics autofreq
set autoscale y
set key at screen 0.5, legend_top - 4 * pixel center top vertical maxrows (count + 1) / 2
plot for [i=0:count-1] $curves index i using 2:(100 * $4) title columnheader(1) linetype i + 1
unset multiplot
