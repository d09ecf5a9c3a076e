#include "levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "span.h"
#include "statistics.h"

/* Within a level, the rules' different mixes of reads and writes move the speed by less than this.
 */
static const double same_speed = 1.15;

/* With nothing larger to confirm it, a working set counts as DRAM from both of these up. */
static const double caches_to_be_sure = 4, bytes_to_be_sure = 64 << 20;

/* Without the column, at least half of the bytes that a step moves. */
static double working_set(const result_row *row) {
    return row->working_set_bytes ? (double)row->working_set_bytes
                                  : row->bytes_per_param * (double)row->params / 2;
}

static double cache_bytes(const result_row *row, memory_level level) {
    return (double)(level == LEVEL_L1   ? row->l1_bytes
                    : level == LEVEL_L2 ? row->l2_bytes
                                        : row->l3_bytes);
}

/* Rows are alike if the same threads of the same run made them. */
static int compare_threads(const void *left, const void *right) {
    const result_row *a = *(result_row *const *)left, *b = *(result_row *const *)right;
    int order = compare_counts(a->machine_index, b->machine_index);
    if (!order) order = compare_counts(a->ranks, b->ranks);
    if (!order) order = compare_counts(a->threads_used, b->threads_used);
    if (!order) order = row_compare_runs(a, b);
    return order ? order : strcmp(a->pin, b->pin);
}

/* The median among the rows of a level with a working set above `least_bytes`; NaN if none. */
static double typical_speed(result_row **rows, size_t count, memory_level level,
                            double least_bytes) {
    double *speeds = cli_allocate(count, sizeof *speeds);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i]->level == level && working_set(rows[i]) > least_bytes &&
            row_traffic_speed(rows[i]) > 0)
            speeds[found++] = row_traffic_speed(rows[i]);
    double median = statistics_median(speeds, found).value;
    free(speeds);
    return median;
}

static void confirm_alike_rows(result_row **rows, size_t count) {
    double largest = 0, speeds[LEVELS];
    for (size_t i = 0; i < count; i++) largest = fmax(largest, working_set(rows[i]));
    double last_cache = fmax(cache_bytes(*rows, LEVEL_L2), cache_bytes(*rows, LEVEL_L3));
    bool reaches_dram = largest >= fmax(caches_to_be_sure * last_cache, bytes_to_be_sure);
    for (memory_level level = 0; level < LEVEL_DRAM; level++)
        speeds[level] = typical_speed(rows, count, level, 0);
    /* The very largest rows are few and may have been lucky; the next ones may still be in a cache.
     */
    speeds[LEVEL_DRAM] = fmin(typical_speed(rows, count, LEVEL_DRAM, largest / 2),
                              typical_speed(rows, count, LEVEL_DRAM, largest / 8));

    for (size_t i = 0; i < count; i++) {
        result_row *row = rows[i];
        double speed = row_traffic_speed(row), bytes = working_set(row);
        bool is_between = false;
        if (row->level == LEVEL_DRAM) {
            is_between =
                !reaches_dram || (bytes <= largest / 2 && speed > same_speed * speeds[LEVEL_DRAM]);
        } else {
            /* A small row is slow for its fixed costs, not for its cache. */
            bool overflows =
                bytes > cache_bytes(row, row->level) / 4 && same_speed * speed < speeds[row->level];
            bool has_no_cache =
                row->level == LEVEL_L3 && reaches_dram && speed < same_speed * speeds[LEVEL_DRAM];
            is_between = overflows || has_no_cache;
        }
        if (is_between) row->level = LEVEL_BETWEEN;
    }
}

void levels_confirm(result_row *rows, size_t count, bool only_format_1) {
    result_row **judged = cli_allocate(count, sizeof(result_row *));
    size_t total = 0;
    for (result_row *row = rows; row < rows + count; row++)
        if (!row->cold && !row->emulated && row->level != LEVEL_BETWEEN &&
            (!only_format_1 || row->format == 1))
            judged[total++] = row;
    qsort(judged, total, sizeof(result_row *), compare_threads);
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (end < total && compare_threads(&judged[first], &judged[end]) == 0) end++;
        confirm_alike_rows(judged + first, end - first);
    }
    free(judged);
}

bool levels_has_flattened(const result_set *run, const result_row *row) {
    bool has_neighbour = false;
    for (const result_row *other = run->rows; other < run->rows + run->count; other++)
        has_neighbour |= other->level == LEVEL_DRAM && other->threads_used == row->threads_used &&
                         fabs(log2(working_set(other) / working_set(row))) >= 1;
    return row->level == LEVEL_DRAM && has_neighbour;
}
