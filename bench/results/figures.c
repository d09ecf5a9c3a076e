#include "figures.h"

#include <math.h>
#include <string.h>

bool figures_is_noisy(const result_row *row) {
    double doubt = fmax(row->ns_high - row->ns_per_param, row->ns_per_param - row->ns_low);
    return 100 * doubt > (double)NOISY_PERCENT * row->ns_per_param ||
           3 * row->preempted > row->repetitions;
}

void timing_add(timing *time, const result_row *row) {
    if (!row) return;
    mean_add(&time->ns, row->ns_per_param);
    mean_add(&time->low, row->ns_low);
    mean_add(&time->high, row->ns_high);
    time->noisy_rows += figures_is_noisy(row);
}

timing timing_of(const result_row *row) {
    timing time = {0};
    timing_add(&time, row);
    return time;
}

short_text timing_text(timing time) {
    return text_format("%s%s", 2 * time.noisy_rows > time.ns.count ? "≈" : "",
                       text_number(mean_value(time.ns)).text);
}

bound figures_bound(const result_row *row) {
    return *row->limit ? (bound){row->limit, row->limit_fraction}
                       : (bound){"memory", row->ceiling_fraction};
}

/* ---- Ratios ---- */

estimate timing_ratio(timing other, timing base) {
    return (estimate){mean_value(other.ns) / mean_value(base.ns),
                      mean_value(other.low) / mean_value(base.high),
                      mean_value(other.high) / mean_value(base.low)};
}

bool ratio_is_tie(estimate ratio) {
    return (ratio.low <= 1 && ratio.high >= 1) ||
           fmax(ratio.value, 1 / ratio.value) <= 1 + (double)TIE_PERCENT / 100.0;
}

short_text ratio_text(estimate ratio) {
    short_text times = text_times(ratio.value);
    return ratio_is_tie(ratio) ? text_format("tie (%s)", times.text) : times;
}

/* A slow spell of the machine hits both rows of a run in the same round, and so cancels. Rows on
 * other thread counts share only their passes. Format 1 has no rounds: there the fast ends, the
 * medians and the slow ends stand in for them. */
static estimate paired_ratio(const result_row *other, const result_row *base) {
    double ratios[RESULT_MAX_REPETITIONS], divisors[RESULT_MAX_REPETITIONS];
    size_t rounds = result_read_times(other->relative_times, ratios);
    size_t base_rounds = result_read_times(base->relative_times, divisors);
    if (base_rounds < rounds) rounds = base_rounds;
    double of_medians = other->ns_per_param / base->ns_per_param;
    for (size_t i = 0; i < rounds; i++) ratios[i] *= of_medians / divisors[i];
    if (rounds) return statistics_median(ratios, rounds);
    double fast = other->ns_low / base->ns_low, slow = other->ns_high / base->ns_high;
    return (estimate){of_medians, fmin(of_medians, fmin(fast, slow)),
                      fmax(of_medians, fmax(fast, slow))};
}

static const pairing unpaired = {.speedup = {NAN, NAN, NAN}};

static pairing pair_cases(row_span rows, const result_row *ours, const result_row *wanted) {
    row_span own = span_like(rows, ours, BY_CASE), other = span_like(rows, wanted, BY_CASE);
    while (own.begin < own.end && other.begin < other.end) {
        int order = row_compare_runs(own.begin, other.begin);
        if (order == 0)
            return (pairing){own.begin, other.begin, false, paired_ratio(other.begin, own.begin)};
        own.begin += order < 0;
        other.begin += order > 0;
    }
    return unpaired;
}

enum { FORMATS = 4 };

/* Sets to f32 each format that has a bit in `which`. False if one of those was f32 already. */
static bool widen_formats(gradstep_config *config, unsigned which) {
    gradstep_format *formats[FORMATS] = {&config->state, &config->weights, &config->grads,
                                         &config->copy};
    for (unsigned i = 0; i < FORMATS; i++) {
        gradstep_format plain =
            formats[i] == &config->copy ? GRADSTEP_FORMAT_NONE : GRADSTEP_FORMAT_F32;
        if (which >> i & 1 && *formats[i] == plain) return false;
        if (which >> i & 1) *formats[i] = plain;
    }
    /* Others keep a master in f32, with a copy. */
    if (config->master == GRADSTEP_MASTER_SPLIT && config->weights == GRADSTEP_FORMAT_F32) {
        config->master = GRADSTEP_MASTER_NONE;
        config->copy = GRADSTEP_FORMAT_BF16;
    }
    if (config->state == GRADSTEP_FORMAT_F32 &&
        (config->weights == GRADSTEP_FORMAT_F32 || config->master))
        config->seed = 0;
    return true;
}

/* The peer's row that gives up the fewest compact formats. */
static pairing pair_through_f32(row_span rows, const result_row *ours, result_row wanted) {
    pairing found = unpaired;
    gradstep_config compact;
    if (!row_config(ours, &compact)) return found;
    int fewest = FORMATS + 1;
    for (unsigned which = 1; which < 1U << FORMATS; which++) {
        gradstep_config config = compact;
        char spec[GRADSTEP_SPEC_BYTES];
        if (__builtin_popcount(which) >= fewest || !widen_formats(&config, which) ||
            gradstep_config_format(&config, spec, sizeof spec) != GRADSTEP_OK)
            continue;
        wanted.options = strchr(spec, ':') ? strchr(spec, ':') + 1 : "";
        pairing next = pair_cases(rows, ours, &wanted);
        if (!next.theirs) continue;
        found = next;
        found.through_f32 = true;
        fewest = __builtin_popcount(which);
    }
    return found;
}

pairing figures_over_variant(row_span rows, const result_row *ours, const char *variant) {
    if (!ours || strcmp(ours->variant, variant) == 0) return unpaired;
    result_row wanted = *ours;
    wanted.variant = variant;
    wanted.checksum = "";
    pairing found = pair_cases(rows, ours, &wanted);
    return found.theirs || !row_is_peer(&wanted) ? found : pair_through_f32(rows, ours, wanted);
}

pairing figures_over_threads(row_span rows, const result_row *ours, uint64_t threads) {
    if (!ours) return unpaired;
    result_row wanted = *ours;
    wanted.threads = threads;
    return pair_cases(rows, ours, &wanted);
}

/* ---- The best variant ---- */

const char *figures_best_variant(row_span rows) {
    /* From the widest, which models run on: another must beat it by more than a tie. */
    const char *best = "";
    gradstep_variant widest = 0;
    while (gradstep_variant_name(widest + 1)) widest++;
    for (gradstep_variant variant = widest; variant > GRADSTEP_VARIANT_AUTO; variant--) {
        const char *name = gradstep_variant_name(variant);
        mean lead = {0};
        bool has_run = false;
        FOR_EACH_PART(one, rows, BY_CASE) {
            if (strcmp(one.begin->variant, name) != 0) continue;
            has_run = true;
            if (*best) mean_add(&lead, figures_over_variant(rows, one.begin, best).speedup.value);
        }
        if (*best ? mean_value(lead) > 1 + (double)TIE_PERCENT / 100.0 : has_run) best = name;
    }
    return best;
}

bool figures_is_better(const result_row *a, const result_row *b, const char *best_variant) {
    bool a_is_best = strcmp(a->variant, best_variant) == 0;
    if (a_is_best != (strcmp(b->variant, best_variant) == 0)) return a_is_best;
    return a->ns_per_param < b->ns_per_param;
}

const result_row *figures_best_row(row_span job, const char *best_variant, uint64_t threads,
                                   uint64_t ranks) {
    const result_row *best = NULL;
    FOR_EACH_ROW(row, job) {
        if (row->threads != threads || row->ranks != ranks || row_is_peer(row)) continue;
        bool is_newest = row == job.begin || row_compare(row - 1, row, BY_CASE) != 0;
        if (is_newest && (!best || figures_is_better(row, best, best_variant))) best = row;
    }
    /* Another vector variant may stand in for the best one; scalar code would mislead. */
    bool misleads =
        best && strcmp(best->variant, "scalar") == 0 && strcmp(best_variant, "scalar") != 0;
    return misleads ? NULL : best;
}
