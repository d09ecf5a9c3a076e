/* One case is too noisy to show a small slowdown, and all cases together hide a narrow one. So each
 * case is judged in several pools: with all of its variant, of its spec, of its model, and so on.
 */
#ifndef POOLS_H
#define POOLS_H

#include "gate/changes.h"

typedef enum {
    POOL_SAME,
    POOL_IN_NOISE,       /* worse than the limit, but by less than its noise */
    POOL_MACHINE_SLOWER, /* so much that the ceiling can't be trusted to allow for it */
    POOL_SLOWER,
    POOL_VERDICTS
} pool_verdict;

/* The figures are medians, in logarithms. */
typedef struct {
    short_text name;
    const result_row *row; /* one of its baseline's */
    pool_verdict verdict;
    size_t cases;
    double time, share, loss, noise;
} pool;

enum { MOST_POOLS_NAMED = 20 };

/* A few pools that account for what is not POOL_SAME, the gravest first; the caller frees them.
 * `limit` is the logarithm of the slowdown that may pass. Reorders the changes. */
pool *pools_judge(change *changes, size_t change_count, double limit, size_t *count);

/* These changes as one pool, without a name or a verdict. */
pool pools_figures(const change *changes, size_t count);

#endif
