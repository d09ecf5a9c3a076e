/* All of the program's use of OpenMP. Without it, the team is the calling thread. */
#ifndef TEAM_H
#define TEAM_H

#include <gradstep.h>
#include <hwloc.h>

/* Under OMP_PROC_BIND, the runtime has bound the main thread to its first place before main. This
 * adds the other places, which gives back the CPUs that the process started with. */
void team_add_places(hwloc_cpuset_t cpus);

/* The most threads that OpenMP allows a team by default; ask before team_resize. */
typedef struct {
    uint32_t threads;  /* more than any machine has, without a limit */
    const char *cause; /* such as "OMP_NUM_THREADS" */
} team_limit;

team_limit team_default_limit(void);

/* Sets the size of every later team, and returns it: the limit may make it less than `threads`. */
uint32_t team_resize(uint32_t threads);

/* One thread's part of a task. */
typedef struct {
    uint32_t index, count;
} team_share;

typedef void team_task(void *context, team_share share);

/* As in the library, one share opens no region, and more open the whole team, whose surplus threads
 * get an index of `shares` or more. A smaller team would cost the others their pinning. */
void team_run(uint32_t shares, team_task *task, void *context);

/* Inside a task. */
void team_barrier(team_share share);

typedef struct {
    uint64_t begin, end;
} team_range;

/* An equal part of `total`, cut at multiples of GRADSTEP_BLOCK; empty for a surplus thread. */
static inline team_range team_part(team_share share, uint64_t total) {
    if (share.index >= share.count) return (team_range){0, 0};
    if (share.count == 1) return (team_range){0, total};
    uint64_t begin = total * share.index / share.count;
    uint64_t end = total * (share.index + 1) / share.count;
    return (team_range){begin - begin % GRADSTEP_BLOCK,
                        end == total ? end : end - end % GRADSTEP_BLOCK};
}

#endif
