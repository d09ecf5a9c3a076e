#include "visit.h"

#include "check.h"
#include "cli.h"
#include "ranks.h"
#include "turn.h"

typedef struct {
    track shared;
    const machine *host;
    gradstep_config config; /* with the threads that the team really has */
    runner *runners;        /* one for each entry */
    bool grads_may_be_clipped;
} visit;

static void retire(visit *at, size_t index, gradstep_plugin_status status, const char *reason) {
    heat_retire(at->shared.race, &at->shared.race->entries[index],
                status == GRADSTEP_PLUGIN_DECLINED ? ENTRY_DECLINED : ENTRY_FAILED, reason);
    runner_stop(&at->runners[index]);
}

static void take_turn(visit *at, size_t index) {
    entry *one = &at->shared.race->entries[index];
    /* Gradients that a plugin has clipped in place would spare the next entry its clipping. */
    if (at->grads_may_be_clipped) inputs_fill_grads(&at->shared.buffers, &at->shared.grads);
    at->grads_may_be_clipped =
        one->who.kind == CONTENDER_PLUGIN && at->shared.race->flow.measures_norm;
    if (!turn_take(&at->shared, one, &at->runners[index]))
        retire(at, index, GRADSTEP_PLUGIN_FAILED, runner_error(&at->runners[index]));
}

/* Each round starts with another entry, so that none always follows the set-up. */
static void run_round(visit *at, bool (*should_stop)(void)) {
    heat *race = at->shared.race;
    for (size_t i = 0; i < race->entry_count; i++) {
        size_t index = (i + race->rounds) % race->entry_count;
        if (should_stop()) return;
        if (race->entries[index].status == ENTRY_RACING) take_turn(at, index);
    }
    race->rounds++;
}

/* False if one of our own can't start, which only a lack of memory causes. */
static bool start_entries(visit *at, contender_kind kind) {
    for (size_t i = 0; i < at->shared.race->entry_count; i++) {
        entry *one = &at->shared.race->entries[i];
        if (one->who.kind != kind || one->status != ENTRY_RACING) continue;
        gradstep_config config = at->config;
        if (kind == CONTENDER_CEILING) config.threads = one->threads_used;
        runner *own = &at->runners[i];
        gradstep_plugin_status status = runner_start(own, &one->who, &config, &at->shared.buffers);
        if (status != GRADSTEP_PLUGIN_OK) {
            if (kind != CONTENDER_PLUGIN) return false;
            retire(at, i, status, runner_error(own));
            continue;
        }
        one->threads_used = runner_threads(own);
        if (kind == CONTENDER_VARIANT) at->shared.buffers.threads = one->threads_used;
        /* A plugin may leave its allocations to its first step. */
        if (kind == CONTENDER_PLUGIN) one->who.calls->step(own->optimizer);
    }
    return true;
}

static void check_entries(visit *at) {
    for (size_t i = 0; i < at->shared.race->entry_count; i++) {
        entry *one = &at->shared.race->entries[i];
        if (one->who.kind == CONTENDER_PLUGIN) machine_loosen(at->host, at->config.threads);
        verdict result = check_contender(&one->who, &at->config, &at->shared.buffers);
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
    pattern weights;
    inputs_weights(&weights, at->config.weights);
    inputs_grads(&at->shared.grads, at->config.grads, 0, 1);
    if (at->shared.race->data == DATA_SUBNORMAL) inputs_make_subnormal(&at->shared.grads);
    inputs_fill_weights(&at->shared.buffers, &weights);
    inputs_fill_grads(&at->shared.buffers, &at->shared.grads);
}

/* The variants come first, as they tell which threads should be the first to touch the buffers. */
static bool set_up(visit *at) {
    heat *race = at->shared.race;
    bool is_first = race->rounds == 0;
    bool has_memory = arena_open(&at->shared.buffers, race->workload, &race->config,
                                 race->data == DATA_UNALIGNED);
    if (at->shared.asked->cold)
        has_memory &= evictor_open(&at->shared.other_data,
                                   evictor_bytes(race->reached.last_level_bytes) / ranks_count(),
                                   at->config.threads);
    at->shared.buffers.threads = at->config.threads;
    if (ranks_any(!has_memory) || !start_entries(at, CONTENDER_VARIANT)) return false;
    if (is_first) check_entries(at);
    fill_buffers(at);

    machine_loosen(at->host, at->config.threads);
    start_entries(at, CONTENDER_PLUGIN);
    machine_pin(at->host, at->config.threads);
    at->grads_may_be_clipped = race->flow.measures_norm && at->shared.asked->plugin_count > 0;

    if (is_first) add_ceilings(race);
    return start_entries(at, CONTENDER_CEILING);
}

bool visit_heat(heat *race, uint32_t rounds, const options *asked, const machine *host,
                bool (*should_stop)(void)) {
    visit *at = cli_allocate(1, sizeof *at);
    at->shared.race = race;
    at->shared.asked = asked;
    at->host = host;
    at->config = race->config;
    at->config.threads = machine_pin(host, race->threads);
    at->runners = cli_allocate(2 * race->entry_count, sizeof(runner)); /* with their ceilings */

    bool is_set_up = set_up(at);
    for (uint32_t round = 0; round < rounds && is_set_up; round++) run_round(at, should_stop);
    if (!is_set_up && ranks_index() == 0)
        cli_error("out of memory for %s at %s, so the run ends", race->spec, race->workload->label);

    for (size_t i = 0; i < race->entry_count; i++) runner_stop(&at->runners[i]);
    evictor_close(&at->shared.other_data);
    arena_close(&at->shared.buffers);
    free(at->runners);
    free(at);
    return is_set_up;
}
