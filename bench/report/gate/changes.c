#include "gate/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

short_text changes_case_name(const result_row *row) {
    return text_format("%s%s%s/%s/%s/threads:%s", row->rule, *row->options ? ":" : "", row->options,
                       row->variant, row_workload_name(row).text,
                       text_count(row->threads, NULL).text);
}

static void note_example(examples *list, const result_row *row) {
    if (list->count < EXAMPLES_SHOWN) list->first[list->count] = row;
    list->count++;
}

/* All runs of one case on one side. */
typedef struct {
    mean fastest, time_spread, share, share_spread, ceiling, fma;
} pooled;

static pooled pool_runs(row_span runs) {
    pooled all = {0};
    FOR_EACH_ROW(row, runs) {
        double time_spread = row->ns_per_param / row->ns_low,
               share_spread = row->ceiling_high / row->ceiling_fraction;
        mean_add(&all.fastest, row->ns_low);
        mean_add(&all.time_spread, time_spread);
        mean_add(&all.share, row->ceiling_fraction);
        /* Format 1 has no interval for the share. Pairing takes out most of the time's spread. */
        mean_add(&all.share_spread, share_spread > 0 ? share_spread : pow(time_spread, 0.25));
        mean_add(&all.ceiling, row->ns_per_param * row->ceiling_fraction);
        mean_add(&all.fma, row->fma_cycles / row->ghz);
    }
    return all;
}

static double growth(mean before, mean after) {
    return log(mean_value(after) / mean_value(before));
}

static double both_spreads(mean before, mean after) {
    return hypot(log(mean_value(before)), log(mean_value(after)));
}

/* A slower kernel multiplies all of a row's times. So it moves neither their spread, nor the loops
 * that share no code with it. The noise comes from those alone. */
static change measure_change(row_span old, row_span fresh) {
    const double least_noise = 0.04, noise_of_other_threads = 0.4, memory_bound_share = 0.85;
    pooled before = pool_runs(old), after = pool_runs(fresh);
    change found = {old.begin, fresh.begin, .time = growth(before.fastest, after.fastest),
                    .share = growth(after.share, before.share)};
    double ceiling_drift = growth(before.ceiling, after.ceiling),
           core_drift = growth(before.fma, after.fma);

    /* A ceiling runs on the threads that its step uses, so it would excuse a step that uses fewer.
     * The library chooses those by what it measures, so a few cases may differ in any two runs. */
    if (old.begin->threads_used != fresh.begin->threads_used) {
        found.loss = found.time;
        found.noise = noise_of_other_threads;
        return found;
    }

    /* A shared host's bandwidth can change threefold between runs, and the ceiling's with it. Where
     * it rose, the step may have met another limit, which scalar code is never far from. */
    found.is_by_share = isfinite(found.share) && old.begin->level == LEVEL_DRAM &&
                        mean_value(before.share) >= memory_bound_share &&
                        strcmp(old.begin->variant, "scalar") != 0;
    if (found.is_by_share) {
        found.loss = found.share;
        found.noise =
            hypot(fmax(least_noise, both_spreads(before.share_spread, after.share_spread)),
                  fmin(ceiling_drift, 0) / 6);
        return found;
    }

    /* Other programs spoil the share, and a slower machine the time. A slower kernel spoils both.
     */
    found.loss = fmin(found.time, found.share);
    double drift = isfinite(core_drift) ? core_drift : isfinite(ceiling_drift) ? ceiling_drift : 0;
    found.noise =
        fmax(least_noise, hypot(both_spreads(before.time_spread, after.time_spread), drift));
    return found;
}

/* One time may look calm by chance, so its noise is at least that of the typical one. */
static void raise_noise(change *changes, size_t count) {
    double *noises = cli_allocate(count, sizeof *noises);
    size_t found = 0;
    for (const change *one = changes; one < changes + count; one++)
        if (!one->is_by_share) noises[found++] = one->noise;
    double typical = statistics_median(noises, found).value;
    for (change *one = changes; one < changes + count; one++)
        if (!one->is_by_share) one->noise = fmax(one->noise, typical);
    free(noises);
}

static void compare_checksums(comparison *found, row_span old, row_span fresh) {
    bool is_compared = false, has_changed = false;
    FOR_EACH_ROW(row, fresh) {
        const result_row *before = old.begin;
        while (before < old.end && before->arithmetic != row->arithmetic) before++;
        if (before == old.end || !*before->checksum || !*row->checksum) continue;
        is_compared = true;
        has_changed |= strcmp(row->checksum, before->checksum) != 0;
    }
    found->other_arithmetic += !is_compared && *old.begin->checksum && *fresh.begin->checksum;
    if (has_changed) note_example(&found->changed_checksums, old.begin);
}

/* The widest variant is left out: where one is gone, its cases are missing. */
static hardware_feature hardware_change(const machine *before, const machine *on) {
    hardware_feature first = hardware_difference(&before->made_of, &on->made_of, 0);
    return first == FEATURE_VARIANT ? hardware_difference(&before->made_of, &on->made_of, first + 1)
                                    : first;
}

/* The machine with the same hardware and label; or with one of the two; or the only one. Labels
 * alone decide little, since CI runners' often differ. NULL if there is none. */
static const machine *counterpart(const machine *before, const catalog *baseline,
                                  const catalog *fresh) {
    const machine *chosen = NULL;
    int best = 0;
    FOR_EACH_MACHINE(on, fresh) {
        bool has_label = strcasecmp(on->row->machine, before->row->machine) == 0;
        int likeness =
            4 * (has_label && hardware_difference(&before->made_of, &on->made_of, 0) == FEATURES) +
            2 * has_label +
            (baseline->machine_count == 1) * (1 + (hardware_change(before, on) == FEATURES));
        if (likeness <= best) continue;
        best = likeness;
        chosen = on;
    }
    return chosen;
}

static void compare_machine(comparison *found, const machine *before, const machine *on,
                            narrowing wanted) {
    hardware_feature differs = on ? hardware_change(before, on) : FEATURES;
    bool is_emulated = before->row->emulated || (on && on->row->emulated);
    if (differs != FEATURES && !is_emulated && !*found->other_hardware.text)
        found->other_hardware = text_format("%s, then %s", before->made_of.features[differs],
                                            on->made_of.features[differs]);

    FOR_EACH_PART(old, before->rows, BY_CASE) {
        if (wanted.names &&
            regexec(wanted.names, changes_case_name(old.begin).text, 0, NULL, 0) != 0)
            continue;
        result_row like = *old.begin;
        like.machine_index = on ? on->index : 0;
        row_span fresh = on ? span_like(on->rows, &like, BY_CASE) : (row_span){0};
        if (fresh.begin == fresh.end) {
            /* Whether a sweep goes on to a larger size is up to what it measures. */
            if (!wanted.only_common && !old.begin->extended)
                note_example(&found->missing, old.begin);
            continue;
        }
        found->common++;
        found->emulated += is_emulated;
        compare_checksums(found, old, fresh);
        if (differs == FEATURES && !is_emulated)
            found->changes[found->count++] = measure_change(old, fresh);
    }
}

comparison changes_find(const catalog *baseline, const catalog *fresh, narrowing wanted) {
    comparison found = {.changes = cli_allocate(span_count(baseline->rows), sizeof(change))};
    FOR_EACH_MACHINE(before, baseline)
        compare_machine(&found, before, counterpart(before, baseline, fresh), wanted);
    raise_noise(found.changes, found.count);
    return found;
}
