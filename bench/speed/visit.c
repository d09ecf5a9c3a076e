#include "visit.h"

#include <math.h>

#include "ceiling.h"
#include "check.h"
#include "cli.h"
#include "inputs.h"
#include "progress.h"
#include "ranks.h"
#include "timer.h"

typedef struct {
    heat *race;
    const options *asked;
    const machine *host;
    gradstep_config config; /* with the threads that the team really has */
    arena buffers;
    evictor other_data;
    pattern weights, grads;
    runner *runners; /* one for each entry */
    bool grads_may_be_clipped;
} visit;

/* One entry's steps, and how they went on this rank. */
typedef struct {
    visit *at;
    const runner *own;
    double own_seconds;
    bool has_failed;
} turn;

static void retire(visit *at, size_t index, gradstep_plugin_status status, const char *reason) {
    heat_retire(at->race, &at->race->entries[index],
                status == GRADSTEP_PLUGIN_DECLINED ? ENTRY_DECLINED : ENTRY_FAILED, reason);
    runner_stop(&at->runners[index]);
}

/* A cold step needs the caches emptied first, and one that clears its gradients needs new ones, or
 * its state would decay to nothing. Such steps are timed one by one. */
static bool prepares_each_step(const visit *at) { return at->asked->cold || at->config.zero_grads; }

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
    visit *at = steps->at;
    double seconds = 0, waited = contender_seconds_waited();
    uint64_t at_once = prepares_each_step(at) ? 1 : count;
    for (uint64_t done = 0; done < count; done += at_once) {
        if (at->config.zero_grads) inputs_fill_grads(&at->buffers, &at->grads);
        if (at->asked->cold) evictor_run(&at->other_data);
        ranks_wait_for_all();
        seconds += time_steps(steps, at_once);
    }
    steps->own_seconds = (seconds - (contender_seconds_waited() - waited)) / (double)count;
    return ranks_launched() ? ranks_max(seconds) : seconds;
}

static bool stays_in_cache(const visit *at) {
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

static void take_turn(visit *at, size_t index) {
    heat *race = at->race;
    entry *one = &race->entries[index];
    turn steps = {.at = at, .own = &at->runners[index]};
    /* Gradients that a plugin has clipped in place would spare the next entry its clipping. */
    if (at->grads_may_be_clipped) inputs_fill_grads(&at->buffers, &at->grads);
    at->grads_may_be_clipped = one->who.kind == CONTENDER_PLUGIN && race->flow.measures_norm;

    if (one->steps == 0) one->steps = at->asked->fixed_steps;
    if (one->steps == 0) one->steps = steps_in_min_time(&steps);
    /* The last entry's turn has pushed this one's state out of the caches. */
    if (stays_in_cache(at)) take_steps(&steps, one->steps / 4 + 2);

    char name[CASE_NAME_BYTES];
    heat_name_case(race, one, name);
    double params = (double)race->workload->params;
    one->seconds = cli_reallocate(one->seconds, race->rounds + 1, sizeof(double));
    one->own_seconds = cli_reallocate(one->own_seconds, race->rounds + 1, sizeof(double));
    one->seconds[race->rounds] =
        timer_run(&(timer_job){.name = name,
                               .steps = one->steps,
                               .params = params,
                               .bytes = params * race->flow.moved_bytes,
                               .run = take_steps,
                               .context = &steps,
                               .times_itself = prepares_each_step(at) || ranks_launched()});
    one->own_seconds[race->rounds] = steps.own_seconds;
    if (ranks_any(steps.has_failed))
        retire(at, index, GRADSTEP_PLUGIN_FAILED, runner_error(steps.own));
}

/* Each round starts with another entry, so that none always follows the set-up. */
static void run_round(visit *at, bool (*should_stop)(void)) {
    heat *race = at->race;
    for (size_t i = 0; i < race->entry_count; i++) {
        size_t index = (i + race->rounds) % race->entry_count;
        if (should_stop()) return;
        if (race->entries[index].status == ENTRY_RACING) take_turn(at, index);
    }
    race->rounds++;
}

/* False if one of our own can't start, which only a lack of memory causes. */
static bool start_entries(visit *at, contender_kind kind) {
    for (size_t i = 0; i < at->race->entry_count; i++) {
        entry *one = &at->race->entries[i];
        if (one->who.kind != kind || one->status != ENTRY_RACING) continue;
        gradstep_config config = at->config;
        if (kind == CONTENDER_CEILING) config.threads = one->threads_used;
        runner *own = &at->runners[i];
        gradstep_plugin_status status = runner_start(own, &one->who, &config, &at->buffers);
        if (status != GRADSTEP_PLUGIN_OK) {
            if (kind != CONTENDER_PLUGIN) return false;
            retire(at, i, status, runner_error(own));
            continue;
        }
        one->threads_used = runner_threads(own);
        if (kind == CONTENDER_VARIANT) at->buffers.threads = one->threads_used;
        /* A plugin may leave its allocations to its first step. */
        if (kind == CONTENDER_PLUGIN) one->who.calls->step(own->optimizer);
    }
    return true;
}

static void check_entries(visit *at) {
    for (size_t i = 0; i < at->race->entry_count; i++) {
        entry *one = &at->race->entries[i];
        if (one->who.kind == CONTENDER_PLUGIN) machine_loosen(at->host, at->config.threads);
        verdict result = check_contender(&one->who, &at->config, &at->buffers);
        if (one->who.kind == CONTENDER_PLUGIN) machine_pin(at->host, at->config.threads);
        one->checksum = result.checksum;
        if (result.status != GRADSTEP_PLUGIN_OK) retire(at, i, result.status, result.reason);
    }
}

/* One for each number of threads that an entry uses. */
static void add_ceilings(heat *race) {
    for (size_t i = 0, contenders = race->entry_count; i < contenders; i++) {
        uint32_t threads = race->entries[i].threads_used;
        bool is_needed = race->entries[i].status == ENTRY_RACING;
        for (size_t j = contenders; j < race->entry_count; j++)
            is_needed &= race->entries[j].threads_used != threads;
        if (is_needed) heat_add_entry(race, ceiling_contender)->threads_used = threads;
    }
}

static void fill_buffers(visit *at) {
    inputs_weights(&at->weights, at->config.weights);
    inputs_grads(&at->grads, at->config.grads, 0, 1);
    if (at->race->data == DATA_SUBNORMAL) inputs_make_subnormal(&at->grads);
    inputs_fill_weights(&at->buffers, &at->weights);
    inputs_fill_grads(&at->buffers, &at->grads);
}

/* The variants come first, as they tell which threads should be the first to touch the buffers. */
static bool set_up(visit *at) {
    heat *race = at->race;
    bool is_first = race->rounds == 0;
    bool has_memory =
        arena_open(&at->buffers, race->workload, &race->config, race->data == DATA_UNALIGNED);
    if (at->asked->cold)
        has_memory &= evictor_open(&at->other_data,
                                   evictor_bytes(race->reached.last_level_bytes) / ranks_count(),
                                   at->config.threads);
    at->buffers.threads = at->config.threads;
    if (ranks_any(!has_memory) || !start_entries(at, CONTENDER_VARIANT)) return false;
    if (is_first) check_entries(at);
    fill_buffers(at);

    machine_loosen(at->host, at->config.threads);
    start_entries(at, CONTENDER_PLUGIN);
    machine_pin(at->host, at->config.threads);
    at->grads_may_be_clipped = race->flow.measures_norm && at->asked->plugin_count > 0;

    if (is_first) add_ceilings(race);
    return start_entries(at, CONTENDER_CEILING);
}

bool visit_heat(heat *race, uint32_t rounds, const options *asked, const machine *host,
                bool (*should_stop)(void)) {
    visit *at = cli_allocate(1, sizeof *at);
    at->race = race;
    at->asked = asked;
    at->host = host;
    at->config = race->config;
    at->config.threads = machine_pin(host, race->threads);
    at->runners = cli_allocate(2 * race->entry_count, sizeof(runner)); /* with their ceilings */

    bool is_set_up = set_up(at);
    for (uint32_t round = 0; round < rounds && is_set_up; round++) run_round(at, should_stop);
    if (!is_set_up && ranks_index() == 0)
        cli_error("out of memory for %s at %s, so the run ends", race->spec, race->workload->label);

    for (size_t i = 0; i < race->entry_count; i++) runner_stop(&at->runners[i]);
    evictor_close(&at->other_data);
    arena_close(&at->buffers);
    free(at->runners);
    free(at);
    return is_set_up;
}
