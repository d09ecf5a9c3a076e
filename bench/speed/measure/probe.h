/* Measures the clock and the units of the cores, with no counters or privileges. */
#ifndef PROBE_H
#define PROBE_H

#include "cases/sample.h"
#include "measure/runner.h"

/* On the threads that the runner uses, and on its variant's vectors or else the widest. It takes a
 * fraction of a millisecond, so right after a repetition it finds the clock that the step had. */
core_speeds probe_cores(const runner *own, uint32_t threads, size_t tensor_count);

#endif
