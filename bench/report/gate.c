#include "gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "robust.h"
#include "timing.h"

enum { FEWEST_CASES = 3, CHANGES_SHOWN = 20 };

/* More than the usual two, since one run has dozens of pools. */
static const double standard_errors = 3;

/* What fails even with too few cases. */
static const double gross_slowdown = 2;

/* What may get worse: the time, and the share of the ceiling. */
enum { TIME, SHARE, MEASURES };

/* One case on both sides. Changes are logarithms of ratios, and above 0 when it got worse. */
typedef struct {
    const entry *fresh;
    const result_row *old;
    double changes[MEASURES];
    bool checksum_changed;
} pair;

/* The runs of one case on one side. The time is the fast end of the interval: other programs only
 * ever add to a time, and can multiply a median while the fastest repetitions stay put. */
typedef struct {
    mean time, ceiling_fraction;
} runs;

static runs collect(const trial *run, const entry *first) {
    runs all = {0};
    const entry *item = first;
    do {
        mean_add(&all.time, item->row->ns_low);
        mean_add(&all.ceiling_fraction, item->row->ceiling_fraction);
    } while (++item < run->entries + run->count && item->superseded);
    return all;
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
        .changes[TIME] = log(mean_value(after.time) / mean_value(before.time)),
        .changes[SHARE] =
            log(mean_value(before.ceiling_fraction) / mean_value(after.ceiling_fraction)),
        .checksum_changed = any_checksum_changed(run, item, old->row),
    };
    if (!isfinite(both.changes[SHARE])) both.changes[SHARE] = both.changes[TIME];
    return both;
}

/* Two single machines are matched whatever their names, as CI runners' often differ. */
static const machine *counterpart(const study *baseline, const study *fresh, const machine *on) {
    if (baseline->machine_count == 1 && fresh->machine_count == 1) return baseline->machines;
    for (size_t i = 0; i < baseline->machine_count; i++)
        if (is_same_machine(baseline->machines[i].row, on->row)) return &baseline->machines[i];
    return NULL;
}

static size_t match_machine(const study *baseline, const machine *before, const machine *on,
                            pair *pairs) {
    size_t count = 0;
    for (const job *work = on->jobs; work < on->jobs + on->job_count; work++) {
        const trial *run = work->trials,
                    *old_run = job_trial(study_job(baseline, work->row), before);
        for (const entry *item = run->entries; item < run->entries + run->count; item++) {
            const entry *old = item->superseded ? NULL : trial_case(old_run, item->row);
            if (old) pairs[count++] = pair_up(old_run, old, run, item);
        }
    }
    return count;
}

static size_t match_cases(const study *baseline, const study *fresh, pair *pairs) {
    size_t count = 0;
    for (const machine *on = fresh->machines; on < fresh->machines + fresh->machine_count; on++)
        count += match_machine(baseline, counterpart(baseline, fresh, on), on, pairs + count);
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

static size_t pool_size(const pair *pool, const pair *end) {
    size_t count = 1;
    while (pool + count < end && compare_pools(pool, pool + count) == 0) count++;
    return count;
}

static double pool_change(const pair *pool, size_t count, size_t measure) {
    double *values = cli_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = pool[i].changes[measure];
    double result = robust_mean(values, count);
    free(values);
    return result;
}

/* How far single cases stray from their pools, over the whole comparison. A pool's own spread
 * would mislead: a small one may agree by chance, and a real change may touch only some sizes. */
static double overall_scatter(const pair *pairs, size_t count) {
    double *distances = cli_allocate(count, sizeof *distances);
    for (size_t first = 0, size = 0; first < count; first += size) {
        size = pool_size(pairs + first, pairs + count);
        double centre = pool_change(pairs + first, size, TIME);
        for (size_t i = first; i < first + size; i++)
            distances[i] = fabs(pairs[i].changes[TIME] - centre);
    }
    double scatter = robust_scatter(distances, count);
    free(distances);
    return scatter;
}

typedef enum { UNJUDGED, PASSED, SLOWER, VERDICTS } verdict;

typedef struct {
    double limit, scatter;
    size_t verdicts[VERDICTS], too_noisy;
    phrase slower;
} judgement;

static verdict decide(double limit, double time, double noise, double share, const char **remark) {
    if (time > limit && time > noise && share > limit) return SLOWER;
    if (time > limit && time > noise)
        *remark = "ok: the ceiling slowed too";
    else
        *remark = time > limit ? "ok: within noise" : "ok";
    return PASSED;
}

static void judge_pool(document *doc, judgement *outcome, const pair *pool, size_t count) {
    double time = pool_change(pool, count, TIME), share = pool_change(pool, count, SHARE);
    double noise = standard_errors * outcome->scatter / sqrt((double)count);
    bool emulated = pool->old->emulated || pool->fresh->row->emulated;
    const char *remark = "SLOWER";
    verdict result = UNJUDGED;
    bool gross = fmin(time, share) > fmax(outcome->limit, fmax(noise, log(gross_slowdown)));
    if (emulated || (count < FEWEST_CASES && !gross))
        remark = emulated ? "not judged: emulated" : "not judged: too few cases";
    else
        result = decide(outcome->limit, time, noise, share, &remark);

    phrase name = phrase_spec(pool->old);
    outcome->verdicts[result]++;
    outcome->too_noisy += result == PASSED && noise > outcome->limit;
    if (result == SLOWER)
        phrase_list_add(&outcome->slower,
                        phrase_format("%s on %s", name.text, pool->old->variant).text);
    document_row(doc, ROW_BODY);
    document_cells(doc, (const char *[]){name.text, pool->old->variant, remark, NULL});
    document_cell(doc, "%zu", count);
    if (emulated) return;
    document_cell(doc, "%+.1f%%", 100 * expm1(time));
    document_cell(doc, "%.1f%%", 100 * expm1(noise));
    document_cell(doc, "%+.1f%%", 100 * (exp(-share) - 1));
}

static void judge_pools(document *doc, judgement *outcome, const study *fresh, const pair *pairs,
                        size_t count) {
    outcome->scatter = overall_scatter(pairs, count);
    document_table(doc, 3);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"rule", "variant", "verdict", "cases", "time", "noise",
                                         "share of ceiling", NULL});
    for (size_t first = 0, size = 0; first < count; first += size) {
        const machine *on = pairs[first].fresh->machine;
        size = pool_size(pairs + first, pairs + count);
        if (fresh->machine_count > 1 && (first == 0 || pairs[first - 1].fresh->machine != on))
            document_group(doc, on->label.text);
        judge_pool(doc, outcome, pairs + first, size);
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
                   "ceiling are worse by more than %g%%, and the time by more than its noise.",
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
    size_t count = match_cases(baseline, fresh, pairs), changed = 0;
    judgement outcome = {.limit = log1p(max_percent / 100)};
    const size_t *verdicts = outcome.verdicts;
    if (count) {
        qsort(pairs, count, sizeof *pairs, compare_pairs);
        write_scope(doc, baseline, fresh, count, max_percent);
        judge_pools(doc, &outcome, fresh, pairs, count);
        changed = list_changed_checksums(doc, pairs, count);
    }
    free(pairs);

    if (outcome.too_noisy)
        document_write(doc, BLOCK_PARAGRAPH,
                       "In %s the noise is above the limit, and could hide a slowdown of its own "
                       "size. More sizes or repetitions lower it.",
                       phrase_count(outcome.too_noisy, "line").text);
    if (verdicts[SLOWER])
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: slower: %s.", outcome.slower.text);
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
