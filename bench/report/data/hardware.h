/* What the rows of one run show of the machine that made them. */
#ifndef HARDWARE_H
#define HARDWARE_H

#include "results/span.h"

/* The likeliest to tell people something come first. */
typedef enum {
    FEATURE_MICROARCHITECTURE,
    FEATURE_CPU,
    FEATURE_ARCH,
    FEATURE_CORES,
    FEATURE_VARIANT, /* in format 1, which names no microarchitecture */
    FEATURE_L3,
    FEATURE_L2,
    FEATURE_L1,
    FEATURE_NUMBERS, /* family, model and stepping, or implementer and part */
    FEATURES
} hardware_feature;

/* Each as people read it; "" where the run doesn't show it. */
typedef struct {
    char features[FEATURES][160];
} hardware;

/* `narrowest` is the run's row with the fewest threads. */
hardware hardware_of(row_span run, const result_row *narrowest);

/* The first feature from `from` on that both show, and in which they differ; or FEATURES. */
hardware_feature hardware_difference(const hardware *a, const hardware *b, hardware_feature from);

/* Adds what only `more` shows. */
void hardware_complete(hardware *known, const hardware *more);

#endif
