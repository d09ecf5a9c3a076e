/* Turns the options into heats, and fills in the default sweep for what they leave open. */
#ifndef PLAN_H
#define PLAN_H

#include "heat.h"

typedef struct {
    heat *heats; /* those that invite comparison stand together */
    size_t heat_count;
    workload *defaults; /* that the options didn't name */
    size_t default_count;
    bool is_default_sweep;
} plan;

/* All ranks call this together, and get the same heats. False, with a message, if what was asked
 * for can't run. Free the plan either way. */
bool plan_make(plan *sweep, const options *asked, const machine *host);
void plan_free(plan *sweep);

/* The cases' names, one a line. */
void plan_list(const plan *sweep, FILE *out);

#endif
