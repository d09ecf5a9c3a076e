#include "span.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static int compare_names(const char *a, const char *b) { return a == b ? 0 : strcasecmp(a, b); }

int row_compare_runs(const result_row *a, const result_row *b) {
    int order = compare_names(b->date, a->date);
    if (!order) order = compare_names(b->run, a->run);
    /* Without either column, each table is a run. */
    return order || *a->date || *a->run ? order : compare_counts(b->table_index, a->table_index);
}

int row_compare(const result_row *a, const result_row *b, row_key key) {
    int order = compare_names(a->rule, b->rule);
    if (!order) order = compare_names(a->options, b->options);
    if (!order) order = a->cold - b->cold;
    if (order || key == BY_SPEC) return order;

    order = row_is_flat(b) - row_is_flat(a);
    if (!order) order = compare_counts(a->params, b->params);
    if (!order) order = compare_names(a->workload, b->workload);
    if (order || key == BY_JOB) return order;

    order = compare_counts(a->machine_index, b->machine_index);
    if (order || key == BY_MACHINE) return order;

    order = compare_counts(a->ranks, b->ranks);
    if (!order) order = compare_counts(a->threads, b->threads);
    if (!order) order = compare_names(a->pin, b->pin);
    if (order || key == BY_SETUP) return order;

    order = compare_names(a->variant, b->variant);
    return order || key == BY_CASE ? order : row_compare_runs(a, b);
}

static int compare_whole_rows(const void *left, const void *right) {
    const result_row *a = left, *b = right;
    int order = row_compare(a, b, BY_RUN);
    return order ? order : compare_counts(b->row_index, a->row_index);
}

row_span span_sorted(const result_row *rows, size_t count) {
    result_row *copy = cli_allocate(count, sizeof *copy);
    if (count) memcpy(copy, rows, count * sizeof *copy);
    qsort(copy, count, sizeof *copy, compare_whole_rows);
    return (row_span){copy, copy + count};
}

void span_free(row_span rows) { free((void *)rows.begin); }

/* The first row whose comparison with `like` gives at least `least`. */
static const result_row *search(row_span rows, const result_row *like, row_key key, int least) {
    while (rows.begin < rows.end) {
        const result_row *middle = rows.begin + span_count(rows) / 2;
        if (row_compare(middle, like, key) < least)
            rows.begin = middle + 1;
        else
            rows.end = middle;
    }
    return rows.begin;
}

row_span span_like(row_span rows, const result_row *like, row_key key) {
    if (!like) return (row_span){rows.end, rows.end};
    return (row_span){search(rows, like, key, 0), search(rows, like, key, 1)};
}

const result_row *span_find(row_span rows, const result_row *like, row_key key) {
    row_span found = span_like(rows, like, key);
    return span_count(found) ? found.begin : NULL;
}

const result_row *span_variant(row_span rows, const result_row *like, const char *variant) {
    row_span setup = span_like(rows, like, BY_SETUP);
    FOR_EACH_ROW(row, setup)
        if (compare_names(row->variant, variant) == 0) return row;
    return NULL;
}

row_span span_part(const result_row *begin, const result_row *end, row_key key) {
    const result_row *last = begin;
    while (last < end && (last == begin || row_compare(begin, last, key) == 0)) last++;
    return (row_span){begin, last};
}
