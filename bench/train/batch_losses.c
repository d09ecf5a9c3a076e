#include "batch_losses.h"

#include <math.h>
#include <stdlib.h>

#include "cli.h"

enum { FEWEST_WINDOWS = 30, MOST_PLOTTED_ROWS = 400 };

/* The window, 1 / (1 - beta) steps, is a power of ten that is short beside the run. */
loss_average batch_losses_average(const training_result *run) {
    size_t window = 10;
    while (10 * window * FEWEST_WINDOWS <= run->batch_count) window *= 10;
    loss_average average = {1 - 1 / (double)window, cli_allocate(run->batch_count, sizeof(double))};
    gradstep_series series;
    gradstep_series_init(&series, average.beta, GRADSTEP_START_CORRECTED);
    gradstep_series_average(&series, run->batch_losses, average.values, run->batch_count);
    return average;
}

void batch_losses_plot(plot *figure, const training_result *run, const char *title) {
    loss_average average = batch_losses_average(run);
    plot_series(figure, text_format("%s, β = %.9g", title, average.beta).text);
    size_t stride = run->batch_count / MOST_PLOTTED_ROWS + 1;
    double lowest = NAN, highest = NAN;
    for (size_t step = 1; step <= run->batch_count; step++) {
        lowest = fmin(lowest, run->batch_losses[step - 1]);
        highest = fmax(highest, run->batch_losses[step - 1]);
        if ((step - 1) % stride != 0 && step < run->batch_count) continue;
        PLOT_ROW(figure, NULL, (double)step, lowest, average.values[step - 1]);
        if (highest > lowest)
            PLOT_ROW(figure, NULL, (double)step, highest, average.values[step - 1]);
        lowest = highest = NAN;
    }
    free(average.values);
}
