/* Which steps are timed, and what for. First the thread count is chosen. Then the loop's forms get
 * a trial on the optimizer's own arrays. Both are repeated now and then. */
#ifndef GRADSTEP_TIMING_H
#define GRADSTEP_TIMING_H

#include <gradstep.h>

typedef enum { UNTIMED, TIMED_FOR_THREADS, TIMED_FOR_FORM } timing;

/* Ask once before each update of the due tensors. */
timing gradstep_timing_begin(gradstep_optimizer *optimizer, bool is_whole_step);
void gradstep_timing_record(gradstep_optimizer *optimizer, timing purpose, uint64_t step_ns);

/* Whether the loop's form is chosen, and the thread count too. The benchmark waits for this. */
bool gradstep_timing_is_settled(const gradstep_optimizer *optimizer);

#endif
