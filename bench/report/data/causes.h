/* Why one machine is faster than another: the ratio, split into factors that multiply out. */
#ifndef CAUSES_H
#define CAUSES_H

#include "data/catalog.h"

/* On one thread in cache. A factor that the files don't show is NaN, and stays inside `work`. */
typedef struct {
    double clock, work, width;
    const char
        *equal_variant; /* the widest that both ran, on which `work` compares them; or NULL */
} cache_causes;

cache_causes causes_in_cache(const catalog *all, const result_row *a, const result_row *b);

/* On all threads in DRAM: the speed of just moving the bytes, and how much of it the step uses. */
typedef struct {
    double bandwidth, use;
} memory_causes;

memory_causes causes_in_memory(const result_row *a, const result_row *b);

/* From the row's own run: the bandwidth that one thread draws, and the fewest threads measured that
 * draw ENOUGH_PERCENT of the most. NaN and 0 if the run had no row on one thread. */
enum { ENOUGH_PERCENT = 95 };
typedef struct {
    double one_thread_gb_per_s;
    uint64_t threads;
} memory_filling;

memory_filling causes_filling(const machine *on, const result_row *row);

#endif
