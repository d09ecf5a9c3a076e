/* What the plot needs of a series of any length, in a fixed amount of memory: when the columns of
 * the picture are full, neighbours merge. */
#ifndef TRACE_H
#define TRACE_H

#include "curve.h"

typedef struct trace trace;

/* For the caller to free. */
trace *trace_create(void);

/* The next row's sample, or NaN for a gap, and the curves' averages after it. */
void trace_add(trace *picture, double sample, const curve_set *set);

/* Says why on standard error when it returns false. */
bool trace_plot(const trace *picture, const curve_set *set, const char *column, const char *path);

#endif
