/* What bounds a case: the slowest of the things that its step has to do. */
#ifndef LIMITS_H
#define LIMITS_H

#include "cases/contest.h"
#include "results/row.h"

/* Sets the row's clock, cycles and limit. Its times and ceiling_fraction must be there. */
void limits_add(result_row *row, const contest *in, const bench_case *one);

#endif
