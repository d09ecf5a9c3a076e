/* Whether a run's steps use threads, chosen as the library chooses its own count. The times are of
 * whole steps, since the network and the optimizer pass the weights between their threads' caches.
 * One thread does every part of the work in order, which gives the same results. */
#ifndef THREADING_H
#define THREADING_H

#include "tuning/choice.h"

enum { ALONE, THREADED };

typedef struct {
    choice among;
    bool adapts, is_timed;
    uint64_t start_ns, steps[2]; /* alone, and threaded */
} threading;

/* A run that doesn't adapt keeps its threads. */
threading threading_start(bool adapts);

void threading_begin_step(threading *run);
void threading_end_step(threading *run);

/* Gives the program its threads back. True if most steps were taken without them. */
bool threading_end(const threading *run);

#endif
