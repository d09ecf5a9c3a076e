/* What one repetition of a case measured. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdbool.h>

/* Times are for one step. */
typedef struct {
    double seconds;     /* on the slowest rank */
    double own_seconds; /* on this rank, without its waits for the others */
    double cpu_seconds; /* of the main thread */
    bool is_preempted;  /* another program took one of its CPUs */
} sample;

#endif
