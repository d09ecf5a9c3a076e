/* What one repetition of a case measured. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdbool.h>

/* What the cores could do just then. */
typedef struct {
    double ghz;
    double fma_seconds, root_seconds, quotient_seconds,
        store_seconds;     /* for one float on one core */
    double region_seconds; /* to start and join the threads */
    double call_seconds;   /* of a step that has as many tensors, and next to no parameters */
} core_speeds;

/* Times are for one step. */
typedef struct {
    double seconds;     /* on the slowest rank */
    double own_seconds; /* on this rank, without its waits for the others */
    double cpu_seconds; /* of the main thread */
    double threads;
    bool is_preempted; /* another program took one of its CPUs, or one of its ceiling's */

    /* Not for a ceiling. */
    double ceiling_seconds; /* in the same round, on as many threads */
    core_speeds cores;
} sample;

#endif
