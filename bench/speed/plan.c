#include "plan.h"

#include "ceiling.h"
#include "cli.h"
#include "platform.h"
#include "ranks.h"
#include "units.h"

/* The sweep ends at the first power of four whose working set is this many last-level caches. */
enum { SMALLEST_SIZE = 1024, CACHES_TO_EXCEED = 4 };
static const uint64_t largest_size = UINT64_C(1) << 36;

/* What the default sweep runs on models; the compact formats on one that is well out of cache. */
static const struct {
    const char *spec, *only_on;
} model_steps[] = {
    {"adamw", NULL},
    {"adamw:clip_norm=1,average=0.999", NULL},
    {"adamw:grads=bf16,clip_norm=1,copy=bf16", "resnet50"},
    {"adamw:state=int8", "resnet50"},
};
enum { MODEL_STEPS = sizeof model_steps / sizeof *model_steps };

typedef struct {
    plan *sweep;
    const options *asked;
    const machine *host;
    unsigned available; /* a bit for each variant that every rank has */
    const workload *left_out;
    bool is_refused;
} planner;

/* The ranks reach each conclusion together, so one of them speaks. */
#define TELL(...) (ranks_index() == 0 ? cli_error(__VA_ARGS__) : (void)0)

static void add_default(plan *sweep, workload added) {
    sweep->defaults = cli_reallocate(sweep->defaults, sweep->default_count + 1, sizeof added);
    sweep->defaults[sweep->default_count++] = added;
}

static void choose_default_workloads(plan *sweep, const options *asked) {
    static const uint64_t dense_halves[] = {2, 3, 4, 6};
    for (uint64_t power = SMALLEST_SIZE; power <= largest_size; power *= 4)
        for (size_t i = 0; i < (asked->dense ? 4U : 1U); i++)
            add_default(sweep, workload_flat(power * dense_halves[i] / 2));
    for (size_t i = 0; asked->spec_count == 0 && workload_model_name(i); i++)
        add_default(sweep, workload_model(workload_model_name(i)));
}

static bool is_past_the_sweep(const heat *race) {
    uint64_t last = SMALLEST_SIZE;
    while ((double)last * race->flow.held_bytes <
           CACHES_TO_EXCEED * (double)race->reached.last_level_bytes)
        last *= 4;
    return !race->workload->is_model && race->workload->params > last;
}

static unsigned variants_for(const planner *p, gradstep_variant in_spec, bool is_model) {
    const unsigned automatic = 1U << GRADSTEP_VARIANT_AUTO;
    unsigned chosen = in_spec != GRADSTEP_VARIANT_AUTO ? 1U << in_spec : p->asked->variants;
    if (chosen == 0) chosen = is_model ? automatic : p->available;
    unsigned widest = p->available;
    while (widest & (widest - 1)) widest &= widest - 1;
    return chosen & automatic ? (chosen & ~automatic) | widest : chosen;
}

static void enter(const planner *p, heat *race, contender who) {
    for (size_t i = 0; i < race->entry_count; i++)
        if (race->entries[i].who.name == who.name) return;
    char name[CASE_NAME_BYTES];
    heat_name_case(race, &(entry){.who = who}, name);
    if (!p->asked->has_filter ||
        (regexec(&p->asked->filter, name, 0, NULL, 0) == 0) != p->asked->filter_excludes)
        heat_add_entry(race, who);
}

/* On one rank. Each entry has its own state, and so has the ceiling; a plugin may keep it in f32,
 * with a temporary array beside it. Reading out an average takes one more. */
static double memory_needed(const planner *p, const heat *race) {
    const double plugin_bytes = 4 * sizeof(float), tensor_bytes = 512;
    double bytes = race->flow.held_bytes + (race->config.average != 0 ? sizeof(float) : 0);
    for (size_t i = 0; i < race->entry_count; i++)
        bytes +=
            race->entries[i].who.kind == CONTENDER_PLUGIN ? plugin_bytes : race->flow.state_bytes;
    bytes = bytes * (double)race->workload->params +
            tensor_bytes * (double)(race->workload->tensor_count * race->entry_count);
    if (p->asked->cold) bytes += (double)evictor_bytes(race->reached.last_level_bytes);
    return bytes / ranks_count();
}

/* Trying the mapping, untouched, also finds a limit on the address space. */
static bool fits(planner *p, const heat *race) {
    const double usable_share = 0.95;
    double needed = memory_needed(p, race) + 1;
    double usable = usable_share * (double)p->host->free_bytes / p->host->host_ranks;
    void *trial = needed <= usable ? gradstep_platform_map((size_t)needed) : NULL;
    gradstep_platform_unmap(trial, (size_t)needed);
    if (!ranks_any(!trial)) return true;
    if (p->asked->workload_count == 0) {
        if (p->left_out != race->workload)
            TELL("leaving out what doesn't fit in memory at %s", race->workload->label);
        p->left_out = race->workload;
        return false;
    }
    char rank[32] = "";
    if (ranks_launched()) snprintf(rank, sizeof rank, " on rank %u", ranks_index());
    if (!trial)
        cli_error(
            "%s at %s needs %s of memory%s, and %s %s: choose a smaller size or fewer variants",
            race->spec, race->workload->label, units_bytes(needed).text, rank,
            needed > usable ? "the most it can have is" : "the system refuses, with",
            needed > usable ? units_bytes(usable).text : "a limit such as ulimit -v");
    p->is_refused = true;
    return false;
}

/* Two specs that differ only in variant= share a heat, and repeating an option adds nothing. */
static heat *find_or_add_heat(plan *sweep, heat *wanted) {
    size_t specs = 0;
    wanted->spec_number = SIZE_MAX;
    for (size_t i = 0; i < sweep->heat_count; i++) {
        heat *other = &sweep->heats[i];
        if (other->spec_number >= specs) specs = other->spec_number + 1;
        if (strcmp(other->spec, wanted->spec) != 0) continue;
        wanted->spec_number = other->spec_number;
        if (other->workload == wanted->workload && other->threads == wanted->threads &&
            other->data == wanted->data)
            return other;
    }
    if (wanted->spec_number == SIZE_MAX) wanted->spec_number = specs;
    sweep->heats = cli_reallocate(sweep->heats, sweep->heat_count + 1, sizeof *wanted);
    sweep->heats[sweep->heat_count] = *wanted;
    return &sweep->heats[sweep->heat_count++];
}

static void add_heat(planner *p, heat wanted, unsigned variants) {
    heat *race = find_or_add_heat(p->sweep, &wanted);
    bool is_new = race->entry_count == 0;
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        if (variants >> variant & 1) enter(p, race, contender_variant(variant));
    for (size_t i = 0; i < p->asked->plugin_count; i++) enter(p, race, p->asked->plugins[i]);
    if ((race->entry_count > 0 && fits(p, race)) || !is_new) return;
    heat_free(race);
    p->sweep->heat_count--;
}

static void add_spec(planner *p, const workload *load, uint32_t threads, gradstep_config spec) {
    heat race = {
        .config = spec, .workload = load, .threads = spec.threads ? spec.threads : threads};
    race.config.variant = GRADSTEP_VARIANT_AUTO;
    race.config.threads = 0;
    gradstep_config_format(&race.config, race.spec, sizeof race.spec);
    race.flow = traffic_of(&race.config);
    race.reached = machine_reach(p->host, race.threads);
    if (p->asked->workload_count == 0 && is_past_the_sweep(&race)) return;
    for (race.data = 0; race.data < DATA_KINDS && !p->is_refused; race.data++)
        if (p->asked->data >> race.data & 1)
            add_heat(p, race, variants_for(p, spec.variant, load->is_model));
}

static void add_specs(planner *p, const workload *load, uint32_t threads) {
    for (size_t i = 0; i < p->asked->spec_count; i++)
        add_spec(p, load, threads, p->asked->specs[i]);
    if (p->asked->spec_count > 0) return;
    for (gradstep_rule rule = 0; !load->is_model && gradstep_rule_name(rule); rule++)
        add_spec(p, load, threads, cli_spec("--rule", gradstep_rule_name(rule)));
    for (size_t i = 0; load->is_model && i < MODEL_STEPS; i++)
        if (p->asked->workload_count > 0 || !model_steps[i].only_on ||
            strcmp(model_steps[i].only_on, load->label) == 0)
            add_spec(p, load, threads, cli_spec("--rule", model_steps[i].spec));
}

static void add_thread_counts(planner *p, const workload *load) {
    for (size_t i = 0; i < p->asked->threads_count; i++) add_specs(p, load, p->asked->threads[i]);
    if (p->asked->threads_count > 0) return;
    /* With one node, a quarter of the cores shows how few of them fill the memory channels. */
    uint32_t all = p->host->threads_in_all, node = p->host->threads_in_node;
    uint32_t middle = node < all ? node : all / 4;
    add_specs(p, load, 1);
    if (middle > 1) add_specs(p, load, middle);
    if (all > 1) add_specs(p, load, all);
}

/* Ranks with different plans would wait for each other forever. A file of shapes, for one, may
 * differ from host to host. */
static bool ranks_asked_alike(const options *asked) {
    double own = (double)(asked->fingerprint >> 11);
    return !ranks_any(ranks_max(own) != own);
}

static void warn_of_crowding(const plan *sweep, const machine *host) {
    uint32_t most = 0;
    for (size_t i = 0; i < sweep->heat_count; i++)
        if (sweep->heats[i].threads > most) most = sweep->heats[i].threads;
    if (most > host->cpus_in_rank ||
        host->host_ranks > (unsigned)hwloc_bitmap_weight(host->host_cpus))
        TELL("warning: there are more threads than CPUs, so some times will include waits for one");
}

bool plan_make(plan *sweep, const options *asked, const machine *host) {
    *sweep = (plan){.is_default_sweep = asked->spec_count + asked->workload_count == 0};
    if (!ranks_asked_alike(asked)) {
        TELL("the ranks differ in their options or their files of shapes");
        return false;
    }
    planner p = {.sweep = sweep, .asked = asked, .host = host};
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++)
        if (!ranks_any(!gradstep_variant_available(variant))) p.available |= 1U << variant;

    if (asked->workload_count == 0) choose_default_workloads(sweep, asked);
    for (size_t i = 0; i < sweep->default_count; i++) add_thread_counts(&p, &sweep->defaults[i]);
    for (size_t i = 0; i < asked->workload_count; i++) add_thread_counts(&p, &asked->workloads[i]);
    if (p.is_refused) return false;
    if (sweep->heat_count == 0)
        TELL("there is no case to run%s",
             asked->has_filter ? ": --benchmark_filter matches none of the names in --list" : "");
    warn_of_crowding(sweep, host);
    return sweep->heat_count > 0;
}

void plan_free(plan *sweep) {
    for (size_t i = 0; i < sweep->heat_count; i++) heat_free(&sweep->heats[i]);
    for (size_t i = 0; i < sweep->default_count; i++) free(sweep->defaults[i].counts);
    free(sweep->heats);
    free(sweep->defaults);
}

void plan_list(const plan *sweep, FILE *out) {
    char name[CASE_NAME_BYTES];
    for (const heat *race = sweep->heats; race < sweep->heats + sweep->heat_count; race++) {
        for (size_t i = 0; i < race->entry_count; i++) {
            heat_name_case(race, &race->entries[i], name);
            fprintf(out, "%s\n", name);
        }
    }
}
