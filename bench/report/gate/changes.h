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

/* A case that other programs mostly interrupted says nothing, and nor does one that gained threads.
 * One that lost threads may owe that to the code or to a busy machine. */
typedef enum { CHANGE_USABLE, CHANGE_SPOILED, CHANGE_LOST_THREADS } change_kind;

/* Two measures of the slowdown, as logarithms that are above 0 where the case got worse. They
 * differ by as much as the ceiling's own time moved, so the code's part lies between them. */
typedef struct {
    const result_row *old, *fresh; /* the best run of each side */
    double time;                   /* of its fastest repetitions */
    double share;                  /* of the ceiling's speed */
    double old_noise, fresh_noise; /* by how much each side's time may be too long */
    change_kind kind;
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
    const machine *passed_over; /* a new one that could as well have been the baseline's match */
} comparison;

comparison changes_find(const catalog *baseline, const catalog *fresh, narrowing wanted);

/* SPEC/VARIANT/WORKLOAD/threads:N, as gradstep-bench --list has it. */
short_text changes_case_name(const result_row *row);

#endif
