#include "turn.h"

#include <math.h>
#include <sys/resource.h>

#include "cli.h"
#include "progress.h"
#include "ranks.h"
#include "timer.h"

typedef struct {
    track *at;
    const runner *own;
    double own_seconds; /* of one of the last steps on this rank, without its waits */
    bool has_failed;
} turn;

/* A cold step needs the caches emptied first, and one that clears its gradients needs new ones, or
 * its state would decay to nothing. Such steps are timed one by one. */
static bool prepares_each_step(const track *at) {
    return at->asked->cold || at->race->config.zero_grads;
}

static double time_steps(turn *steps, uint64_t count) {
    gradstep_plugin_status (*step)(void *) = steps->own->who.calls->step;
    void *optimizer = steps->own->optimizer;
    bool has_failed = false;
    double start = progress_clock_seconds();
    for (uint64_t i = 0; i < count; i++) has_failed |= step(optimizer) != GRADSTEP_PLUGIN_OK;
    steps->has_failed |= has_failed;
    return progress_clock_seconds() - start;
}

/* Returns the slowest rank's seconds. */
static double take_steps(void *context, uint64_t count) {
    turn *steps = context;
    track *at = steps->at;
    double seconds = 0, waited = contender_seconds_waited();
    uint64_t at_once = prepares_each_step(at) ? 1 : count;
    for (uint64_t done = 0; done < count; done += at_once) {
        if (at->race->config.zero_grads) inputs_fill_grads(&at->buffers, &at->grads);
        if (at->asked->cold) evictor_run(&at->other_data);
        ranks_wait_for_all();
        seconds += time_steps(steps, at_once);
    }
    steps->own_seconds = (seconds - (contender_seconds_waited() - waited)) / (double)count;
    return ranks_launched() ? ranks_max(seconds) : seconds;
}

static bool stays_in_cache(const track *at) {
    return !at->asked->cold &&
           heat_working_set_bytes(at->race) < 2 * at->race->reached.last_level_bytes;
}

/* With their preparation, so that it doesn't make a run longer. */
static double wall_seconds(turn *steps, uint64_t count) {
    double start = progress_clock_seconds();
    take_steps(steps, count);
    return ranks_max(progress_clock_seconds() - start);
}

static uint64_t steps_in_min_time(turn *steps) {
    const double min_seconds = steps->at->asked->min_seconds;
    for (uint64_t count = 1;; count *= 4) {
        double seconds = wall_seconds(steps, count);
        /* One interruption must not leave a short step with too few to time. */
        if (seconds > min_seconds / 4 && stays_in_cache(steps->at))
            seconds = fmin(seconds, wall_seconds(steps, count));
        if (seconds > min_seconds / 4 || ranks_any(steps->has_failed))
            return (uint64_t)fmax(1, ceil((double)count * min_seconds / fmax(seconds, 1e-9)));
    }
}

typedef struct {
    double wall_seconds, cpu_seconds;
    long preemptions;
} usage;

static usage usage_so_far(void) {
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    return (usage){progress_clock_seconds(),
                   (double)(own.ru_utime.tv_sec + own.ru_stime.tv_sec) +
                       1e-6 * (double)(own.ru_utime.tv_usec + own.ru_stime.tv_usec),
                   own.ru_nivcsw};
}

/* A brief preemption does no harm, and threads that sleep by their own choice are no one's fault.
 */
static bool has_lost_cpu_since(usage before, uint32_t threads) {
    const double enough = 0.95;
    usage now = usage_so_far();
    return now.preemptions > before.preemptions &&
           now.cpu_seconds - before.cpu_seconds <
               enough * threads * (now.wall_seconds - before.wall_seconds);
}

/* False if another program got in the way. */
static bool repeat(const timer_job *job, entry *one) {
    turn *steps = job->context;
    const heat *race = steps->at->race;
    /* Whatever ran last has pushed this entry's state out of the caches. */
    if (stays_in_cache(steps->at)) take_steps(steps, one->steps / 4 + 2);
    usage before = usage_so_far();
    one->seconds[race->rounds] = timer_run(job);
    one->own_seconds[race->rounds] = steps->own_seconds;
    return !ranks_any(has_lost_cpu_since(before, one->threads_used));
}

bool turn_take(track *shared, entry *one, const runner *own) {
    const heat *race = shared->race;
    turn steps = {.at = shared, .own = own};
    if (one->steps == 0) one->steps = shared->asked->fixed_steps;
    if (one->steps == 0) one->steps = steps_in_min_time(&steps);
    one->seconds = cli_reallocate(one->seconds, race->rounds + 1, sizeof(double));
    one->own_seconds = cli_reallocate(one->own_seconds, race->rounds + 1, sizeof(double));

    char name[CASE_NAME_BYTES];
    heat_name_case(race, one, name);
    double params = (double)race->workload->params;
    timer_job job = {.name = name,
                     .steps = one->steps,
                     .params = params,
                     .bytes = params * race->flow.moved_bytes,
                     .run = take_steps,
                     .context = &steps,
                     .times_itself = prepares_each_step(shared) || ranks_launched()};
    bool is_clean = repeat(&job, one);
    /* A short turn has a fair chance of going undisturbed the second time. */
    if (!is_clean && one->steps > 1) {
        timer_forget_last(name);
        is_clean = repeat(&job, one);
    }
    one->disturbed_turns += !is_clean;
    return !ranks_any(steps.has_failed);
}
