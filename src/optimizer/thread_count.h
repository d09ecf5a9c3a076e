/* How many threads share a step: 1, 2, 4 and so on up to the team, whichever is measured to be
 * fastest. The benchmark and the tests borrow the last two functions. */
#ifndef GRADSTEP_THREAD_COUNT_H
#define GRADSTEP_THREAD_COUNT_H

#include <gradstep.h>

#include <stdbool.h>

/* Sets the team from a config's `threads`, and cuts the shares. Another team starts the measuring
 * afresh, from its most threads. */
gradstep_status gradstep_thread_count_limit(gradstep_optimizer *optimizer, uint32_t threads);

/* Cuts the shares, after the list of due tensors has changed. */
void gradstep_thread_count_apply(gradstep_optimizer *optimizer);

/* The time of a step that the optimizer's choice asked for. */
void gradstep_thread_count_record(gradstep_optimizer *optimizer, uint64_t step_ns);

/* For the tensors that have gradients now. The few steps of a look use another count. */
uint32_t gradstep_thread_count_chosen(const gradstep_optimizer *optimizer);

/* Whether each count has been timed, or there is none to choose. */
bool gradstep_thread_count_is_settled(const gradstep_optimizer *optimizer);

/* Ends the measuring. Steps then have this many threads, as far as the team and their size allow.
 */
void gradstep_thread_count_hold(gradstep_optimizer *optimizer, uint32_t threads);

#endif
