/* Rows in one order, so that all those of a spec, a job or a case stand together.
 *
 *   spec    a rule with its options, on warm or cold caches
 *   job     a spec on one workload: sizes, then models, each smallest first
 *   setup   a job on one machine, with one number of ranks and threads and one way to pin them
 *   case    a setup on one variant or plugin. Its rows come from separate runs, the newest first */
#ifndef SPAN_H
#define SPAN_H

#include "row.h"

/* Each key includes those before it. */
typedef enum { BY_SPEC, BY_JOB, BY_MACHINE, BY_SETUP, BY_CASE, BY_RUN } row_key;

typedef struct {
    const result_row *begin, *end;
} row_span;

static inline int compare_counts(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

int row_compare(const result_row *a, const result_row *b, row_key key);

/* Below 0 if the run of `a` is the newer one; 0 if it is the same. For rows of one machine. */
int row_compare_runs(const result_row *a, const result_row *b);

/* A sorted copy of the rows, for span_free. */
row_span span_sorted(const result_row *rows, size_t count);
void span_free(row_span rows);

/* The rows that equal `like` under the key; none for NULL. */
row_span span_like(row_span rows, const result_row *like, row_key key);

/* The first of those, or NULL. */
const result_row *span_find(row_span rows, const result_row *like, row_key key);

/* The newest row with the setup of `like`, which may be NULL, on this variant; or NULL. */
const result_row *span_variant(row_span rows, const result_row *like, const char *variant);

/* The rows from `begin` on that equal it under the key. */
row_span span_part(const result_row *begin, const result_row *end, row_key key);

static inline size_t span_count(row_span rows) { return (size_t)(rows.end - rows.begin); }

#define FOR_EACH_ROW(row, rows)                                                                    \
    for (const result_row *(row) = (rows).begin; (row) < (rows).end; (row)++)

#define FOR_EACH_PART(part, rows, key)                                                             \
    for (row_span part = span_part((rows).begin, (rows).end, key); (part).begin < (part).end;      \
         (part) = span_part((part).end, (rows).end, key))

#endif
