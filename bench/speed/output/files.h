/* The files that a run leaves: its CSV, and Google Benchmark's JSON if that was asked for. */
#ifndef FILES_H
#define FILES_H

#include "cases/sweep.h"
#include "output_file.h"
#include "results/row.h"

/* Start from all zeros. */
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
