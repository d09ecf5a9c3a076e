#include "measure/rounds.h"

#include <math.h>

#include "cli.h"
#include "machine/ranks.h"
#include "measure/ceiling.h"
#include "measure/check.h"
#include "measure/repetition.h"

enum { STEPS_TO_SETTLE = 40 }; /* about as many as the library takes to time two counts */

typedef struct {
    test_bed bed;
    const machine *host;
    gradstep_config config; /* with the threads that the team really has */
    runner *runners;        /* one for each case */
    bool grads_may_be_clipped;
    bool has_touched_buffers; /* before it was known which threads should */
} round_state;

static runner *runner_of(const round_state *at, const bench_case *one) {
    return &at->runners[one - at->bed.in->cases];
}

static void retire(round_state *at, bench_case *one, gradstep_plugin_status status,
                   const char *reason) {
    contest_retire(at->bed.in, one,
                   status == GRADSTEP_PLUGIN_DECLINED ? CASE_DECLINED : CASE_FAILED, reason);
    runner_stop(runner_of(at, one));
}

static void fill_buffers(round_state *at) {
    pattern weights;
    inputs_weights(&weights, at->config.weights);
    inputs_grads(&at->bed.grads, at->config.grads, 0, 1);
    if (at->bed.in->data == DATA_SUBNORMAL) inputs_make_subnormal(&at->bed.grads);
    inputs_fill_weights(&at->bed.buffers, &weights);
    inputs_fill_grads(&at->bed.buffers, &at->bed.grads);
}

/* The library chooses, and is then held to that, so that a ceiling can have as many threads. */
static void fix_threads(round_state *at, bench_case *one) {
    const runner *own = runner_of(at, one);
    if (one->threads_used == 0 && !runner_is_settled(own)) {
        at->bed.buffers.threads = (uint32_t)ranks_max(runner_info(own).threads);
        fill_buffers(at);
        at->has_touched_buffers = true;
        one->threads_used = repetition_settle(&at->bed, one, own);
    }
    if (one->threads_used == 0) one->threads_used = (uint32_t)ranks_max(runner_info(own).threads);
    runner_hold_threads(own, one->threads_used);
}

/* False if one of our own can't start, which only a lack of memory causes. */
static bool start_case(round_state *at, bench_case *one) {
    bool is_plugin = one->who.kind == CONTENDER_PLUGIN;
    gradstep_config config = at->config;
    if (one->who.kind == CONTENDER_CEILING) config.threads = one->threads_used;
    /* For steps this long, one trial of the loop's forms is all that a run has time for. */
    if (one->who.kind == CONTENDER_VARIANT && one->steps == 1 && one->threads_used != 0)
        config.loop = one->chosen.loop;
    runner *own = runner_of(at, one);
    if (is_plugin) machine_loosen(at->host, config.threads);
    gradstep_plugin_status status = runner_start(own, &one->who, &config, &at->bed.buffers);
    /* A plugin may leave its allocations and its threads to its first step. */
    if (is_plugin && status == GRADSTEP_PLUGIN_OK) one->who.calls->step(own->optimizer);
    if (is_plugin) machine_pin(at->host, config.threads);
    at->grads_may_be_clipped |= is_plugin && at->bed.in->flow.measures_norm;

    if (status == GRADSTEP_PLUGIN_OK)
        fix_threads(at, one);
    else if (is_plugin)
        retire(at, one, status, runner_error(own));
    return status == GRADSTEP_PLUGIN_OK || is_plugin;
}

static bool repeat_case(round_state *at, bench_case *one) {
    if (at->bed.in->one_at_a_time && one->status == CASE_RUNNING && !start_case(at, one))
        return false;
    if (one->status != CASE_RUNNING) return true;
    /* Gradients that a plugin has clipped in place would spare the next case its clipping. */
    if (at->grads_may_be_clipped) inputs_fill_grads(&at->bed.buffers, &at->bed.grads);
    at->grads_may_be_clipped = one->who.kind == CONTENDER_PLUGIN && at->bed.in->flow.measures_norm;
    if (!repetition_run(&at->bed, one, runner_of(at, one)))
        retire(at, one, GRADSTEP_PLUGIN_FAILED, runner_error(runner_of(at, one)));
    if (at->bed.in->one_at_a_time) runner_stop(runner_of(at, one));
    return true;
}

/* Nothing says how many threads a plugin really uses, so it gets the fastest ceiling. */
static void pair_with_ceiling(const contest *in, bench_case *one) {
    sample *own = &one->samples[in->rounds];
    const sample *fastest = &(sample){.seconds = NAN};
    FOR_EACH_CASE(ceiling, in) {
        if (ceiling->who.kind != CONTENDER_CEILING || ceiling->status != CASE_RUNNING ||
            (ceiling->threads_used != one->threads_used && one->who.kind != CONTENDER_PLUGIN))
            continue;
        const sample *last = &ceiling->samples[ceiling->sample_count - 1];
        if (!(last->seconds >= fastest->seconds)) fastest = last;
    }
    own->ceiling_seconds = fastest->seconds;
    own->is_preempted |= fastest->is_preempted;
}

/* Each round starts with another case, so that none always follows the set-up. */
static bool run_round(round_state *at, bool (*should_stop)(void)) {
    contest *in = at->bed.in;
    for (size_t i = 0; i < in->case_count; i++) {
        if (should_stop()) return true;
        if (!repeat_case(at, &in->cases[(i + in->rounds) % in->case_count])) return false;
    }
    FOR_EACH_CASE(one, in)
        if (one->who.kind != CONTENDER_CEILING && one->status == CASE_RUNNING)
            pair_with_ceiling(in, one);
    in->rounds++;
    return true;
}

static bool start_cases(round_state *at, contender_kind kind) {
    FOR_EACH_CASE(one, at->bed.in) {
        if (one->who.kind != kind || one->status != CASE_RUNNING) continue;
        if (!start_case(at, one)) return false;
        if (kind == CONTENDER_VARIANT) at->bed.buffers.threads = one->threads_used;
        if (at->bed.in->one_at_a_time) runner_stop(runner_of(at, one));
    }
    return true;
}

static void check_cases(round_state *at) {
    FOR_EACH_CASE(one, at->bed.in) {
        if (one->who.kind == CONTENDER_PLUGIN) machine_loosen(at->host, at->config.threads);
        verdict result = check_contender(&one->who, &at->config, &at->bed.buffers);
        if (one->who.kind == CONTENDER_PLUGIN) machine_pin(at->host, at->config.threads);
        one->checksum = result.checksum;
        if (result.status != GRADSTEP_PLUGIN_OK) retire(at, one, result.status, result.reason);
    }
}

static bench_case *ceiling_on(contest *in, uint32_t threads) {
    FOR_EACH_CASE(one, in)
        if (one->who.kind == CONTENDER_CEILING && one->threads_used == threads) return one;
    bench_case *added = contest_add_case(in, ceiling_contender);
    added->threads_used = threads;
    return added;
}

/* One runs for each number of threads that a case uses in this pass. */
static void choose_ceilings(contest *in) {
    FOR_EACH_CASE(one, in)
        if (one->who.kind == CONTENDER_CEILING) one->status = CASE_RESTING;
    for (size_t i = 0; i < in->case_count && in->cases[i].who.kind != CONTENDER_CEILING; i++)
        if (in->cases[i].status == CASE_RUNNING)
            ceiling_on(in, in->cases[i].threads_used)->status = CASE_RUNNING;
}

/* The variants come first, as they tell which threads should be the first to touch the buffers. */
static bool open_buffers(round_state *at) {
    contest *in = at->bed.in;
    bool has_memory =
        buffers_open(&at->bed.buffers, in->workload, &in->config, in->data == DATA_UNALIGNED);
    at->bed.buffers.threads = at->config.threads;
    return !ranks_any(!has_memory) && start_cases(at, CONTENDER_VARIANT);
}

static void close_buffers(round_state *at) {
    FOR_EACH_CASE(one, at->bed.in) runner_stop(runner_of(at, one));
    buffers_close(&at->bed.buffers);
}

static bool set_up(round_state *at) {
    contest *in = at->bed.in;
    bool has_memory = !at->bed.asked->cold ||
                      evictor_open(&at->bed.other_data, contest_evicted_bytes(in) / ranks_count(),
                                   at->config.threads);
    if (ranks_any(!has_memory) || !open_buffers(at)) return false;
    if (at->has_touched_buffers) {
        close_buffers(at);
        if (!open_buffers(at)) return false;
    }
    if (in->rounds == 0) check_cases(at);
    fill_buffers(at);
    start_cases(at, CONTENDER_PLUGIN);
    choose_ceilings(in);
    return start_cases(at, CONTENDER_CEILING);
}

/* The best thread count changes with the host's load. Each pass looks anew where that is quick, or
 * where the last left threads unused. */
static void forget_thread_counts(contest *in) {
    FOR_EACH_CASE(one, in)
        if (one->who.kind == CONTENDER_VARIANT &&
            (one->steps >= STEPS_TO_SETTLE || one->threads_used < in->threads))
            one->threads_used = 0;
}

static bool out_of_memory(const contest *in) {
    RANKS_TELL("out of memory for %s at %s, so the run ends", in->spec, in->workload->label);
    return false;
}

static bool open_contest(round_state *at, contest *in, const options *asked, const machine *host) {
    *at = (round_state){.bed = {.in = in, .asked = asked}, .host = host, .config = in->config};
    at->config.threads = machine_pin(host, in->threads);
    at->runners = cli_allocate(2 * in->case_count, sizeof(runner)); /* with their ceilings */
    forget_thread_counts(in);
    return set_up(at) || out_of_memory(in);
}

static void close_contest(round_state *at) {
    close_buffers(at);
    evictor_close(&at->bed.other_data);
    free(at->runners);
}

bool rounds_run(sweep *all, size_t first, uint32_t rounds, const options *asked,
                const machine *host, bool (*should_stop)(void)) {
    size_t count = 0;
    FOR_EACH_IN_ROUNDS(in, all, first) count++;
    round_state *states = cli_allocate(count, sizeof *states), *end = states;
    bool has_memory = true;
    FOR_EACH_IN_ROUNDS(in, all, first)
        if (has_memory && !should_stop()) has_memory = open_contest(end++, in, asked, host);

    for (uint32_t round = 0; round < rounds; round++)
        for (round_state *at = states; at < end && has_memory; at++)
            has_memory = run_round(at, should_stop) || out_of_memory(at->bed.in);

    for (round_state *at = states; at < end; at++) close_contest(at);
    free(states);
    return has_memory;
}
