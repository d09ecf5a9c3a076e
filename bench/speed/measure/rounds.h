/* A few rounds of one contest, on fresh memory and fresh optimizers. In a round, each case runs one
 * repetition. The cases are checked before their first. */
#ifndef ROUNDS_H
#define ROUNDS_H

#include "cases/contest.h"

/* Marks and reports the cases that fail. False if the run can't go on, for want of memory. All
 * ranks call this together. `should_stop` is asked between repetitions, and must agree on all of
 * them. */
bool rounds_run(contest *in, uint32_t rounds, const options *asked, const machine *host,
                bool (*should_stop)(void));

#endif
