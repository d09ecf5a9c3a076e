/* What a run gives: a table for a person, and files. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "cases/sweep.h"
#include "output_file.h"
#include "results/row.h"

/* summary.c: a line for each contest, and a column for each contender. Every figure comes from the
 * rows. The sweep only names the cases that have none. */
void summary_print(FILE *out, const result_set *rows, const sweep *all);

/* files.c: the CSV, and Google Benchmark's JSON if that was asked for. Start from all zeros. */
typedef struct {
    output_file csv, json;
} run_files;

/* False, with a message, if a file can't be written. */
bool files_open(run_files *files, const options *asked);

/* Where the text for people goes: standard output, unless data is going there. */
FILE *files_console(const run_files *files, const options *asked);

/* Writes and closes the files. With no rows at all, it leaves them as they were. */
bool files_save(run_files *files, const result_set *rows, const sweep *all, const options *asked);

#endif
