/* Writes RFC 4180 CSV a cell at a time. A failed write shows in the stream's error flag. */
#ifndef CSV_WRITER_H
#define CSV_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start from `csv_writer writer = {.out = stream}`. */
typedef struct {
    FILE *out;
    bool row_started;
} csv_writer;

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. NULL is empty. */
void csv_writer_text(csv_writer *writer, const char *text);

/* Undoes that: the text that csv_writer_text was given for this cell. */
const char *csv_unguarded(const char *cell);

void csv_writer_count(csv_writer *writer, uint64_t count);

/* With `digits` significant digits; a NaN is an empty cell. */
void csv_writer_number(csv_writer *writer, double number, int digits);

/* A cell as it is, for one that is known to hold a number. */
void csv_writer_verbatim(csv_writer *writer, const char *cell);

void csv_writer_end_row(csv_writer *writer);

#endif
