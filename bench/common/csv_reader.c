#include "csv_reader.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "csv_number.h"

static const char separators[] = ",;\t|";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

struct csv_reader {
    FILE *in;
    const char *name, *key;
    struct csv_parser parser;
    char separator, decimal_mark; /* 0: one column, and not known yet */
    size_t columns;               /* 0 before the first header */
    size_t lines_read, row_line;
    bool after_return, failed;
    char message[CSV_MESSAGE_BYTES];
    char widest_title[CSV_MESSAGE_BYTES / 2]; /* to show when no line has the key */
    size_t widest_title_cells;

    size_t line_bytes, text_bytes, count;
    bool row_ended, too_large;
    const char *cells[CSV_MAX_COLUMNS];
    char line[CSV_MAX_ROW_BYTES + 1], text[CSV_MAX_ROW_BYTES + 1];
};

csv_reader *csv_reader_open(FILE *in, const char *name, const char *key) {
    csv_reader *reader = calloc(1, sizeof *reader);
    if (!reader) return NULL;
    reader->in = in;
    reader->name = name;
    reader->key = key;
    csv_init(&reader->parser, 0);
    csv_set_blk_size(&reader->parser, CSV_MAX_ROW_BYTES / 16);
    return reader;
}

void csv_reader_close(csv_reader *reader) {
    if (reader) csv_free(&reader->parser);
    free(reader);
}

bool csv_reader_fail(csv_reader *reader, const char *format, ...) {
    char cause[CSV_MESSAGE_BYTES * 3 / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(reader->message, sizeof reader->message, "%.200s:%zu: %s", reader->name,
             reader->row_line, cause);
    /* The message quotes the file, whose control characters would drive a terminal. */
    for (char *c = reader->message; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = ' ';
    reader->failed = true;
    return false;
}

const char *csv_reader_error(const csv_reader *reader) { return reader->message; }

/* ---- Lines into cells ---- */

/* Reads up to and including a line end. False at the end of the file, or on a failure. */
static bool read_line(csv_reader *reader) {
    size_t bytes = 0;
    int c = getc_unlocked(reader->in);
    if (c == '\n' && reader->after_return) c = getc_unlocked(reader->in);
    for (; c != EOF; c = getc_unlocked(reader->in)) {
        if (c == '\0')
            return csv_reader_fail(reader, "this is not UTF-8 text; save it as \"CSV UTF-8\"");
        if (bytes == CSV_MAX_ROW_BYTES) return csv_reader_fail(reader, "the line is over 1 MiB");
        reader->line[bytes++] = (char)(c == '\r' ? '\n' : c);
        if (c == '\n' || c == '\r') break;
    }
    if (ferror(reader->in)) return csv_reader_fail(reader, "%s", strerror(errno));
    reader->after_return = c == '\r';
    reader->line[bytes] = '\0';
    size_t mark = strlen(byte_order_mark);
    if (strncmp(reader->line, byte_order_mark, mark) == 0) {
        bytes -= mark;
        memmove(reader->line, reader->line + mark, bytes + 1);
    }
    reader->line_bytes = bytes;
    reader->lines_read++;
    return bytes > 0;
}

static void add_cell(void *data, size_t bytes, void *context) {
    csv_reader *reader = context;
    const char *text = data;
    for (; bytes > 0 && text[0] == ' '; bytes--) text++;
    while (bytes > 0 && text[bytes - 1] == ' ') bytes--;
    if (reader->count == CSV_MAX_COLUMNS || reader->text_bytes + bytes >= sizeof reader->text) {
        reader->too_large = true;
        return;
    }
    char *cell = reader->text + reader->text_bytes;
    if (bytes > 0) memcpy(cell, text, bytes);
    cell[bytes] = '\0';
    reader->cells[reader->count++] = cell;
    reader->text_bytes += bytes + 1;
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((csv_reader *)context)->row_ended = true;
}

static void begin_row(csv_reader *reader, char separator, unsigned char options) {
    reader->count = reader->text_bytes = 0;
    reader->row_ended = reader->too_large = false;
    csv_set_delim(&reader->parser, (unsigned char)separator);
    csv_set_opts(&reader->parser, options);
}

static bool parse_line(csv_reader *reader) {
    return csv_parse(&reader->parser, reader->line, reader->line_bytes, add_cell, end_row,
                     reader) == reader->line_bytes;
}

/* Splits the row that starts on the current line, reading on while a quoted cell is open. */
static bool parse_row(csv_reader *reader) {
    begin_row(reader, reader->separator, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    size_t bytes = 0;
    do {
        bytes += reader->line_bytes;
        if (bytes > CSV_MAX_ROW_BYTES)
            return csv_reader_fail(reader, "a quoted cell is still open after 1 MiB");
        if (!parse_line(reader))
            return csv_reader_fail(reader, "%s",
                                   csv_error(&reader->parser) == CSV_EPARSE
                                       ? "a stray quote; inside a quoted cell, write \" as \"\""
                                       : csv_strerror(csv_error(&reader->parser)));
    } while (!reader->row_ended && read_line(reader));
    if (reader->failed) return false;
    if (!reader->row_ended && csv_fini(&reader->parser, add_cell, NULL, reader) != 0)
        return csv_reader_fail(reader, "a quoted cell is never closed");
    return !reader->too_large || csv_reader_fail(reader, "over %d columns", CSV_MAX_COLUMNS);
}

/* ---- Headers ---- */

static int fold(char c) {
    if (c >= 'A' && c <= 'Z') return c - 'A' + 'a';
    return c == ' ' ? '_' : c;
}

/* What follows `name` at the start of `text`; NULL if it isn't there. */
static const char *after_name(const char *text, const char *name) {
    for (; *name; text++, name++)
        if (fold(*text) != fold(*name)) return NULL;
    return text;
}

static bool is_name(const char *cell, const char *name) {
    const char *rest = after_name(cell, name);
    return rest && *rest == '\0';
}

static bool line_mentions_key(const csv_reader *reader) {
    const char *key = reader->key;
    const char first[] = {(char)tolower((unsigned char)*key), (char)toupper((unsigned char)*key),
                          0};
    for (const char *at = reader->line; (at = strpbrk(at, first)); at++)
        if (after_name(at, key)) return true;
    return false;
}

static bool cells_form_header(const csv_reader *reader) {
    bool has_key = false;
    for (size_t i = 0; i < reader->count; i++) {
        csv_number number;
        has_key |= is_name(reader->cells[i], reader->key);
        /* Inside a table, a number shows that this is a row, which happens to hold the key. */
        if (reader->columns && (csv_number_parse(reader->cells[i], '.', &number) ||
                                csv_number_parse(reader->cells[i], ',', &number)))
            return false;
    }
    return has_key;
}

/* Tries the current line with each separator, and adopts the one that gives the widest header. */
static bool line_is_header(csv_reader *reader) {
    if (reader->columns && !line_mentions_key(reader)) return false;
    size_t widest = 0;
    for (const char *separator = separators; *separator; separator++) {
        begin_row(reader, *separator, 0);
        parse_line(reader);
        csv_fini(&reader->parser, add_cell, NULL, reader);
        if (reader->count > widest && cells_form_header(reader)) {
            widest = reader->count;
            reader->separator = (char)(widest > 1 ? *separator : '\0');
        }
        if (reader->count > reader->widest_title_cells) {
            reader->widest_title_cells = reader->count;
            snprintf(reader->widest_title, sizeof reader->widest_title, "%.*s",
                     (int)strcspn(reader->line, "\n"), reader->line);
        }
    }
    return widest > 0;
}

static csv_event fail_without_header(csv_reader *reader) {
    reader->row_line = 1;
    if (reader->widest_title_cells == 0)
        csv_reader_fail(reader, "the file is empty");
    else
        csv_reader_fail(reader, "no column \"%.100s\" (columns: %s)", reader->key,
                        reader->widest_title);
    return CSV_FAILED;
}

bool csv_reader_column(csv_reader *reader, const char *name, size_t *index) {
    size_t matches = 0;
    *index = SIZE_MAX;
    for (int exactly = 1; exactly >= 0 && matches == 0; exactly--)
        for (size_t i = 0; i < reader->count; i++)
            if (exactly ? strcmp(reader->cells[i], name) == 0 : is_name(reader->cells[i], name)) {
                *index = i;
                matches++;
            }
    return matches <= 1 || csv_reader_fail(reader, "%zu columns are named \"%s\"", matches, name);
}

/* ---- Rows ---- */

static size_t cells_in_use(const csv_reader *reader) {
    size_t count = reader->count;
    while (count > 0 && reader->cells[count - 1][0] == '\0') count--;
    return count;
}

static bool fit_row_to_header(csv_reader *reader) {
    if (cells_in_use(reader) > reader->columns)
        return csv_reader_fail(reader, "the row has %zu cells, but the header has %zu",
                               reader->count, reader->columns);
    if (reader->count < reader->columns && !reader->row_ended)
        return csv_reader_fail(reader, "the file is cut off: its last row has %zu of %zu cells",
                               reader->count, reader->columns);
    for (size_t i = reader->count; i < reader->columns; i++) reader->cells[i] = "";
    reader->count = reader->columns;
    return true;
}

static csv_event next_event(csv_reader *reader) {
    for (;;) {
        reader->row_line = reader->lines_read + 1;
        if (!read_line(reader)) break;
        if (line_is_header(reader)) {
            if (!parse_row(reader)) break;
            reader->columns = reader->count;
            reader->decimal_mark = 0;
            return CSV_HEADER;
        }
        if (!reader->columns) {
            if (reader->lines_read > CSV_MAX_TITLE_LINES) break;
        } else if (!parse_row(reader)) {
            break;
        } else if (cells_in_use(reader) > 0) {
            return fit_row_to_header(reader) ? CSV_ROW : CSV_FAILED;
        }
    }
    if (reader->failed) return CSV_FAILED;
    return reader->columns ? CSV_END : fail_without_header(reader);
}

csv_event csv_reader_next(csv_reader *reader, csv_row *row) {
    csv_event event = reader->failed ? CSV_FAILED : next_event(reader);
    *row = (csv_row){.cells = reader->cells, .count = reader->count, .line = reader->row_line};
    return event;
}

/* ---- Numbers ---- */

char csv_reader_decimal_mark(const csv_reader *reader) {
    if (reader->decimal_mark) return reader->decimal_mark;
    return reader->separator == ';' ? ',' : '.';
}

/* For "1,234" or "1.234": what the rest of the row, or else the separator, shows; or 0. */
static char settle_decimal_mark(const csv_reader *reader, const char *cell) {
    bool has_point = strchr(cell, '.');
    if (has_point && reader->separator == ',') return '.';
    bool points = false, commas = false;
    for (size_t i = 0; i < reader->count; i++) {
        char mark = csv_number_mark(reader->cells[i]);
        points |= mark == '.';
        commas |= mark == ',';
    }
    if (points != commas) return points ? '.' : ',';
    if (has_point) return '.';
    return reader->separator == ';' ? ',' : 0;
}

bool csv_reader_number(csv_reader *reader, size_t index, const char *column, double *value) {
    const char *cell = reader->cells[index];
    csv_number number;
    if (!reader->decimal_mark && strpbrk(cell, ".,")) {
        reader->decimal_mark = csv_number_mark(cell);
        if (!reader->decimal_mark && csv_number_parse(cell, '.', &number)) {
            reader->decimal_mark = settle_decimal_mark(reader, cell);
            if (!reader->decimal_mark)
                return csv_reader_fail(reader,
                                       "the comma in %s \"%.40s\" could mark decimals or "
                                       "thousands; save the file with decimal points only",
                                       column, cell);
        }
    }
    if (csv_number_parse(cell, csv_reader_decimal_mark(reader), &number)) {
        *value = number.value;
        return true;
    }
    if (csv_number_mark(cell))
        return csv_reader_fail(reader, "%s is \"%.40s\", but the decimal mark so far was \"%c\"",
                               column, cell, reader->decimal_mark);
    return csv_reader_fail(reader, "%s is \"%.40s\", which is not a number", column, cell);
}
