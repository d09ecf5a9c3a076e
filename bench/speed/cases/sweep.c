#include "cases/sweep.h"

#include <math.h>

#include "built_in.h"
#include "cli.h"
#include "machine/ranks.h"
#include "platform.h"
#include "results/scores.h"
#include "text.h"

/* Sizes are powers of four, up to the first whose working set is this many last-level caches.
 * Measurements may then extend them. */
enum { SMALLEST_SIZE = 1024 };
static const double caches_to_exceed = 4;
/* No hidden cache comes near this, and each variant's state would take gigabytes. So a sweep has
 * one working set beyond it at most: the smallest that will do, on the best variant. */
static const double huge_bytes = 4.0 * (1 << 30);
static const uint64_t largest_size = UINT64_C(1) << 36;

/* What the default sweep runs on models; the compact formats on one that is well out of cache. */
static const struct {
    const char *spec, *only_on;
} model_steps[] = {
    {"adamw", NULL},
    {"adamw:clip_norm=1,average=0.999", NULL},
    {"adamw:grads=bf16,clip_norm=1,copy=bf16", "resnet50"},
    {"adamw:state=bf16,weights=bf16,master=split,grads=bf16,clip_norm=1", "resnet50"},
    {"adamw:state=int8", "resnet50"},
};
enum { MODEL_STEPS = sizeof model_steps / sizeof *model_steps };

typedef struct {
    sweep *all;
    const options *asked;
    const machine *host;
    unsigned available; /* a bit for each variant that every rank has */
    const workload *left_out;
    bool is_refused;
} builder;

static void add_default(sweep *all, workload added) {
    all->defaults = cli_reallocate(all->defaults, all->default_count + 1, sizeof added);
    all->defaults[all->default_count++] = added;
}

static bool is_power_of_two(uint64_t size) { return (size & (size - 1)) == 0; }
static bool is_power_of_four(uint64_t size) { return is_power_of_two(size) && size % 3 == 1; }

/* 1K, 1.5K, 2K, 3K, 4K, 6K and so on. */
static uint64_t next_dense_size(uint64_t size) {
    return size + size / (is_power_of_two(size) ? 2 : 3);
}

static void choose_default_workloads(sweep *all, const options *asked) {
    for (uint64_t size = SMALLEST_SIZE; size <= largest_size; size = next_dense_size(size))
        add_default(all, workload_flat(size));
    for (size_t i = 0; asked->spec_count == 0 && i < BUILT_IN_DEFAULTS; i++)
        add_default(all, workload_model("--model", built_in_name(i)));
}

static double working_set(const gradstep_config *spec, uint64_t size) {
    return (double)size * traffic_of(spec).held_bytes;
}

static bool is_huge(const gradstep_config *spec, uint64_t size) {
    return working_set(spec, size) > huge_bytes;
}

static uint64_t last_size(const gradstep_config *spec, reach reached) {
    uint64_t enough = SMALLEST_SIZE, power = SMALLEST_SIZE;
    while (working_set(spec, enough) < caches_to_exceed * (double)reached.last_level_bytes)
        enough = next_dense_size(enough);
    while (power < enough) power *= 4;
    return is_huge(spec, power) ? enough : power;
}

static bool is_default_size(const builder *b, const contest *in) {
    uint64_t size = in->workload->params, last = last_size(&in->config, in->reached);
    return size == last || (size < last && !is_huge(&in->config, size) &&
                            (b->asked->dense || is_power_of_four(size)));
}

static unsigned variants_for(const builder *b, gradstep_variant in_spec, bool only_best) {
    const unsigned automatic = 1U << GRADSTEP_VARIANT_AUTO;
    unsigned chosen = in_spec != GRADSTEP_VARIANT_AUTO ? 1U << in_spec : b->asked->variants;
    if (chosen == 0) chosen = only_best ? automatic : b->available;
    unsigned widest = b->available;
    while (widest & (widest - 1)) widest &= widest - 1;
    return chosen & automatic ? (chosen & ~automatic) | widest : chosen;
}

static void enter(const builder *b, contest *in, contender who) {
    FOR_EACH_CASE(one, in)
        if (one->who.name == who.name) return;
    char name[CASE_NAME_BYTES];
    contest_name_case(in, &(bench_case){.who = who}, name);
    if (!b->asked->has_filter ||
        (regexec(&b->asked->filter, name, 0, NULL, 0) == 0) != b->asked->filter_excludes)
        contest_add_case(in, who);
}

/* On one rank. Each case has its own state, and so has the ceiling; a plugin may keep it in f32,
 * with a temporary array beside it, and reading out its average takes one more. */
static double memory_needed(const options *asked, const contest *in) {
    const double plugin_bytes = (in->config.average != 0 ? 5 : 4) * sizeof(float),
                 tensor_bytes = 512;
    double states = in->flow.state_bytes;
    FOR_EACH_CASE(one, in) {
        if (one->status != CASE_RUNNING || one->who.kind == CONTENDER_CEILING) continue;
        double own = one->who.kind == CONTENDER_PLUGIN ? plugin_bytes : in->flow.state_bytes;
        states = in->one_at_a_time ? fmax(states, own) : states + own;
    }
    double bytes =
        (in->flow.held_bytes - in->flow.state_bytes + states) * (double)in->workload->params +
        tensor_bytes * (double)(in->workload->tensor_count * in->case_count);
    if (asked->cold) bytes += (double)contest_evicted_bytes(in);
    return bytes / ranks_count() + 1;
}

/* Trying the mapping, untouched, also finds a limit on the address space. */
static bool can_have(double bytes, double usable) {
    void *mapping = bytes <= usable ? gradstep_platform_map((size_t)bytes) : NULL;
    gradstep_platform_unmap(mapping, (size_t)bytes);
    return mapping;
}

static bool fits(builder *b, contest *in) {
    const double usable_share = 0.97;
    double usable = usable_share * (double)b->host->free_bytes;
    in->one_at_a_time = false;
    in->one_at_a_time = ranks_any(!can_have(memory_needed(b->asked, in), usable));
    double needed = memory_needed(b->asked, in);
    bool has_room = can_have(needed, usable);
    if (!ranks_any(!has_room)) return true;
    if (b->asked->workload_count == 0) {
        if (b->left_out != in->workload)
            RANKS_TELL("leaving out the cases at %s that don't fit in memory", in->workload->label);
        b->left_out = in->workload;
        return false;
    }
    char rank[32] = "";
    if (ranks_launched()) snprintf(rank, sizeof rank, " on rank %u", ranks_index());
    if (!has_room)
        cli_error("%s at %s needs %s of memory%s, and %s %s: choose a smaller size", in->spec,
                  in->workload->label, text_bytes(needed).text, rank,
                  needed > usable ? "the most it can have is" : "the system refuses that under",
                  needed > usable ? text_bytes(usable).text : "a limit such as ulimit -v");
    b->is_refused = true;
    return false;
}

/* Two specs that differ only in variant= share a contest, and repeating an option adds nothing. */
static contest *find_or_add_contest(sweep *all, const contest *wanted) {
    FOR_EACH_CONTEST(other, all)
        if (other->workload == wanted->workload && other->threads == wanted->threads &&
            other->data == wanted->data && strcmp(other->spec, wanted->spec) == 0)
            return other;
    all->contests = cli_reallocate(all->contests, all->count + 1, sizeof *wanted);
    all->contests[all->count] = *wanted;
    all->contests[all->count].first_in_rounds = all->count;
    return &all->contests[all->count++];
}

static void add_contest(builder *b, contest wanted, unsigned variants) {
    contest *in = find_or_add_contest(b->all, &wanted);
    bool is_new = in->case_count == 0;
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        if (variants >> variant & 1) enter(b, in, contender_variant(variant));
    for (size_t i = 0; i < b->asked->plugin_count; i++) enter(b, in, b->asked->plugins[i]);
    if ((in->case_count > 0 && fits(b, in)) || !is_new) return;
    contest_free(in);
    b->all->count--;
}

static void add_spec(builder *b, const workload *load, uint32_t threads, gradstep_config spec) {
    contest in = {
        .config = spec, .workload = load, .threads = spec.threads ? spec.threads : threads};
    in.config.variant = GRADSTEP_VARIANT_AUTO;
    in.config.threads = 0;
    gradstep_config_format(&in.config, in.spec, sizeof in.spec);
    in.flow = traffic_of(&in.config);
    in.reached = machine_reach(b->host, in.threads);
    bool is_default_flat = b->asked->workload_count == 0 && !load->is_model;
    if (is_default_flat && !is_default_size(b, &in)) return;
    bool only_best = load->is_model || (is_default_flat && is_huge(&spec, load->params)) ||
                     (b->asked->quick && load->params > SCORE_PARAMS_IN_CACHE);
    for (in.data = 0; in.data < DATA_KINDS && !b->is_refused; in.data++)
        if (b->asked->data >> in.data & 1)
            add_contest(b, in, variants_for(b, spec.variant, only_best));
}

static void add_specs(builder *b, const workload *load, uint32_t threads) {
    for (size_t i = 0; i < b->asked->spec_count; i++)
        add_spec(b, load, threads, b->asked->specs[i]);
    if (b->asked->spec_count > 0) return;
    for (gradstep_rule rule = 0; !load->is_model && gradstep_rule_name(rule); rule++)
        add_spec(b, load, threads, cli_spec("--rule", gradstep_rule_name(rule)));
    for (size_t i = 0; load->is_model && i < MODEL_STEPS; i++)
        if (b->asked->workload_count > 0 || !model_steps[i].only_on ||
            strcmp(model_steps[i].only_on, load->label) == 0)
            add_spec(b, load, threads, cli_spec("--rule", model_steps[i].spec));
}

static void add_thread_counts(builder *b, const workload *load) {
    for (size_t i = 0; i < b->asked->threads_count; i++) add_specs(b, load, b->asked->threads[i]);
    if (b->asked->threads_count > 0) return;
    /* Where all cores are alike and in one node, a quarter shows how few fill the memory channels.
     */
    uint32_t all = b->host->threads_in_all, part = b->host->threads_in_part;
    uint32_t middle = part < all ? part : all / 4;
    add_specs(b, load, 1);
    if (middle > 1) add_specs(b, load, middle);
    if (all > 1) add_specs(b, load, all);
}

/* The cases of the two scores. The largest size confirms that the model is in DRAM, and stands in
 * for it where it isn't. */
static void add_scores(builder *b, const workload *load) {
    gradstep_config spec = cli_spec("--rule", SCORE_SPEC);
    uint32_t threads = b->host->threads_in_all;
    uint64_t last = last_size(&spec, machine_reach(b->host, threads));
    if (load->params == SCORE_PARAMS_IN_CACHE) add_spec(b, load, 1, spec);
    if (load->params == last || strcmp(load->label, SCORE_MODEL) == 0)
        add_spec(b, load, threads, spec);
}

static void spec_in_f32(const contest *in, char spec[GRADSTEP_SPEC_BYTES]) {
    gradstep_config config = in->config;
    config.state = config.weights = config.grads = GRADSTEP_FORMAT_F32;
    config.copy = GRADSTEP_FORMAT_NONE;
    config.master = GRADSTEP_MASTER_NONE;
    config.seed = 0;
    gradstep_config_format(&config, spec, GRADSTEP_SPEC_BYTES);
}

static bool differ_only_in_formats(const contest *a, const contest *b) {
    if (a->workload != b->workload || a->threads != b->threads || a->data != b->data) return false;
    char of_a[GRADSTEP_SPEC_BYTES], of_b[GRADSTEP_SPEC_BYTES];
    spec_in_f32(a, of_a);
    spec_in_f32(b, of_b);
    return strcmp(of_a, of_b) == 0;
}

void sweep_share_rounds(sweep *all, const options *asked, const machine *host) {
    /* The rest is for the ceilings of further thread counts. */
    const double usable = 0.8 * (double)host->free_bytes;
    for (size_t i = 0; i < all->count; i++) all->contests[i].first_in_rounds = i;
    for (size_t i = 0; i < all->count; i++) {
        const contest *first = &all->contests[i];
        if (first->first_in_rounds != i) continue;
        double bytes = memory_needed(asked, first);
        for (contest *in = all->contests + i + 1; in < all->contests + all->count; in++) {
            if (in->first_in_rounds < i || !differ_only_in_formats(first, in) ||
                ranks_any(!can_have(bytes + memory_needed(asked, in), usable)))
                continue;
            bytes += memory_needed(asked, in);
            in->first_in_rounds = i;
        }
    }
}

/* Ranks with different sweeps would wait for each other forever. A file of shapes, for one, may
 * differ from host to host. */
static bool ranks_asked_alike(const options *asked) {
    double own = (double)(asked->fingerprint >> 11);
    return !ranks_any(ranks_max(own) != own);
}

static void warn_of_crowding(const sweep *all, const machine *host) {
    uint32_t most = 0;
    FOR_EACH_CONTEST(in, all)
        if (in->threads > most) most = in->threads;
    if (most > host->cpus_in_rank ||
        host->host_ranks > (unsigned)hwloc_bitmap_weight(host->host_cpus))
        RANKS_TELL(
            "warning: there are more threads than CPUs, so threads will wait for each other");
}

bool sweep_make(sweep *all, const options *asked, const machine *host) {
    *all = (sweep){0};
    if (!ranks_asked_alike(asked)) {
        RANKS_TELL("the ranks differ in their options, or in the model files that they read");
        return false;
    }
    builder b = {.all = all, .asked = asked, .host = host};
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++)
        if (!ranks_any(!gradstep_variant_available(variant))) b.available |= 1U << variant;

    if (asked->workload_count == 0) choose_default_workloads(all, asked);
    for (size_t i = 0; i < all->default_count; i++)
        (asked->quick ? add_scores : add_thread_counts)(&b, &all->defaults[i]);
    for (size_t i = 0; i < asked->workload_count; i++) add_thread_counts(&b, &asked->workloads[i]);
    if (b.is_refused) return false;
    if (all->count == 0)
        RANKS_TELL("there is no case to run%s",
                   asked->has_filter ? ": --benchmark_filter matches none of the names in --list"
                                     : "");
    warn_of_crowding(all, host);
    return all->count > 0;
}

bool sweep_extend(sweep *all, size_t index, const options *asked, const machine *host) {
    const contest smaller = all->contests[index];
    contest larger = smaller;
    larger.workload = NULL;
    for (const workload *size = all->defaults; size < all->defaults + all->default_count; size++)
        if (!size->is_model && size->params == 4 * smaller.workload->params) larger.workload = size;
    if (!larger.workload || is_huge(&larger.config, larger.workload->params)) return false;
    larger.is_extension = true;
    larger.cases = NULL;
    larger.case_count = larger.rounds = 0;
    unsigned variants = 0;
    FOR_EACH_CASE(one, &smaller)
        if (one->who.kind == CONTENDER_VARIANT) variants |= 1U << one->who.variant;
    size_t count = all->count;
    add_contest(&(builder){.all = all, .asked = asked, .host = host}, larger, variants);
    return all->count > count;
}

void sweep_free(sweep *all) {
    FOR_EACH_CONTEST(in, all) contest_free(in);
    for (size_t i = 0; i < all->default_count; i++) free(all->defaults[i].counts);
    free(all->contests);
    free(all->defaults);
}

void sweep_list(const sweep *all, FILE *out) {
    char name[CASE_NAME_BYTES];
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in) {
            contest_name_case(in, one, name);
            fprintf(out, "%s\n", name);
        }
    }
}
