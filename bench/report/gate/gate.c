#include "gate/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

enum { FEWEST_CASES = 3, CHANGES_SHOWN = 20 };

/* More than the usual two, since one run has dozens of pools. */
static const double standard_errors = 3;

/* What fails even with too few cases. */
static const double gross_slowdown = 2;

/* What may get worse: the time, and the share of the ceiling. */
enum { TIME, SHARE, MEASURES };

/* One case on both sides. Changes are logarithms of ratios, and above 0 when it got worse. */
typedef struct {
    const result_row *fresh;
    const result_row *old;
    double changes[MEASURES];
    bool checksum_changed;
} pair;

/* The time is the fast end of the interval: other programs only ever add to a time, and can
 * multiply a median while the fastest repetitions stay put. */
static pair pair_up(row_span old, row_span fresh) {
    mean times[2] = {0}, shares[2] = {0};
    pair both = {.fresh = fresh.begin, .old = old.begin};
    for (size_t side = 0; side < 2; side++) {
        FOR_EACH_ROW(row, side ? fresh : old) {
            mean_add(&times[side], row->ns_low);
            mean_add(&shares[side], row->ceiling_fraction);
            both.checksum_changed |= side && *row->checksum && *both.old->checksum &&
                                     strcmp(row->checksum, both.old->checksum) != 0;
        }
    }
    both.changes[TIME] = log(mean_value(times[1]) / mean_value(times[0]));
    both.changes[SHARE] = log(mean_value(shares[0]) / mean_value(shares[1]));
    if (!isfinite(both.changes[SHARE])) both.changes[SHARE] = both.changes[TIME];
    return both;
}

/* Two single machines are matched whatever their names, as CI runners' often differ. */
static size_t match_cases(const catalog *baseline, const catalog *fresh, pair *pairs) {
    size_t count = 0;
    FOR_EACH_MACHINE(before, baseline) {
        FOR_EACH_MACHINE(on, fresh) {
            if (baseline->machine_count + fresh->machine_count > 2 &&
                strcasecmp(on->label.text, before->label.text) != 0)
                continue;
            FOR_EACH_PART(one, on->rows, BY_CASE) {
                result_row like = *one.begin;
                like.machine_index = before->index;
                row_span old = span_like(before->rows, &like, BY_CASE);
                if (span_count(old)) pairs[count++] = pair_up(old, one);
            }
        }
    }
    return count;
}

static int compare_pairs(const void *left, const void *right) {
    const result_row *a = ((const pair *)left)->fresh, *b = ((const pair *)right)->fresh;
    if (a->machine_index != b->machine_index) return a->machine_index < b->machine_index ? -1 : 1;
    int order = row_compare(a, b, BY_SPEC);
    return order ? order : strcmp(a->variant, b->variant);
}

static size_t pool_size(const pair *pool, const pair *end) {
    size_t count = 1;
    while (pool + count < end && compare_pairs(pool, pool + count) == 0) count++;
    return count;
}

static double pool_change(const pair *pool, size_t count, size_t measure) {
    double *values = cli_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = pool[i].changes[measure];
    double result = statistics_median(values, count).value;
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
    double scatter = statistics_median(distances, count).value / 0.6745;
    free(distances);
    return scatter;
}

typedef enum { UNJUDGED, PASSED, SLOWER, VERDICTS } verdict;

typedef struct {
    double limit, scatter;
    size_t verdicts[VERDICTS], too_noisy;
    short_text slower;
} judgement;

static verdict decide(double limit, double time, double noise, double share, const char **remark) {
    if (time > limit && time > noise && share > limit) return SLOWER;
    if (time > limit && time > noise)
        *remark = "ok: the ceiling slowed too";
    else
        *remark = time > limit ? "ok: within noise" : "ok";
    return PASSED;
}

static void judge_pool(table *grid, judgement *outcome, const pair *pool, size_t count) {
    double time = pool_change(pool, count, TIME), share = pool_change(pool, count, SHARE);
    double noise = standard_errors * outcome->scatter / sqrt((double)count);
    bool emulated = pool->old->emulated || pool->fresh->emulated;
    const char *remark = "SLOWER";
    verdict result = UNJUDGED;
    bool gross = fmin(time, share) > fmax(outcome->limit, fmax(noise, log(gross_slowdown)));
    if (emulated || (count < FEWEST_CASES && !gross))
        remark = emulated ? "not judged: emulated" : "not judged: too few cases";
    else
        result = decide(outcome->limit, time, noise, share, &remark);

    short_text name = row_spec_name(pool->old);
    outcome->verdicts[result]++;
    outcome->too_noisy += result == PASSED && noise > outcome->limit;
    if (result == SLOWER)
        text_list_add(&outcome->slower,
                      text_format("%s on %s", name.text, pool->old->variant).text);
    TABLE_ROW(grid, ROW_BODY, name.text, pool->old->variant, remark, text_count(count, NULL).text);
    if (!emulated)
        TABLE_ADD(grid, text_format("%+.1f%%", 100 * expm1(time)).text,
                  text_format("%.1f%%", 100 * expm1(noise)).text,
                  text_format("%+.1f%%", 100 * (exp(-share) - 1)).text);
}

static void judge_pools(document *doc, judgement *outcome, const catalog *fresh, const pair *pairs,
                        size_t count) {
    outcome->scatter = overall_scatter(pairs, count);
    table grid = {.text_columns = 3};
    TABLE_ROW(&grid, ROW_HEAD, "rule", "variant", "verdict", "cases", "time", "noise",
              "share of ceiling");
    for (size_t first = 0, size = 0; first < count; first += size) {
        const machine *on = machine_of(fresh, pairs[first].fresh);
        size = pool_size(pairs + first, pairs + count);
        if (fresh->machine_count > 1 &&
            (first == 0 || pairs[first - 1].fresh->machine_index != on->index))
            TABLE_ROW(&grid, ROW_TITLE, on->label.text);
        judge_pool(&grid, outcome, pairs + first, size);
    }
    document_table(doc, &grid);
}

static size_t list_changed_checksums(document *doc, const pair *pairs, size_t count) {
    size_t changed = 0;
    table grid = {.text_columns = 4};
    TABLE_ROW(&grid, ROW_TITLE, "Changed checksums");
    for (const pair *both = pairs; both < pairs + count; both++)
        if (both->checksum_changed && changed++ < CHANGES_SHOWN)
            TABLE_ROW(&grid, ROW_BODY, row_job_name(both->old).text, both->old->variant,
                      text_count(both->old->threads, "thread").text,
                      text_format("was %s", both->old->checksum).text);
    document_table(doc, &grid);
    return changed;
}

static size_t count_cases(const catalog *all) {
    size_t count = 0;
    FOR_EACH_PART(one, all->rows, BY_CASE) count++;
    return count;
}

static void write_scope(document *doc, const catalog *baseline, const catalog *fresh,
                        size_t matched, double max_percent) {
    document_write(doc, BLOCK_HEADING, "Regression gate");
    document_write(doc, BLOCK_PARAGRAPH,
                   "%s in common; %zu only in the baseline, %zu only in the new run. A rule and "
                   "variant is slower when, over its cases, both its time and its share of the "
                   "ceiling are worse by more than %g%%, and the time by more than its noise.",
                   text_count(matched, "case").text, count_cases(baseline) - matched,
                   count_cases(fresh) - matched, max_percent);
    const char *old_cpu = baseline->machines->row->cpu, *cpu = fresh->machines->row->cpu;
    if (baseline->machine_count + fresh->machine_count == 2 && strcmp(old_cpu, cpu) != 0)
        document_write(doc, BLOCK_PARAGRAPH,
                       "The CPUs differ (%s, then %s), so a change need not come from the code.",
                       old_cpu, cpu);
}

int gate_judge(document *doc, const catalog *baseline, const catalog *fresh, double max_percent) {
    pair *pairs = cli_allocate(span_count(fresh->rows), sizeof *pairs);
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
                       text_count(outcome.too_noisy, "line").text);
    if (verdicts[SLOWER])
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: slower: %s.", outcome.slower.text);
    if (changed)
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: the checksum changed in %s.",
                       text_count(changed, "case").text);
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
