/* The loss of every batch of a run, and its exponentially weighted average. */
#ifndef BATCH_LOSSES_H
#define BATCH_LOSSES_H

#include "plot.h"
#include "training.h"

typedef struct {
    double beta;
    double *values; /* one a step; the caller frees them */
} loss_average;

loss_average batch_losses_average(const training_result *run);

/* Adds a series of step, loss and average. Of steps too close to tell apart, it has the lowest and
 * the highest loss. */
void batch_losses_plot(plot *figure, const training_result *run, const char *title);

#endif
