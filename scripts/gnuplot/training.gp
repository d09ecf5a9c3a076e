# gradstep-train: four views of the runs on a network, and above them the loss of every batch.
# $curves: an index a contender, with epoch, seconds so far, loss, accuracy, learning rate.
# $batches, if there are batch_panels: the same indexes, with step, loss, average loss.

percent(share) = 100 * share
stats $curves using 3 name "loss" nooutput
stats $curves using (percent($4)) name "accuracy" nooutput
stats $curves using 5 name "rate" nooutput
stats $curves using ($1 == 1 ? $5 : NaN) name "first_rate" nooutput
loss_margin = 0.04 * (loss_max - loss_min) + 0.002
accuracy_margin = 0.04 * (accuracy_max - accuracy_min) + 0.1

unset key
set multiplot
set label 1 heading at screen 0.5, 1 - 15 * pixel center textcolor rgb ink

# `eval panel(...)` places the next plot, by its edges as shares of the picture.
panel(left, right, low, high) = \
    sprintf("set margins screen %f, screen %f, screen %f, screen %f", left, right, low, high)
tic_spacing(range) = (decade = 10 ** floor(log10(range / 2.)), \
    range > 10 * decade ? 5 * decade : range > 4 * decade ? 2 * decade : decade)
pale(i) = sprintf("#55%06X", colour(i))
columns = int(batch_panels_across)
set clip two
do for [i=0:int(batch_panels)-1] {
    left = 0.12 + 0.925 * (i % columns) / columns
    high = 1 - (56 + batch_panel_height * (i / columns)) * pixel
    eval panel(left, left + 0.925 / columns - 0.07, high - (batch_panel_height - 75) * pixel, high)
    stats [*:*][*:*] $batches index i using (name = columnhead(1), steps = $1) nooutput
    set label 2 name at graph 0.5, 1.09 center textcolor rgb ink
    set xrange [0:steps]
    set xtics steps < 2 ? 1 : tic_spacing(steps)
    set format x "%.0f"
    set xlabel "step" offset 0, 0.7
    set yrange [0:1.3 * guessing_loss]
    set ytics tic_spacing(1.3 * guessing_loss)
    set ylabel i % columns ? "" : "batch loss, and\naverage (black)"
    plot $batches index i every ::1 using 1:2 with lines linecolor rgb pale(i) linewidth 1.4, \
         $batches index i every ::1 using 1:3 with lines linecolor rgb ink linewidth 1.2
    unset label
}
set format x
set tics autofreq

top = 1 - (36 + ceil(1. * batch_panels / columns) * batch_panel_height) * pixel
bottom = legend_top + 52 * pixel
height = (top - bottom - 60 * pixel) / 2
quarter(across, down) = panel(0.12 + 0.4825 * across, 0.4925 + 0.4825 * across, \
    down ? bottom : top - height, down ? bottom + height : top)
set style data linespoints
set pointsize epochs > 30 ? 0.01 : 0.6
set xlabel "epoch" offset 0, 0.5
set xrange [0.8:epochs + 0.2]
if (epochs <= 12) { set xtics 1 }

eval quarter(0, 0)
set ylabel loss_max < highest_loss ? "training loss" : sprintf("training loss, cut off at %g", highest_loss)
set yrange [loss_min - loss_margin:loss_max + loss_margin]
plot for [i=0:count-1] $curves index i using 1:3 title columnheader(1) linetype i + 1
unset label

eval quarter(1, 0)
set ylabel "test accuracy (%)"
set yrange [accuracy_min - accuracy_margin:accuracy_max + accuracy_margin]
plot for [i=0:count-1] $curves index i using 1:(percent($4)) title columnheader(1) linetype i + 1

eval quarter(0, 1)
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

eval quarter(1, 1)
set xlabel "seconds of training"
set xrange [0:*]
set xtics autofreq
set ylabel "test accuracy (%)"
set yrange [accuracy_min - accuracy_margin:accuracy_max + accuracy_margin]
set key at screen 0.5, legend_top - 4 * pixel center top vertical maxrows legend_rows
plot for [i=0:count-1] $curves index i using 2:(percent($4)) title columnheader(1) linetype i + 1
unset multiplot
