/* A line of a table: one size or model, or all sizes that fit in one cache level. */
#ifndef PLACE_H
#define PLACE_H

#include "study.h"
#include "timing.h"

typedef struct {
    const job *jobs;
    size_t count;
    const char *level; /* NULL for a single job */
} place;

place place_of_job(const job *work);
place place_of_level(const spec *rule, size_t level);
phrase place_name(place where);

/* The trial's best row, if it belongs to the place; else NULL. */
const result_row *place_row(place where, const trial *run, team threads);

/* Means over the machine's best rows there; time.ns.count is 0 if it has none. */
typedef struct {
    timing time;
    mean gb_per_s, ceiling_fraction, over_scalar;
} place_figures;

place_figures place_measure(place where, const machine *on, team threads);

double step_seconds(const result_row *row);

/* The row's speed-up over the scalar variant; NaN for that variant itself, or without its row. */
double speedup_over_scalar(const trial *run, const result_row *row);

#endif
