/* One repetition of one case: a warm-up, and then a fixed number of timed steps. */
#ifndef REPETITION_H
#define REPETITION_H

#include "cases/contest.h"
#include "measure/evictor.h"
#include "measure/inputs.h"
#include "measure/runner.h"

/* What the cases of a contest run on. */
typedef struct {
    contest *in;
    const options *asked;
    shared_buffers buffers;
    pattern grads;
    evictor other_data; /* only with --cold */
} test_bed;

/* Takes untimed steps, such as a repetition's, while the library chooses its threads. Returns the
 * most that it chose on any rank. All ranks call this together. */
uint32_t repetition_settle(test_bed *bed, const bench_case *one, const runner *own);

/* Records the case's sample for the contest's current round; the first also fixes how many steps a
 * repetition has. All ranks call this together. False if a step failed on any of them. */
bool repetition_run(test_bed *bed, bench_case *one, const runner *own);

#endif
