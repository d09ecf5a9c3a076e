#include "measure/repetition.h"

#include <math.h>

#include "cli.h"
#include "machine/ranks.h"
#include "measure/preemption.h"
#include "measure/probe.h"
#include "measure/timer.h"
#include "progress.h"

typedef struct {
    test_bed *bed;
    const runner *own;
    double own_seconds; /* of one of the last steps on this rank, without its waits */
    bool has_failed;
} stepper;

/* A cold step needs the caches emptied first, and one that clears its gradients needs new ones, or
 * its state would decay to nothing. Such steps are timed one by one. */
static bool prepares_each_step(const test_bed *bed) {
    return bed->asked->cold || bed->in->config.zero_grads;
}

static double time_steps(stepper *steps, uint64_t count) {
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
    stepper *steps = context;
    test_bed *bed = steps->bed;
    double seconds = 0, waited = runner_seconds_waited();
    uint64_t at_once = prepares_each_step(bed) ? 1 : count;
    for (uint64_t done = 0; done < count; done += at_once) {
        if (bed->in->config.zero_grads) inputs_fill_grads(&bed->buffers, &bed->grads);
        if (bed->asked->cold) evictor_run(&bed->other_data);
        ranks_wait_for_all();
        seconds += time_steps(steps, at_once);
    }
    steps->own_seconds = (seconds - (runner_seconds_waited() - waited)) / (double)count;
    return ranks_launched() ? ranks_max(seconds) : seconds;
}

static bool stays_in_cache(const test_bed *bed) {
    return !bed->asked->cold &&
           contest_working_set_bytes(bed->in) < 2 * bed->in->reached.last_level_bytes;
}

/* With their preparation, so that it doesn't make a run longer. */
static double wall_seconds(stepper *steps, uint64_t count) {
    double start = progress_clock_seconds();
    take_steps(steps, count);
    return ranks_max(progress_clock_seconds() - start);
}

static uint64_t steps_in_min_time(stepper *steps) {
    const double min_seconds = steps->bed->asked->min_seconds;
    for (uint64_t count = 1;; count *= 4) {
        double seconds = wall_seconds(steps, count);
        /* One interruption must not leave a short step with too few to time. */
        if (seconds > min_seconds / 4 && stays_in_cache(steps->bed))
            seconds = fmin(seconds, wall_seconds(steps, count));
        if (seconds > min_seconds / 4 || ranks_any(steps->has_failed))
            return (uint64_t)fmax(1, ceil((double)count * min_seconds / fmax(seconds, 1e-9)));
    }
}

static uint64_t steps_in_repetition(stepper *steps) {
    uint64_t fixed = steps->bed->asked->fixed_steps;
    return fixed ? fixed : steps_in_min_time(steps);
}

uint32_t repetition_settle(test_bed *bed, const bench_case *one, const runner *own) {
    enum { READINGS = 7 };
    stepper steps = {.bed = bed, .own = own};
    while (!runner_is_settled(own) && !ranks_any(steps.has_failed)) take_steps(&steps, 1);
    /* One interruption can mislead the library for a while, and must not decide a whole pass. */
    uint64_t count = 1 + (one->steps ? one->steps : steps_in_repetition(&steps)) / READINGS;
    double chosen[READINGS];
    for (size_t i = 0; i < READINGS; i++) {
        take_steps(&steps, count);
        chosen[i] = runner_info(own).threads;
    }
    return (uint32_t)ranks_max(statistics_median(chosen, READINGS).value);
}

static sample time_repetition(stepper *steps, const bench_case *one) {
    /* Whatever ran last has pushed this case's state out of the caches. */
    if (stays_in_cache(steps->bed)) take_steps(steps, one->steps / 4 + 2);
    timer_task task = {take_steps, steps, one->steps,
                       prepares_each_step(steps->bed) || ranks_launched()};
    preemption_watch *watch = preemption_begin(one->threads_used);
    sample taken = {.threads = one->threads_used};
    taken.seconds = timer_run(&task, &taken.cpu_seconds);
    taken.own_seconds = steps->own_seconds;
    bool has_lost_cpu = preemption_end(watch);
    if (one->who.kind != CONTENDER_CEILING)
        taken.cores = probe_cores(steps->own, one->threads_used, steps->bed->buffers.tensor_count);
    taken.is_preempted = ranks_any(has_lost_cpu);
    return taken;
}

/* An average takes two steps to begin, and heavy_ball's m one, in a loop that later steps don't
 * use. Then steps try each form of the loop. */
static void pass_first_steps(stepper *steps) {
    const gradstep_config *config = &steps->bed->in->config;
    bool begins_differently =
        config->rule == GRADSTEP_EMA || config->rule == GRADSTEP_HEAVY_BALL || config->average != 0;
    if (begins_differently && ranks_any(runner_info(steps->own).steps < 2)) take_steps(steps, 2);
    while (!runner_has_chosen_loop(steps->own) && !ranks_any(steps->has_failed))
        time_steps(steps, 1);
}

bool repetition_run(test_bed *bed, bench_case *one, const runner *own) {
    stepper steps = {.bed = bed, .own = own};
    if (one->who.kind == CONTENDER_VARIANT) pass_first_steps(&steps);
    if (one->steps == 0) one->steps = steps_in_repetition(&steps);
    sample taken = time_repetition(&steps, one);
    /* A short one has a fair chance of keeping its CPUs the second time. */
    if (taken.is_preempted && one->steps > 1) taken = time_repetition(&steps, one);
    one->chosen = runner_info(own);
    one->samples = cli_reallocate(one->samples, one->sample_count + 1, sizeof taken);
    one->samples[one->sample_count++] = taken;
    return !ranks_any(steps.has_failed);
}
