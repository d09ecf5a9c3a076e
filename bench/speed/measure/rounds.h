/* A few rounds of the contests that share them, on fresh memory and fresh optimizers. In a round,
 * each case runs one repetition. The cases are checked before their first. */
#ifndef ROUNDS_H
#define ROUNDS_H

#include "cases/sweep.h"

/* Runs the contest at `first`, and those whose first_in_rounds that is. Marks and reports the cases
 * that fail. False if the run can't go on, for want of memory. All ranks call this together.
 * `should_stop` is asked between repetitions, and must agree on all of them. */
bool rounds_run(sweep *all, size_t first, uint32_t rounds, const options *asked,
                const machine *host, bool (*should_stop)(void));

#endif
