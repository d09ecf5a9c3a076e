/* One training run: a spec, a batch size and a seed. */
#ifndef TRAINING_H
#define TRAINING_H

#include "network.h"
#include "spec.h"

/* What the runs of a comparison have in common. */
typedef struct {
    dataset *data;
    network *net; /* its threads also serve specs that name none */
    size_t epochs;
    bool adapts_threads; /* lets a run use one thread where more would be slower */
    bool keeps_batch_losses;
    double target_accuracy; /* 0: don't look for it */
    size_t runs, runs_done; /* for the progress line; training_run counts them */
} training_setup;

typedef struct {
    double lr;                         /* of the epoch's last step */
    double seconds, optimizer_seconds; /* without the time that testing takes */
    double train_loss; /* each example's, as its batch came up; NaN after an overflow */
    double test_accuracy;
} epoch_result;

typedef struct {
    gradstep_config config;
    epoch_result *epochs;
    size_t epoch_count;
    double *batch_losses; /* each before its step, if the setup keeps them */
    size_t batch_count;
    bool diverged, gave_way;
    bool interrupted; /* cut short by Ctrl-C, so that its figures mean nothing */
    double seconds_to_target, epochs_to_target; /* NaN if it never got there */
    uint64_t steps, skipped_steps;
    size_t state_bytes;
} training_result;

/* `batch` is from 1 to the size of the training set. Runs with one seed start from the same weights
 * and see the examples in the same order. */
training_result training_run(training_setup *setup, const spec *rule, size_t batch, uint64_t seed);
void training_result_free(training_result *result);

#endif
