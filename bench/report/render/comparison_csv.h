/* The comparison of machines as a table, for people's own plots. */
#ifndef COMPARISON_CSV_H
#define COMPARISON_CSV_H

#include "data/catalog.h"

/* A line for each job, machine and choice of threads. A failed write shows in the stream's error
 * flag. */
void comparison_csv_write(FILE *out, const catalog *all);

#endif
