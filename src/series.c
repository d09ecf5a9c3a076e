/* The exponentially weighted average of a series. */
#include "error.h"
#include "simd/float_mode.h"

#include <math.h>
#include <string.h>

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

/* Each new value is taken from the one before last, so that two chains of multiply and add run at
 * once: s[t] = beta^2 s[t-2] + (beta term[t-1] + term[t]). */
typedef struct {
    double sum, older_sum, term;
    double weight,
        older_weight; /* 1 - beta^t, the same average of ones; 0 before the first sample */
} history;

_Static_assert(sizeof(history) == sizeof((gradstep_series *)0)->history, "the struct holds it");

static history add_sample(history h, double beta, double sample) {
    double share = 1 - beta, term = share * sample;
    return (history){.sum = beta * beta * h.older_sum + (beta * h.term + term),
                     .older_sum = h.sum,
                     .term = term,
                     .weight = beta * beta * h.older_weight + (beta * share + share),
                     .older_weight = h.weight};
}

static bool average(gradstep_series *series, const double *samples, double *averages,
                    size_t count) {
    const double beta = series->beta;
    const bool corrected = series->start == GRADSTEP_START_CORRECTED;
    history h;
    memcpy(&h, series->history, sizeof h);
    bool saw_infinity = false;
    size_t i = 0;
    for (; i < count && h.weight == 0; i++) {
        saw_infinity |= isinf(samples[i]) != 0;
        if (isfinite(samples[i])) {
            h.weight = series->start == GRADSTEP_START_FIRST ? 1 : 1 - beta;
            h.sum = h.term = h.weight * samples[i];
        }
        averages[i] = h.weight == 0 ? NAN : h.sum / (corrected ? h.weight : 1);
    }
    for (; i < count; i++) {
        if (isfinite(samples[i]))
            h = add_sample(h, beta, samples[i]);
        else
            saw_infinity |= isinf(samples[i]) != 0;
        averages[i] = corrected ? h.sum / h.weight : h.sum;
    }
    memcpy(series->history, &h, sizeof h);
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
