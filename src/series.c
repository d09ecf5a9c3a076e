/* The exponentially weighted average of a series. */
#include "error.h"
#include "simd/float_mode.h"

#include <math.h>

enum { INITIALIZED = 0x67737365 };

gradstep_status gradstep_series_init(gradstep_series *series, double beta, gradstep_start start) {
    if (!series) return IS_NULL(series);
    if (!(beta >= 0 && beta < 1))
        return INVALID("beta can't be %g: it takes a number from 0 to below 1", beta);
    if ((unsigned)start > GRADSTEP_START_FIRST)
        return INVALID("there is no start number %d", (int)start);
    *series = (gradstep_series){.initialized = INITIALIZED, .start = start, .beta = beta};
    return GRADSTEP_OK;
}

/* `weight` is 1 - beta^t, the same average taken of ones; it is 0 until the first sample. */
static bool average(gradstep_series *series, const double *samples, double *averages,
                    size_t count) {
    const double beta = series->beta, share = 1 - beta;
    const bool corrected = series->start == GRADSTEP_START_CORRECTED;
    double sum = series->sum, weight = series->weight;
    bool saw_infinity = false;
    size_t i = 0;
    for (; i < count && weight == 0; i++) {
        saw_infinity |= isinf(samples[i]) != 0;
        if (isfinite(samples[i])) {
            weight = series->start == GRADSTEP_START_FIRST ? 1 : share;
            sum = weight * samples[i];
        }
        averages[i] = weight == 0 ? NAN : sum / (corrected ? weight : 1);
    }
    for (; i < count; i++) {
        if (isfinite(samples[i])) {
            sum = beta * sum + share * samples[i];
            weight = beta * weight + share;
        } else {
            saw_infinity |= isinf(samples[i]) != 0;
        }
        averages[i] = corrected ? sum / weight : sum;
    }
    series->sum = sum;
    series->weight = weight;
    return saw_infinity;
}

gradstep_status gradstep_series_average(gradstep_series *series, const double *samples,
                                        double *averages, size_t count) {
    if (!series) return IS_NULL(series);
    if (series->initialized != INITIALIZED)
        return INVALID("the series is not initialized: start it with gradstep_series_init");
    if (count == 0) return GRADSTEP_OK;
    if (!samples) return IS_NULL(samples);
    if (!averages) return IS_NULL(averages);
    uintptr_t from = (uintptr_t)samples, to = (uintptr_t)averages;
    if (from != to && (from < to ? to - from : from - to) / sizeof(double) < count)
        return INVALID("samples and averages overlap, and are not the same array");

    float_mode host = float_mode_enter();
    bool saw_infinity = average(series, samples, averages, count);
    float_mode_leave(host);
    return saw_infinity ? GRADSTEP_NONFINITE : GRADSTEP_OK;
}
