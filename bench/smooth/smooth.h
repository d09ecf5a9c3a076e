/* The parts of gradstep-smooth. */
#ifndef SMOOTH_H
#define SMOOTH_H

#include <gradstep.h>

#include "csv_reader.h"

enum { MAX_BETAS = 32, STARTS = 3, MAX_CURVES = MAX_BETAS * STARTS };

static const char *const start_names[STARTS + 1] = {[GRADSTEP_START_CORRECTED] = "corrected",
                                                    [GRADSTEP_START_ZERO] = "zero",
                                                    [GRADSTEP_START_FIRST] = "first"};

/* One average of the column: a beta and a start. */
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

/* table.c: copies a table to standard output, a row at a time, with the averages of one column
 * added, and gives each row to the trace. Exits on bad input; false if the output has failed. */
bool table_smooth(const char *path, csv_key column, curve_set *set);

/* trace.c: what the plot needs of a series of any length, in a fixed amount of memory. It takes
 * each row's sample, or NaN for a gap, and the curves' averages after it. */
void trace_add(double sample, const curve_set *set);

/* Says why on standard error when it returns false. */
bool trace_plot(const curve_set *set, const char *column, const char *path);

#endif
