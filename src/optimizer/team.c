#include "optimizer/team.h"

#include "platform.h"

#include <stdbool.h>

static void run_shares(share_task *task, void *context, uint32_t first, uint32_t stride,
                       uint32_t shares) {
    for (uint32_t share = first; task && share < shares; share += stride) task(context, share);
}

static void run_alone(uint32_t shares, const team_work *work) {
    run_shares(work->first, work->context, 0, 1, shares);
    if (work->between) work->between(work->context);
    run_shares(work->last, work->context, 0, 1, shares);
}

#ifdef _OPENMP

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* After a fork, libgomp waits forever for threads that the child doesn't have. They may be the
 * host's, started before any optimizer, so the watch begins when the library loads. */
static atomic_bool parent_had_threads;
static bool lost_threads;
static void before_fork(void) { parent_had_threads = gradstep_platform_may_have_threads(); }
static void in_child(void) { lost_threads |= parent_had_threads; }
__attribute__((constructor)) static void watch_for_fork(void) {
    (void)pthread_atfork(before_fork, NULL, in_child);
}

static uint32_t at_most(uint32_t a, uint32_t b) { return a < b ? a : b; }

uint32_t gradstep_team_size(uint32_t threads) {
    if (lost_threads) return 1;
    if (threads == 0)
        threads = at_most((uint32_t)omp_get_max_threads(), gradstep_platform_cpu_quota(""));
    return at_most(threads, (uint32_t)omp_get_thread_limit());
}

uint32_t gradstep_team_threads(uint32_t shares) {
    if (shares == 1 || lost_threads) return 1;
    return omp_get_active_level() < omp_get_max_active_levels() ? shares : 1;
}

/* What gcc makes of `omp parallel` and `omp barrier`. GNU's, LLVM's and Intel's runtimes all have
 * these, and only the last two have what clang makes. So any build can run on its host's threads.
 */
void GOMP_parallel(void (*body)(void *), void *context, unsigned threads, unsigned flags);
void GOMP_barrier(void);

typedef struct {
    team_work work;
    uint32_t shares;
} region;

static void run_member(void *context) {
    const team_work *work = &((const region *)context)->work;
    uint32_t shares = ((const region *)context)->shares;
    /* The runtime may grant fewer threads than were asked for. */
    uint32_t thread = (uint32_t)omp_get_thread_num(), granted = (uint32_t)omp_get_num_threads();
    if (work->first) {
        run_shares(work->first, work->context, thread, granted, shares);
        GOMP_barrier();
    }
    if (work->between) {
        if (thread == 0) work->between(work->context);
        GOMP_barrier();
    }
    run_shares(work->last, work->context, thread, granted, shares);
}

void gradstep_team_run(uint32_t team, uint32_t shares, const team_work *work) {
    if (gradstep_team_threads(shares) == 1)
        run_alone(shares, work);
    else
        GOMP_parallel(run_member, &(region){*work, shares}, team, 0);
}

#else

uint32_t gradstep_team_size(uint32_t threads) {
    (void)threads;
    return 1;
}

uint32_t gradstep_team_threads(uint32_t shares) { return gradstep_team_size(shares); }

void gradstep_team_run(uint32_t team, uint32_t shares, const team_work *work) {
    (void)team;
    run_alone(shares, work);
}

#endif
