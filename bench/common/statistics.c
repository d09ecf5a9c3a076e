#include "statistics.h"

#include <math.h>
#include <stdlib.h>

/* How many values to leave out at each end. Each falls below the true median like a fair coin. In
 * logarithms, since the first chances underflow past a thousand values. */
static size_t samples_outside(size_t count) {
    double log_chance = -(double)count * M_LN2, tail = exp(log_chance);
    for (size_t below = 1;; below++) {
        log_chance += log((double)(count + 1 - below) / (double)below);
        tail += exp(log_chance);
        if (tail > 0.025) return below - 1;
    }
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

estimate statistics_median(double *values, size_t count) {
    if (count == 0) return (estimate){NAN, NAN, NAN};
    qsort(values, count, sizeof *values, compare_doubles);
    size_t outside = samples_outside(count);
    return (estimate){(values[(count - 1) / 2] + values[count / 2]) / 2, values[outside],
                      values[count - 1 - outside]};
}

void mean_add(mean *average, double value) {
    if (!(value > 0)) return;
    average->log_sum += log(value);
    average->count++;
}

double mean_value(mean average) {
    return average.count ? exp(average.log_sum / (double)average.count) : NAN;
}
