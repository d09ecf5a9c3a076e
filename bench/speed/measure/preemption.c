#define _GNU_SOURCE /* RUSAGE_THREAD */
#include "measure/preemption.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "cli.h"
#include "machine/team.h"
#include "progress.h"

#ifndef RUSAGE_THREAD
#define RUSAGE_THREAD RUSAGE_SELF /* macOS counts preemptions only for the process */
#endif

typedef struct {
    double wall_seconds, cpu_seconds;
    long preemptions;
} usage;

struct preemption_watch {
    uint32_t threads;
    atomic_bool has_lost_cpu;
    usage before[];
};

/* Each thread reads its own clock. The process's would count the other threads only as far as the
 * scheduler's last tick, which may be milliseconds ago. */
static usage own_usage(void) {
    struct rusage counts = {0};
    struct timespec cpu = {0};
    getrusage(RUSAGE_THREAD, &counts);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (usage){progress_clock_seconds(), (double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec,
                   counts.ru_nivcsw};
}

static void note_usage(void *context, team_share share) {
    preemption_watch *watch = context;
    if (share.index < share.count) watch->before[share.index] = own_usage();
}

/* A brief preemption does no harm, and a thread that sleeps by its own choice is no one's fault. */
static void judge_usage(void *context, team_share share) {
    const double enough = 0.95;
    preemption_watch *watch = context;
    if (share.index >= share.count) return;
    usage before = watch->before[share.index], now = own_usage();
    if (now.preemptions > before.preemptions &&
        now.cpu_seconds - before.cpu_seconds < enough * (now.wall_seconds - before.wall_seconds))
        watch->has_lost_cpu = true;
}

preemption_watch *preemption_begin(uint32_t threads) {
    preemption_watch *watch = cli_allocate(1, sizeof *watch + threads * sizeof(usage));
    watch->threads = threads;
    team_run(threads, note_usage, watch);
    return watch;
}

bool preemption_end(preemption_watch *watch) {
    team_run(watch->threads, judge_usage, watch);
    bool has_lost_cpu = watch->has_lost_cpu;
    free(watch);
    return has_lost_cpu;
}
