/* Averages of timings, and when two of them differ. */
#ifndef TIMING_H
#define TIMING_H

#include "results.h"

/* Two runs of one build differ by this much, however tight the intervals within each. */
enum { NOISE_PERCENT = 5 };

/* A geometric mean, which weighs a ratio and its inverse alike. Start from all zeros. */
typedef struct {
    double log_sum;
    size_t count;
} mean;

/* Ignores a value that is missing, or not above 0. */
void mean_add(mean *average, double value);

/* NaN without values. */
double mean_value(mean average);

/* The times of some rows, and the ends of their intervals. Start from all zeros. */
typedef struct {
    mean ns, low, high;
} timing;

/* NULL adds nothing. */
void timing_add(timing *time, const result_row *row);
timing timing_of(const result_row *row);

/* How many times longer `other` takes than `base`; exactly 1 if they are within noise. */
double timing_ratio(timing other, timing base);

/* The same for rows that took turns in one run. A slow spell widens both intervals alike, so these
 * also differ if their fast ends, medians and slow ends all do, in one direction. */
double timing_ratio_interleaved(timing other, timing base);

/* Whether the interval is too wide to trust the time to about a tenth. */
bool timing_is_noisy(timing time);

#endif
