/* Tells the machines among the rows apart. Runs are from one machine if their hardware agrees.
 * Clouds give one name to many CPUs, so a label can part runs, but never join them. */
#ifndef MACHINES_H
#define MACHINES_H

#include "results/figures.h"

enum { MAX_MACHINES = 1000, MAX_PEERS = 16 };

/* What a run shows of its hardware. The likeliest to tell people something come first. */
typedef enum {
    FEATURE_MICROARCHITECTURE,
    FEATURE_CPU,
    FEATURE_ARCH,
    FEATURE_CORES,
    FEATURE_VARIANT, /* in format 1, which names no microarchitecture */
    FEATURE_L3,
    FEATURE_L2,
    FEATURE_L1,
    FEATURE_NUMBERS, /* family, model and stepping, or implementer and part */
    FEATURES
} hardware_feature;

/* Each as people read it; "" where the run doesn't show it. */
typedef struct {
    char features[FEATURES][160];
} hardware;

/* The first feature from `from` on that both show, and in which they differ; or FEATURES. */
hardware_feature hardware_difference(const hardware *a, const hardware *b, hardware_feature from);

/* On all threads in DRAM, and on one thread in L1 or L2. */
typedef enum { IN_DRAM, IN_CACHE, REGIMES } regime;

typedef struct {
    const result_row *row; /* its row with the fewest threads, whose caches are one core's */
    size_t index;          /* in the order of the files */
    short_text label;      /* unique */
    hardware made_of;

    /* The catalog fills in the rest. */
    row_span rows;
    const char *best_variant;
    uint64_t all_threads; /* the most that it ran in one process, within its cores */
    const char *peers[MAX_PEERS + 1];
    size_t peer_count;
    const result_row *headline[REGIMES]; /* what it is ranked by: the shared job if it ran that */
} machine;

/* Reorders the rows, and sets their machine_index. The machines point into the rows; the caller
 * frees the array. Exits past MAX_MACHINES. */
machine *machines_identify(result_row *rows, size_t row_count, size_t *count);

#endif
