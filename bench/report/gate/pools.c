#include "gate/pools.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

/* A comparison has a thousand pools, and none of them may fail by chance. */
static const double standard_errors = 4;

/* One case can take 1.6 times as long for a whole run, by where its memory happens to lie. Among
 * the many narrow pools, some will hold such a case. */
static const double luck_of_one_case = 0.4;

/* Shared hosts take two thirds of a machine's bandwidth at times, but not more than this. */
static const double largest_drift = 4;

/* What the cases of a pool have in common. */
enum { SPEC = 1, VARIANT = 2, LEVEL = 4, THREADS = 8, WORKLOAD = 16 };
static const unsigned poolings[] = {0,
                                    VARIANT,
                                    THREADS,
                                    LEVEL,
                                    WORKLOAD,
                                    SPEC,
                                    SPEC | VARIANT,
                                    SPEC | LEVEL,
                                    SPEC | THREADS,
                                    SPEC | WORKLOAD,
                                    VARIANT | LEVEL,
                                    THREADS | LEVEL,
                                    SPEC | VARIANT | LEVEL,
                                    SPEC | VARIANT | THREADS,
                                    SPEC | VARIANT | THREADS | WORKLOAD};

static unsigned sorted_by; /* qsort passes no context */

static int compare_pools(const change *left, const change *right, unsigned by) {
    const result_row *a = left->old, *b = right->old;
    int order = compare_counts(a->machine_index, b->machine_index);
    if (!order && by & SPEC) order = row_compare(a, b, BY_SPEC);
    if (!order && by & VARIANT) order = strcasecmp(a->variant, b->variant);
    if (!order && by & LEVEL) order = compare_counts(a->level, b->level);
    if (!order && by & THREADS) order = compare_counts(a->threads, b->threads);
    if (!order && by & THREADS) order = compare_counts(a->ranks, b->ranks);
    if (!order && by & WORKLOAD) order = compare_counts(a->params, b->params);
    return !order && by & WORKLOAD ? strcasecmp(a->workload, b->workload) : order;
}

static int compare_changes(const void *a, const void *b) { return compare_pools(a, b, sorted_by); }

static short_text pool_name(const result_row *row, unsigned by) {
    short_text name = by & SPEC ? row_spec_name(row) : text_format("every rule");
    if (by & WORKLOAD) name = text_format("%s for %s", name.text, row_workload_name(row).text);
    if (by & VARIANT) name = text_format("%s on %s", name.text, row->variant);
    if (by & LEVEL)
        name = text_format("%s %s", name.text,
                           row->level == LEVEL_BETWEEN
                               ? "between two levels"
                               : text_format("in %s", level_names[row->level]).text);
    if (by & THREADS)
        name = text_format("%s with %s", name.text, text_count(row->threads, "thread").text);
    if (by & THREADS && row->ranks > 1)
        name = text_format("%s on %s", name.text, text_count(row->ranks, "rank").text);
    return name;
}

static double time_of(const change *one) { return one->time; }
static double share_of(const change *one) { return isfinite(one->share) ? one->share : 0; }
static double noise_of(const change *one) { return one->noise; }
static double loss_of(const change *one) { return one->loss; }

static double median_of(const change *changes, size_t count, double (*figure)(const change *)) {
    double *values = cli_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = figure(&changes[i]);
    double median = statistics_median(values, count).value;
    free(values);
    return median;
}

static pool figures_of(const change *changes, size_t count, unsigned by) {
    double luck = by & (by - 1) ? luck_of_one_case / (double)count : 0;
    return (pool){.cases = count,
                  .time = median_of(changes, count, time_of),
                  .share = median_of(changes, count, share_of),
                  .loss = median_of(changes, count, loss_of),
                  .noise = luck + standard_errors * median_of(changes, count, noise_of) /
                                      sqrt((double)count)};
}

pool pools_figures(const change *changes, size_t count) { return figures_of(changes, count, 0); }

static pool_verdict verdict_of(pool figures, double limit) {
    if (figures.loss > limit && figures.loss > figures.noise) return POOL_SLOWER;
    if (figures.cases > 1 && figures.time - figures.loss > log(largest_drift))
        return POOL_MACHINE_SLOWER;
    return figures.loss > limit && figures.cases > 1 ? POOL_IN_NOISE : POOL_SAME;
}

typedef struct {
    pool_verdict verdict;
    ptrdiff_t fit; /* its cases that got worse, less the others */
    size_t pooling;
    change worst;
} suspect;

static int compare_suspects(const void *left, const void *right) {
    const suspect *a = left, *b = right;
    if (a->verdict != b->verdict) return a->verdict > b->verdict ? -1 : 1;
    if (a->fit != b->fit) return a->fit > b->fit ? -1 : 1;
    return a->pooling != b->pooling ? compare_counts(a->pooling, b->pooling)
                                    : compare_pools(&a->worst, &b->worst, ~0U);
}

static suspect *find_suspects(change *changes, size_t total, double limit, size_t *count) {
    suspect *found = NULL;
    size_t capacity = 0;
    for (size_t pooling = 0; pooling < sizeof poolings / sizeof *poolings; pooling++) {
        sorted_by = poolings[pooling];
        qsort(changes, total, sizeof *changes, compare_changes);
        for (size_t first = 0, end = 0; first < total; first = end) {
            while (end < total && compare_changes(&changes[first], &changes[end]) == 0) end++;
            suspect next = {verdict_of(figures_of(changes + first, end - first, sorted_by), limit),
                            0, pooling, changes[first]};
            if (next.verdict == POOL_SAME) continue;
            double (*harm)(const change *) =
                next.verdict == POOL_MACHINE_SLOWER ? time_of : loss_of;
            for (const change *one = changes + first; one < changes + end; one++) {
                next.fit += harm(one) > limit ? 1 : -1;
                if (harm(one) > harm(&next.worst)) next.worst = *one;
            }
            found = cli_make_room(found, *count, &capacity, sizeof *found);
            found[(*count)++] = next;
        }
    }
    if (*count) qsort(found, *count, sizeof *found, compare_suspects);
    return found;
}

pool *pools_judge(change *changes, size_t change_count, double limit, size_t *count) {
    size_t suspect_count = 0;
    suspect *suspects = find_suspects(changes, change_count, limit, &suspect_count);
    pool *named = cli_allocate(MOST_POOLS_NAMED, sizeof *named);
    change *members = cli_allocate(change_count, sizeof *members);
    *count = 0;
    unsigned named_by[MOST_POOLS_NAMED];
    const change *named_first[MOST_POOLS_NAMED];
    for (size_t s = 0; s < suspect_count && *count < MOST_POOLS_NAMED; s++) {
        /* Skips one whose worst case lies in a pool that is named already. */
        size_t earlier = 0, size = 0;
        while (earlier < *count &&
               compare_pools(named_first[earlier], &suspects[s].worst, named_by[earlier]) != 0)
            earlier++;
        if (earlier < *count) continue;
        unsigned by = poolings[suspects[s].pooling];
        for (size_t i = 0; i < change_count; i++)
            if (compare_pools(&changes[i], &suspects[s].worst, by) == 0)
                members[size++] = changes[i];
        named[*count] = figures_of(members, size, by);
        named[*count].name = pool_name(suspects[s].worst.old, by);
        named[*count].verdict = suspects[s].verdict;
        named[*count].row = suspects[s].worst.old;
        named_by[*count] = by;
        named_first[(*count)++] = &suspects[s].worst;
    }
    free(members);
    free(suspects);
    return named;
}
