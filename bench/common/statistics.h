/* Medians and geometric means. */
#ifndef STATISTICS_H
#define STATISTICS_H

#include <stddef.h>

/* A figure, and an interval that holds its true value. */
typedef struct {
    double value, low, high;
} estimate;

/* The median, and a 95% interval for it that assumes no distribution. Fewer than six values can't
 * give one, and get their whole range; none give NaN. Sorts the values. */
estimate statistics_median(double *values, size_t count);

/* A geometric mean, which weighs a ratio and its inverse alike. Start from all zeros. */
typedef struct {
    double log_sum;
    size_t count;
} mean;

/* Ignores a value that is missing, or not above 0. */
void mean_add(mean *average, double value);

/* NaN without values. */
double mean_value(mean average);

#endif
