# gradstep-train: four views of the runs on a network.
# $curves: an index a contender, with epoch, seconds so far, loss, accuracy, learning rate.

percent(share) = 100 * share
stats $curves using 3 name "loss" nooutput
stats $curves using (percent($4)) name "accuracy" nooutput
stats $curves using 5 name "rate" nooutput
stats $curves using ($1 == 1 ? $5 : NaN) name "first_rate" nooutput
loss_margin = 0.04 * (loss_max - loss_min) + 0.002
accuracy_margin = 0.04 * (accuracy_max - accuracy_min) + 0.1

top = 1 - 36 * pixel
bottom = legend_top + 52 * pixel
set multiplot layout 2, 2 margins 0.12, 0.975, bottom, top spacing 0.11, 60 * pixel
set style data linespoints
set pointsize epochs > 30 ? 0.01 : 0.6
set xlabel "epoch" offset 0, 0.5
set xrange [0.8:epochs + 0.2]
if (epochs <= 12) { set xtics 1 }
unset key

set label 1 heading at screen 0.5, 1 - 15 * pixel center textcolor rgb ink
set ylabel loss_max < highest_loss ? "training loss" : sprintf("training loss, cut off at %g", highest_loss)
set yrange [loss_min - loss_margin:loss_max + loss_margin]
plot for [i=0:count-1] $curves index i using 1:3 title columnheader(1) linetype i + 1
unset label

set ylabel "test accuracy (%)"
set yrange [accuracy_min - accuracy_margin:accuracy_max + accuracy_margin]
plot for [i=0:count-1] $curves index i using 1:(percent($4)) title columnheader(1) linetype i + 1

set ylabel "learning rate at the epoch's end"
if (first_rate_max > 10 * first_rate_min && first_rate_min > 0) {
    set yrange [first_rate_min / 3:rate_max * 2]
    set logscale y
    set format y "%g"
} else {
    set yrange [0:rate_max > 0 ? 1.05 * rate_max : 1]
}
plot for [i=0:count-1] $curves index i using 1:5 title columnheader(1) linetype i + 1
unset logscale

set xlabel "seconds of training"
set xrange [0:*]
set xtics autofreq
set ylabel "test accuracy (%)"
set yrange [accuracy_min - accuracy_margin:accuracy_max + accuracy_margin]
set key at screen 0.5, legend_top - 4 * pixel center top vertical maxrows legend_rows
plot for [i=0:count-1] $curves index i using 2:(percent($4)) title columnheader(1) linetype i + 1
unset multiplot
