#include "gate/pools.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "cli.h"

/* By where its data lies, one case can take 1.5 times as long for a whole run, and rarely 3.5
 * times. Where its code lies can add to every step. Some of a thousand narrow pools will be hit. */
static const double common_luck = 0.4, rare_luck = 1.25, code_luck_seconds = 50e-9;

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

/* A pass vouches for the others: each variant, thread count, level, model, spec and kernel. */
static bool is_narrow(const result_row *row, unsigned shared) {
    if (shared == WORKLOAD) return row_is_flat(row);
    return shared & (shared - 1) && shared != (SPEC | VARIANT);
}

/* Steps that stayed on one thread are pooled apart, since they say nothing of a team. */
static int compare_pools(const result_row *a, const result_row *b, unsigned by) {
    int order = compare_counts(a->machine_index, b->machine_index);
    if (!order && by & SPEC) order = row_compare(a, b, BY_SPEC);
    if (!order && by & VARIANT) order = strcasecmp(a->variant, b->variant);
    if (!order && by & LEVEL) order = compare_counts(a->level, b->level);
    if (!order && by & THREADS) order = compare_counts(a->threads, b->threads);
    if (!order && by & THREADS) order = compare_counts(a->threads_used > 1, b->threads_used > 1);
    if (!order && by & THREADS) order = compare_counts(a->ranks, b->ranks);
    if (!order && by & WORKLOAD) order = compare_counts(a->params, b->params);
    return !order && by & WORKLOAD ? strcasecmp(a->workload, b->workload) : order;
}

static unsigned sorted_by; /* qsort passes no context */

static int compare_changes(const void *a, const void *b) {
    return compare_pools(((const change *)a)->old, ((const change *)b)->old, sorted_by);
}

short_text pool_name(const pool *named) {
    const result_row *row = named->row;
    unsigned by = named->shared;
    short_text name = by & SPEC ? row_spec_name(row) : text_format("every rule");
    if (by & WORKLOAD) name = text_format("%s for %s", name.text, row_workload_name(row).text);
    if (by & VARIANT) name = text_format("%s on %s", name.text, row->variant);
    if (by & LEVEL)
        name = row->level == LEVEL_BETWEEN
                   ? text_format("%s between two levels", name.text)
                   : text_format("%s in %s", name.text, level_names[row->level]);
    if (by & THREADS)
        name = text_format("%s with %s%s", name.text,
                           row->threads > 1 && row->threads_used == 1 ? "1 of " : "",
                           text_count(row->threads, "thread").text);
    if (by & THREADS && row->ranks > 1)
        name = text_format("%s on %s", name.text, text_count(row->ranks, "rank").text);
    return name;
}

/* The value that `rank` others are below; infinite if there are too few. */
static double ranked(double *values, size_t count, size_t rank) {
    statistics_median(values, count);
    return rank < count ? values[rank] : INFINITY;
}

pool pool_of(const change *changes, size_t count, unsigned shared, slowdown_bounds bounds) {
    pool all = {.row = changes->old, .shared = shared, .cases = count, .least = -INFINITY};
    for (const change *one = changes; one < changes + count; one++) {
        all.usable += one->kind == CHANGE_USABLE;
        all.lost_threads += one->kind == CHANGE_LOST_THREADS;
        if (one->kind == CHANGE_USABLE)
            all.fit += fmin(one->time, one->share) > bounds.limit ? 1 : -1;
    }
    double *times = cli_allocate(4 * count, sizeof *times), *shares = times + count,
           *lows = shares + count, *highs = lows + count, usable = (double)all.usable;
    bool narrow = is_narrow(all.row, shared);
    size_t found = 0;
    for (const change *one = changes; one < changes + count; one++) {
        if (one->kind != CHANGE_USABLE) continue;
        double luck = narrow ? log1p(code_luck_seconds / row_step_seconds(one->old)) : 0;
        times[found] = one->time;
        shares[found] = one->share;
        lows[found] = fmin(one->time, one->share) - one->fresh_noise / sqrt(usable) - luck;
        highs[found++] = fmax(one->time, one->share) + one->old_noise / sqrt(usable);
    }
    all.time = statistics_median(times, found).value;
    all.share = statistics_median(shares, found).value;
    /* Half of the cases decide, so that of two the steadier can. A narrow pool takes more. */
    if (found) all.least = ranked(lows, found, (found - narrow) / 2);
    all.most = ranked(highs, found, (found + all.lost_threads - 1) / 2);
    free(times);

    if (narrow ? all.least > bounds.limit + common_luck / usable : all.most > bounds.visible)
        all.verdict = POOL_NOT_JUDGED;
    if (all.least > bounds.limit + (narrow ? rare_luck / usable : 0)) all.verdict = POOL_SLOWER;
    return all;
}

static pool gravest_pool(change *changes, size_t count, slowdown_bounds bounds) {
    pool gravest = {.verdict = POOL_PASSED};
    for (size_t pooling = 0; pooling < sizeof poolings / sizeof *poolings; pooling++) {
        sorted_by = poolings[pooling];
        qsort(changes, count, sizeof *changes, compare_changes);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && compare_changes(&changes[first], &changes[end]) == 0) end++;
            pool next = pool_of(changes + first, end - first, sorted_by, bounds);
            if (next.verdict > gravest.verdict ||
                (next.verdict == POOL_SLOWER && next.fit > gravest.fit))
                gravest = next;
        }
    }
    return gravest;
}

size_t pools_judge(change *changes, size_t count, slowdown_bounds bounds,
                   pool named[MOST_POOLS_NAMED]) {
    size_t found = 0;
    for (; found < MOST_POOLS_NAMED; found++) {
        pool next = named[found] = gravest_pool(changes, count, bounds);
        if (next.verdict == POOL_PASSED || next.verdict != named[0].verdict) break;
        /* Its cases are accounted for. */
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            if (compare_pools(changes[i].old, next.row, next.shared) != 0)
                changes[left++] = changes[i];
        count = left;
    }
    return found;
}
