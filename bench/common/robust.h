/* Statistics that a few disturbed cases don't move. All reorder the values, of which there must
 * be at least one. */
#ifndef ROBUST_H
#define ROBUST_H

#include <stddef.h>

/* Lowest first. */
void robust_sort(double *values, size_t count);

/* Of an even count, the higher of the middle two. */
double robust_median(double *values, size_t count);

/* The mean without the highest and the lowest fifth. */
double robust_mean(double *values, size_t count);

/* The standard deviation that distances from a mean suggest, judged by their median. */
double robust_scatter(double *distances, size_t count);

#endif
