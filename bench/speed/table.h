/* The results for a person: a line a heat, a column a contender. */
#ifndef TABLE_H
#define TABLE_H

#include "plan.h"

/* All ranks call this together; `out` is NULL on those that only help. */
void table_print(FILE *out, const plan *sweep, const machine *host);

#endif
