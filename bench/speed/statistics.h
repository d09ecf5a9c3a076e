#ifndef STATISTICS_H
#define STATISTICS_H

#include <stddef.h>

typedef struct {
    double median, low, high;
} estimate;

/* The median, and a 95% interval for it that assumes no distribution. Fewer than six samples can't
 * give one, and get their whole range. `count` is at least 1. */
estimate statistics_median(const double *samples, size_t count);

/* The median of a[i] / b[i]. Samples of one round share the machine's mood, which cancels here. */
double statistics_ratio(const double *a, const double *b, size_t count);

#endif
