/* From rows to the figures that people see. The benchmark's table, the report and the gate all take
 * theirs from here, so they can't disagree. */
#ifndef FIGURES_H
#define FIGURES_H

#include "span.h"
#include "statistics.h"

/* Whether the interval reaches over NOISY_PERCENT from the median, or other programs took a CPU in
 * over a third of the repetitions. */
enum { NOISY_PERCENT = 10 };
bool figures_is_noisy(const result_row *row);

/* The mean time of some rows, and the ends of their intervals. Start from all zeros. */
typedef struct {
    mean ns, low, high;
    size_t noisy_rows;
} timing;

void timing_add(timing *time, const result_row *row); /* NULL adds nothing */
timing timing_of(const result_row *row);

/* The nanoseconds a parameter, after "≈" if most of the rows are noisy. */
short_text timing_text(timing time);

/* What bounds a row, and its speed as a share of that. Format 1 knows only the memory limit. */
typedef struct {
    const char *name;
    double fraction;
} bound;

bound figures_bound(const result_row *row);

/* How many times as long `other` takes as `base`, where they come from separate runs. */
estimate timing_ratio(timing other, timing base);

/* Two runs of one build differ by TIE_PERCENT, however tight the intervals within each. A ratio is
 * a tie within that, or if its interval holds 1. */
enum { TIE_PERCENT = 5 };
bool ratio_is_tie(estimate ratio);

/* "2.41×", or "tie (1.02×)". */
short_text ratio_text(estimate ratio);

/* Two rows of one run. */
typedef struct {
    const result_row *ours, *theirs; /* NULL if no run has both */
    bool through_f32;                /* a peer declined compact formats, so its f32 row stands in */
    estimate speedup;                /* their time over ours; NaN without the rows */
} pairing;

/* The case of `ours` against the same on another variant or peer, or on another number of threads.
 * Both come from the newest run that has the two. `ours` may be NULL. */
pairing figures_over_variant(row_span rows, const result_row *ours, const char *variant);
pairing figures_over_threads(row_span rows, const result_row *ours, uint64_t threads);

/* The variant that stands for a machine's rows, or "". It is one for all cases: the fastest of each
 * would favour luck. */
const char *figures_best_variant(row_span rows);

/* Whether `a` has the best variant and `b` hasn't; if both or neither, whether it is faster. */
bool figures_is_better(const result_row *a, const result_row *b, const char *best_variant);

/* Of one machine's rows for a job, the best of gradstep's own with these threads and ranks; or
 * NULL.
 */
const result_row *figures_best_row(row_span job, const char *best_variant, uint64_t threads,
                                   uint64_t ranks);

#endif
