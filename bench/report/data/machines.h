/* Tells the machines among the rows apart. */
#ifndef MACHINES_H
#define MACHINES_H

#include "results/figures.h"

enum { MAX_MACHINES = 1000, MAX_PEERS = 16 };

typedef struct {
    const result_row *row; /* its row with the fewest threads, whose caches are one core's */
    size_t index;          /* in the order of the files */
    short_text label;      /* unique */

    /* The catalog fills in the rest. */
    row_span rows;
    const char *best_variant;
    uint64_t all_threads; /* the most that it ran in one process, within its cores */
    const char *peers[MAX_PEERS];
    size_t peer_count;
} machine;

/* Sets each row's machine_index. The machines point into the rows; the caller frees the array.
 * Exits past MAX_MACHINES. */
machine *machines_identify(result_row *rows, size_t row_count, size_t *count);

bool machines_same_hardware(const machine *a, const machine *b);

#endif
