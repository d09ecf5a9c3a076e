/* One average of the column: a beta and a start. */
#ifndef CURVE_H
#define CURVE_H

#include <gradstep.h>

enum { MAX_BETAS = 32, STARTS = 3, MAX_CURVES = MAX_BETAS * STARTS };

static const char *const start_names[STARTS + 1] = {[GRADSTEP_START_CORRECTED] = "corrected",
                                                    [GRADSTEP_START_ZERO] = "zero",
                                                    [GRADSTEP_START_FIRST] = "first"};

typedef struct {
    double beta;
    gradstep_start start;
    gradstep_series series;
    double average; /* NaN before the first sample */
} curve;

/* Every start of the first beta, then of the second, and so on. */
typedef struct {
    curve curves[MAX_CURVES];
    size_t count, starts;
} curve_set;

#endif
