/* The files that a run leaves: its CSV, and Google Benchmark's JSON if that was asked for. Only the
 * first rank writes, but all ranks make these calls together. */
#ifndef RECORD_H
#define RECORD_H

#include <limits.h>

#include "output_file.h"
#include "plan.h"

typedef struct {
    output_file csv, json;
    char date[32];
    char new_path[PATH_MAX]; /* of the CSV, when --out doesn't name it */
} record;

/* False, with a message, if a file can't be written. */
bool record_open(record *files, const options *asked, const machine *host);

/* Where the text for people goes: standard output, unless data is going there. */
FILE *record_console(const record *files, const options *asked);

/* Writes and closes the files. With no rows at all, it leaves them as they were. */
bool record_save(record *files, const plan *sweep, const options *asked, const machine *host);

#endif
