/* Whether another program took a CPU from one of the team's threads. */
#ifndef PREEMPTION_H
#define PREEMPTION_H

#include <stdbool.h>
#include <stdint.h>

typedef struct preemption_watch preemption_watch;

/* Watches the team's first `threads` threads. */
preemption_watch *preemption_begin(uint32_t threads);

/* True if any of them has lost its CPU for long. Frees the watch. */
bool preemption_end(preemption_watch *watch);

#endif
