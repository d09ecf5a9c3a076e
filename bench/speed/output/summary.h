/* A run for a person: a line for each contest, and a column for each contender. */
#ifndef SUMMARY_H
#define SUMMARY_H

#include "cases/sweep.h"
#include "results/row.h"

/* Every figure comes from the rows. The sweep only names the cases that have none. */
void summary_print(FILE *out, const result_set *rows, const sweep *all);

#endif
