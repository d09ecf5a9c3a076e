/* Copies a CSV table to standard output, a row at a time, with the averages of one column added. */
#ifndef TABLE_H
#define TABLE_H

#include "csv_reader.h"
#include "trace.h"

/* `picture` may be NULL. Returns the exit status, having said what went wrong with the input. */
int table_smooth(FILE *in, const char *name, csv_key column, curve_set *set, trace *picture);

#endif
