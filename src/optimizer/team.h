/* All of the library's use of OpenMP. Without it, everything runs on the calling thread. */
#ifndef GRADSTEP_TEAM_H
#define GRADSTEP_TEAM_H

#include <stdint.h>

typedef void share_task(void *context, uint32_t share);

/* Each stage ends on all threads before the next begins. Only `last` is required. */
typedef struct {
    share_task *first;
    void (*between)(void *context); /* on the calling thread */
    share_task *last;
    void *context;
} team_work;

/* The team that a config's `threads` asks for. */
uint32_t gradstep_team_size(uint32_t threads);

/* How many threads would take part if the caller ran some work now. */
uint32_t gradstep_team_threads(uint32_t shares);

/* Share i runs on thread i. One share opens no region; more open the whole team, because libgomp
 * ends the threads that a smaller team leaves out. The next larger team, perhaps the host's, would
 * then have to allocate and start replacements, which lose their pinning. */
void gradstep_team_run(uint32_t team, uint32_t shares, const team_work *work);

#endif
