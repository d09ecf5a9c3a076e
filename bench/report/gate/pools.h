/* One case is too noisy to show a small slowdown, and all cases together hide a narrow one. So each
 * case is judged in several pools: with all of its variant, of its spec, of its model, and so on.
 */
#ifndef POOLS_H
#define POOLS_H

#include "gate/changes.h"

typedef enum { POOL_PASSED, POOL_NOT_JUDGED, POOL_SLOWER } pool_verdict;

/* Logarithms of the slowdown that fails, and of the one that a pass rules out. */
typedef struct {
    double limit, visible;
} slowdown_bounds;

/* The figures are logarithms, from its usable cases. They are not finite if it has too few. */
typedef struct {
    const result_row *row; /* one of its baseline's */
    unsigned shared;       /* what its cases have in common */
    pool_verdict verdict;
    size_t cases, usable, lost_threads;
    double time, share; /* medians */
    double least, most; /* what the code may have lost */
    ptrdiff_t fit;      /* its cases that got worse, less the others */
} pool;

enum { MOST_POOLS_NAMED = 10 };

/* Names a few pools that account for the gravest verdict, and returns how many: 0 if all passed.
 * Overwrites the changes. */
size_t pools_judge(change *changes, size_t count, slowdown_bounds bounds,
                   pool named[MOST_POOLS_NAMED]);

/* These changes as one pool, whose cases have `shared` in common: 0 for nothing. */
pool pool_of(const change *changes, size_t count, unsigned shared, slowdown_bounds bounds);

short_text pool_name(const pool *named);

#endif
