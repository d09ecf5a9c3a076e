/* Where measuring ends: the samples of all ranks become result rows. */
#ifndef ROWS_H
#define ROWS_H

#include <time.h>

#include "cases/sweep.h"
#include "results/row.h"

/* A row for each case that has times, but for the ceilings. All ranks call this together. */
result_set rows_collect(const sweep *all, const options *asked, const machine *host, time_t start);

#endif
