/* Reads a table a row at a time, as people save it: with commas, semicolons, tabs or bars, any line
 * ending, a byte-order mark, empty rows, a title above the header, or several tables in a row.
 * Bad input gives a message for the caller to print. */
#ifndef CSV_READER_H
#define CSV_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum {
    CSV_MAX_ROW_BYTES = 1 << 20,
    CSV_MAX_COLUMNS = 1 << 14,
    CSV_MAX_TITLE_LINES = 1000,
    CSV_MESSAGE_BYTES = 1024
};

typedef enum { CSV_HEADER, CSV_ROW, CSV_END, CSV_FAILED } csv_event;

typedef enum { CSV_HEADER_AUTO, CSV_HEADER_YES, CSV_HEADER_NO } csv_header;

/* A column of numbers that the table must have. The header is the first line with its name. */
typedef struct {
    const char *name;
    size_t position;   /* from 1, if the name may be that instead; the table then needs no header */
    csv_header header; /* with a position: whether the first line is one */
} csv_key;

/* What the last csv_reader_next found; valid until the next one. */
typedef struct {
    const char *const *cells; /* without the spaces around them */
    size_t count;             /* as many as in the table's first line: missing ones are empty */
    size_t key;               /* the index of the key's cell */
    size_t line;              /* where the row starts, from 1 */
} csv_row;

typedef struct csv_reader csv_reader;

/* `name` goes into messages. The strings and the stream stay the caller's. */
csv_reader *csv_reader_open(FILE *in, const char *name, csv_key key);
void csv_reader_close(csv_reader *reader);

/* Unless the key has a position, a header comes first. Concatenated files give further headers. */
csv_event csv_reader_next(csv_reader *reader, csv_row *row);

/* Finds a column in the header just read: as it is spelled, or else in any letter case and with
 * spaces for underscores. *index is SIZE_MAX if there is none; two that match are a failure. */
bool csv_reader_column(csv_reader *reader, const char *name, bool has_numbers, size_t *index);

/* Reads a cell of the current row; `column` names it in the message. The key and the columns found
 * with `has_numbers` share a decimal mark. For "1,234" or "1.234", only they can show which. */
bool csv_reader_number(csv_reader *reader, size_t index, const char *column, double *value);

/* Records the caller's own objection to the current row, and returns false. */
bool csv_reader_fail(csv_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* After a failure: "NAME:LINE: cause". */
const char *csv_reader_error(const csv_reader *reader);

/* csv_number.c: numbers as spreadsheets write them. */

/* The cell's value when `decimal_mark` is '.' or ','; NaN unless it is a finite number. */
double csv_number(const char *cell, char decimal_mark);

/* Whether it is one with either mark. */
bool csv_is_number(const char *cell);

/* Whether the cell stands for a missing or infinite value, as programs write those. */
bool csv_is_gap(const char *cell);

#endif
