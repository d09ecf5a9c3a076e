/* Reads a table a row at a time, as people save it: with commas, semicolons, tabs or bars, any line
 * ending, a byte-order mark, empty rows, a title above the header, or several tables in a row.
 * It prints nothing and never exits. */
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

/* What the last csv_reader_next found; valid until the next one. */
typedef struct {
    const char *const *cells; /* without the spaces around them */
    size_t count;             /* a row has as many as its header: missing ones are empty */
    size_t line;              /* where the row starts, from 1 */
} csv_row;

typedef struct csv_reader csv_reader;

/* The header is the first line with a column named `key`. `name` goes into messages. Both strings
 * and the stream stay the caller's. NULL when out of memory. */
csv_reader *csv_reader_open(FILE *in, const char *name, const char *key);
void csv_reader_close(csv_reader *reader);

/* The first event is a header or a failure. Concatenated files give further headers. */
csv_event csv_reader_next(csv_reader *reader, csv_row *row);

/* Finds a column in the header just read: as it is spelled, or else in any letter case and with
 * spaces for underscores. *index is SIZE_MAX if there is none; two that match are a failure. */
bool csv_reader_column(csv_reader *reader, const char *name, size_t *index);

/* Reads a cell of the current row; `column` names it in the message. A table keeps to one decimal
 * mark, and "1,234" is a failure where nothing shows which. */
bool csv_reader_number(csv_reader *reader, size_t index, const char *column, double *value);

/* '.' or ',': what the table's numbers so far, or else its separator, suggest. */
char csv_reader_decimal_mark(const csv_reader *reader);

/* Records the caller's own objection to the current row, and returns false. */
bool csv_reader_fail(csv_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* After a failure: "NAME:LINE: cause". */
const char *csv_reader_error(const csv_reader *reader);

#endif
