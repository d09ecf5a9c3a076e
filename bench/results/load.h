/* Reads results files into rows. It prints nothing. */
#ifndef LOAD_H
#define LOAD_H

#include "csv_reader.h"
#include "row.h"

/* Appends the stream's rows, in which no text has a control character. On a failure, `error` gets
 * file, line and cause. Text is checked against the encoding of LC_CTYPE. */
bool results_load(FILE *in, const char *name, result_set *set, char error[CSV_MESSAGE_BYTES]);

#endif
