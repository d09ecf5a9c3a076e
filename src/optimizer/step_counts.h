/* A tensor's own count of steps sets its bias correction, and the optimizer's sets the schedule.
 * Each tensor's state carries both. */
#ifndef GRADSTEP_STEP_COUNTS_H
#define GRADSTEP_STEP_COUNTS_H

#include "optimizer/optimizer.h"

void gradstep_step_counts_give(const gradstep_optimizer *optimizer, size_t tensor,
                               gradstep_state *state);
void gradstep_step_counts_take(gradstep_optimizer *optimizer, size_t tensor,
                               const gradstep_state *state);

/* Updates the counts in a state that the caller owns. */
void gradstep_step_counts_tell_caller(const gradstep_optimizer *optimizer, size_t tensor);
void gradstep_step_counts_tell_callers(const gradstep_optimizer *optimizer);

/* Sets the optimizer's count from its tensors'. Fails if those that have taken steps disagree. */
gradstep_status gradstep_step_counts_settle(gradstep_optimizer *optimizer);

/* What that would set. */
uint64_t gradstep_step_counts_of_run(const gradstep_optimizer *optimizer);

/* After the due tensors have been updated: by a part of a step, or by its end. */
void gradstep_step_counts_add_part(gradstep_optimizer *optimizer);
void gradstep_step_counts_add_step(gradstep_optimizer *optimizer);

/* Call this before any config changes. */
void gradstep_step_counts_keep_last_rates(gradstep_optimizer *optimizer);

/* The rate of the last step; before any, of the first. */
double gradstep_step_counts_last_rate(const gradstep_optimizer *optimizer, size_t group);

#endif
