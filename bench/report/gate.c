#include "gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "timing.h"

enum { FEWEST_CASES = 3, CHANGES_SHOWN = 20 };

/* One case on both sides. Changes are logarithms of ratios, and above 0 when it got worse. */
typedef struct {
    const entry *fresh;
    const result_row *old;
    double time, share, interval;
    bool checksum_changed;
} pair;

/* The runs of one case in one file. */
typedef struct {
    timing time;
    mean ceiling_fraction;
    const result_row *row;
} runs;

static runs collect(const trial *run, const entry *first) {
    runs all = {.row = first->row};
    const entry *item = first;
    do {
        timing_add(&all.time, item->row);
        mean_add(&all.ceiling_fraction, item->row->ceiling_fraction);
    } while (++item < run->entries + run->count && item->superseded);
    return all;
}

static double half_width(timing time) {
    return log(mean_value(time.high) / mean_value(time.low)) / 2;
}

static bool any_checksum_changed(const trial *run, const entry *item, const result_row *old) {
    do {
        const char *checksum = item->row->checksum;
        if (*checksum && *old->checksum && strcasecmp(checksum, old->checksum) != 0) return true;
    } while (++item < run->entries + run->count && item->superseded);
    return false;
}

static pair pair_up(const trial *old_run, const entry *old, const trial *run, const entry *item) {
    runs before = collect(old_run, old), after = collect(run, item);
    pair both = {
        .fresh = item,
        .old = old->row,
        .time = log(mean_value(after.time.ns) / mean_value(before.time.ns)),
        .share = log(mean_value(before.ceiling_fraction) / mean_value(after.ceiling_fraction)),
        .interval = hypot(half_width(before.time), half_width(after.time)),
        .checksum_changed = any_checksum_changed(run, item, old->row),
    };
    if (!isfinite(both.share)) both.share = both.time;
    return both;
}

/* Two single machines are matched whatever their names, as CI runners' often differ. */
static const machine *counterpart(const study *baseline, const study *fresh, const machine *on) {
    if (baseline->machine_count == 1 && fresh->machine_count == 1) return baseline->machines;
    for (size_t i = 0; i < baseline->machine_count; i++)
        if (is_same_machine(baseline->machines[i].row, on->row)) return &baseline->machines[i];
    return NULL;
}

static size_t match_cases(const study *baseline, const study *fresh, pair *pairs) {
    size_t count = 0;
    for (const trial *run = fresh->trials; run < fresh->trials + fresh->trial_count; run++) {
        const trial *old_run = job_trial(study_job(baseline, run->entries->row),
                                         counterpart(baseline, fresh, run->machine));
        for (const entry *item = run->entries; item < run->entries + run->count; item++) {
            const entry *old = item->superseded ? NULL : trial_case(old_run, item->row);
            if (old) pairs[count++] = pair_up(old_run, old, run, item);
        }
    }
    return count;
}

static int compare_pools(const void *left, const void *right) {
    const entry *a = ((const pair *)left)->fresh, *b = ((const pair *)right)->fresh;
    if (a->machine != b->machine) return a->machine < b->machine ? -1 : 1;
    int order = compare_specs(a->row, b->row);
    return order ? order : strcmp(a->row->variant, b->row->variant);
}

static int compare_pairs(const void *left, const void *right) {
    const entry *a = ((const pair *)left)->fresh, *b = ((const pair *)right)->fresh;
    int order = compare_pools(left, right);
    return order ? order : (a > b) - (a < b);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

typedef struct {
    double change, error;
} estimate;

/* The mean without the highest and lowest fifth, so that a disturbed row decides nothing, and its
 * standard error (Tukey and McLaughlin's). Sorts the values. */
static estimate trimmed_mean(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    size_t cut = (count + 2) / 5, kept = count - 2 * cut;
    double sum = 0, clamped_sum = 0, clamped_squares = 0;
    for (size_t i = 0; i < count; i++) {
        double clamped = fmin(fmax(values[i], values[cut]), values[count - 1 - cut]);
        if (i >= cut && i < count - cut) sum += values[i];
        clamped_sum += clamped;
        clamped_squares += clamped * clamped;
    }
    double n = (double)count, spread = fmax(0, clamped_squares - clamped_sum * clamped_sum / n);
    return (estimate){sum / (double)kept, sqrt(spread / fmax(1, n - 1) * n) / (double)kept};
}

typedef enum { UNJUDGED, PASSED, SLOWER, VERDICTS } verdict;

static phrase change_in_percent(double logarithm) {
    return phrase_format("%+.1f%%", 100 * expm1(logarithm));
}

static verdict judge_pool(document *doc, const pair *pool, size_t count, double max_percent) {
    double *values = cli_allocate(count, sizeof *values), squared_intervals = 0;
    for (size_t i = 0; i < count; i++) values[i] = pool[i].time;
    estimate time = trimmed_mean(values, count);
    for (size_t i = 0; i < count; i++) values[i] = pool[i].share;
    estimate share = trimmed_mean(values, count);
    free(values);
    for (size_t i = 0; i < count; i++) squared_intervals += pool[i].interval * pool[i].interval;

    double limit = log1p(max_percent / 100);
    double noise = fmax(2 * fmin(time.error, share.error), sqrt(squared_intervals) / (double)count);
    double smaller = fmin(time.change, share.change);
    bool emulated = pool->old->emulated || pool->fresh->row->emulated;
    verdict result = emulated || count < FEWEST_CASES     ? UNJUDGED
                     : smaller > limit && smaller > noise ? SLOWER
                                                          : PASSED;
    const char *remark = emulated              ? "not judged: emulated"
                         : result == UNJUDGED  ? "not judged: too few cases"
                         : result == SLOWER    ? "SLOWER"
                         : smaller > limit     ? "ok: within noise"
                         : time.change > limit ? "ok: the ceiling slowed too"
                                               : "ok";
    document_row(doc, ROW_BODY);
    document_cells(doc,
                   (const char *[]){phrase_spec(pool->old).text, pool->old->variant, remark,
                                    phrase_format("%zu", count).text,
                                    emulated ? "-" : change_in_percent(time.change).text,
                                    emulated ? "-" : change_in_percent(-share.change).text, NULL});
    return result;
}

/* Counts the verdicts, and lists the slower pools. */
static void judge_pools(document *doc, const study *fresh, const pair *pairs, size_t count,
                        double max_percent, size_t verdicts[VERDICTS], phrase *slower) {
    document_table(doc, 3);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"rule", "variant", "verdict", "cases", "time",
                                         "share of ceiling", NULL});
    for (size_t first = 0, end = 0; first < count; first = end) {
        const entry *item = pairs[first].fresh;
        while (end < count && compare_pools(&pairs[first], &pairs[end]) == 0) end++;
        if (fresh->machine_count > 1 &&
            (!first || pairs[first - 1].fresh->machine != item->machine))
            document_group(doc, item->machine->label.text);
        verdict result = judge_pool(doc, &pairs[first], end - first, max_percent);
        verdicts[result]++;
        if (result == SLOWER)
            phrase_list_add(
                slower,
                phrase_format("%s on %s", phrase_spec(item->row).text, item->row->variant).text);
    }
    document_end_table(doc);
}

static size_t list_changed_checksums(document *doc, const pair *pairs, size_t count) {
    size_t changed = 0;
    document_table(doc, 4);
    document_group(doc, "Changed checksums");
    for (const pair *both = pairs; both < pairs + count; both++) {
        if (!both->checksum_changed || changed++ >= CHANGES_SHOWN) continue;
        document_row(doc, ROW_BODY);
        document_cells(doc,
                       (const char *[]){phrase_job(both->old).text, both->old->variant,
                                        phrase_count(both->old->threads, "thread").text, NULL});
        document_cell(doc, "was %s", both->old->checksum);
    }
    document_end_table(doc);
    return changed;
}

static size_t count_cases(const study *all) {
    size_t count = 0;
    for (size_t i = 0; i < all->entry_count; i++) count += !all->entries[i].superseded;
    return count;
}

static void write_scope(document *doc, const study *baseline, const study *fresh, size_t matched,
                        double max_percent) {
    document_write(doc, BLOCK_HEADING, "Regression gate");
    document_write(doc, BLOCK_PARAGRAPH,
                   "%s in common; %zu only in the baseline, %zu only in the new run. A rule and "
                   "variant is slower when, over its cases, both its time and its share of the "
                   "ceiling are worse by more than %g%% and by more than noise.",
                   phrase_count(matched, "case").text, count_cases(baseline) - matched,
                   count_cases(fresh) - matched, max_percent);
    const char *old_cpu = baseline->machines->row->cpu, *cpu = fresh->machines->row->cpu;
    if (baseline->machine_count + fresh->machine_count == 2 && strcmp(old_cpu, cpu) != 0)
        document_write(doc, BLOCK_PARAGRAPH,
                       "The CPUs differ (%s, then %s), so a change need not come from the code.",
                       old_cpu, cpu);
}

int gate_judge(document *doc, const study *baseline, const study *fresh, double max_percent) {
    pair *pairs = cli_allocate(fresh->entry_count, sizeof *pairs);
    size_t count = match_cases(baseline, fresh, pairs), verdicts[VERDICTS] = {0}, changed = 0;
    phrase slower = {""};
    if (count) {
        qsort(pairs, count, sizeof *pairs, compare_pairs);
        write_scope(doc, baseline, fresh, count, max_percent);
        judge_pools(doc, fresh, pairs, count, max_percent, verdicts, &slower);
        changed = list_changed_checksums(doc, pairs, count);
    }
    free(pairs);

    if (verdicts[SLOWER]) document_write(doc, BLOCK_PARAGRAPH, "FAILED: slower: %s.", slower.text);
    if (changed)
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: the checksum changed in %s.",
                       phrase_count(changed, "case").text);
    if (verdicts[SLOWER] || changed) return CLI_FAILED;
    if (verdicts[PASSED]) {
        document_write(doc, BLOCK_PARAGRAPH,
                       "Passed: nothing %sis slower, and no checksum changed.",
                       verdicts[UNJUDGED] ? "that was judged " : "");
        return 0;
    }
    if (count)
        cli_error("nothing could be judged: a rule and variant needs at least %d cases in both "
                  "files, on real hardware; run more sizes",
                  FEWEST_CASES);
    else
        cli_error("the baseline and the new run have no cases in common; run both with the same "
                  "options, and with the same --machine if the files hold several");
    return CLI_BAD_INPUT;
}
