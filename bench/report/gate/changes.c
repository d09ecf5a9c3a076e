#include "gate/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

short_text changes_case_name(const result_row *row) {
    return text_format("%s/%s/%s/threads:%s", row_spec(row).text, row->variant,
                       row_workload_name(row).text, text_count(row->threads, NULL).text);
}

static void note_example(examples *list, const result_row *row) {
    if (list->count < EXAMPLES_SHOWN) list->first[list->count] = row;
    list->count++;
}

static bool is_interrupted(const result_row *row) { return 2 * row->preempted > row->repetitions; }

/* Noise only ever adds time. */
static const result_row *best_run(row_span runs) {
    const result_row *best = runs.begin;
    FOR_EACH_ROW(row, runs)
        if (is_interrupted(row) == is_interrupted(best) ? row->ns_low < best->ns_low
                                                        : is_interrupted(best))
            best = row;
    return best;
}

static change measure_change(const result_row *old, const result_row *fresh) {
    change found = {old, fresh, .time = log(fresh->ns_low / old->ns_low),
                    .share = log(old->ceiling_fraction / fresh->ceiling_fraction)};
    if (!isfinite(found.share)) found.share = found.time;
    if (fresh->threads_used < old->threads_used) found.kind = CHANGE_LOST_THREADS;
    if (fresh->threads_used > old->threads_used || is_interrupted(old) || is_interrupted(fresh))
        found.kind = CHANGE_SPOILED;
    return found;
}

/* Noise comes from what a slower kernel leaves as it was: how unevenly the ceilings moved between
 * the runs, and the spread of a row's own times, all of which it multiplies. */
static void add_noise(change *changes, size_t count) {
    const double least_scatter = 0.05, deviations = 3;
    double *drifts = cli_allocate(count, sizeof *drifts);
    size_t usable = 0;
    for (const change *one = changes; one < changes + count; one++)
        if (one->kind == CHANGE_USABLE) drifts[usable++] = one->time - one->share;
    double typical = statistics_median(drifts, usable).value;
    for (size_t i = 0; i < usable; i++) drifts[i] = fabs(drifts[i] - typical);
    double scatter = fmax(least_scatter, deviations * statistics_median(drifts, usable).value);
    free(drifts);
    for (change *one = changes; one < changes + count; one++) {
        one->old_noise = scatter + log(one->old->ns_per_param / one->old->ns_low);
        one->fresh_noise = scatter + log(one->fresh->ns_per_param / one->fresh->ns_low);
    }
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
            found->changes[found->count++] = measure_change(best_run(old), best_run(fresh));
    }
}

comparison changes_find(const catalog *baseline, const catalog *fresh, narrowing wanted) {
    comparison found = {.changes = cli_allocate(span_count(baseline->rows), sizeof(change))};
    FOR_EACH_MACHINE(before, baseline) {
        const machine *chosen = counterpart(before, baseline, fresh);
        compare_machine(&found, before, chosen, wanted);
        FOR_EACH_MACHINE(on, fresh)
            if (baseline->machine_count == 1 && on != chosen &&
                hardware_change(before, on) == FEATURES)
                found.passed_over = on;
    }
    add_noise(found.changes, found.count);
    return found;
}
