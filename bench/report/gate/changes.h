/* How each case of a baseline changed in a new run. */
#ifndef CHANGES_H
#define CHANGES_H

#include <regex.h>

#include "data/catalog.h"

/* What the user narrowed the comparison to. */
typedef struct {
    const regex_t *names; /* NULL: any name */
    bool only_common;
} narrowing;

/* The figures are logarithms of ratios, and above 0 where the case got worse. */
typedef struct {
    const result_row *old, *fresh;
    double time;  /* of its fastest repetitions, which other programs hardly move */
    double share; /* of the ceiling's speed, which a slower machine hardly moves */
    double loss;  /* what it is judged by: the smaller of the two, or the share alone */
    double noise; /* of the loss, from what a slower kernel leaves as it was */
    bool is_by_share;
} change;

enum { EXAMPLES_SHOWN = 10 };
typedef struct {
    size_t count;
    const result_row *first[EXAMPLES_SHOWN];
} examples;

typedef struct {
    change *changes; /* of the cases whose times can be compared; the caller frees this */
    size_t count;
    size_t common, other_arithmetic, emulated; /* of all cases on both sides */
    examples missing, changed_checksums;       /* the baseline's rows */
    short_text other_hardware;                 /* how the first such pair of machines differs */
} comparison;

comparison changes_find(const catalog *baseline, const catalog *fresh, narrowing wanted);

/* SPEC/VARIANT/WORKLOAD/threads:N, as gradstep-bench --list has it. */
short_text changes_case_name(const result_row *row);

#endif
