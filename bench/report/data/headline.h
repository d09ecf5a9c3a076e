/* The two cases that stand for a machine: a large step in DRAM, and a small one in cache. */
#ifndef HEADLINE_H
#define HEADLINE_H

#include "data/catalog.h"

/* On all threads in DRAM, and on one thread in L1 or L2. */
typedef enum { IN_DRAM, IN_CACHE, REGIMES } regime;

/* The machine's row for the spec of `like`: in DRAM its largest, and in cache the nearest to 16K
 * parameters. The job of `preferred` comes first, if that is not NULL. NULL if it has none there.
 */
const result_row *headline_row(const machine *on, const result_row *like, regime where,
                               const result_row *preferred);

/* A row of the main spec's job that the most machines ran there; NULL if no two did. */
const result_row *headline_shared_job(const catalog *all, regime where);

#endif
