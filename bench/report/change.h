/* Estimates how much a group of cases changed between two runs, and how much of that is chance.
 * A change is the logarithm of a ratio. */
#ifndef CHANGE_H
#define CHANGE_H

#include <stddef.h>

typedef struct {
    double
        mean; /* without the highest and lowest fifth, so that a disturbed case decides nothing */
    double error; /* its standard error */
} change;

/* Both reorder the values, of which there must be at least one. */
change change_estimate(double *values, size_t count);

/* The standard deviation that distances from a mean suggest, judged by their median. */
double change_scatter(double *distances, size_t count);

#endif
