#include "csv_reader.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* Commas last, since they also stand inside numbers. */
static const char separators[] = "\t;|,";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

/* How far the reading has come: all that it takes to go back there. */
typedef struct {
    size_t at, lines_read, most_cells; /* `at` is an index of `held` */
    bool after_return, failed;
    char separator; /* 0: one column */
} place;

struct csv_reader {
    FILE *in;
    const char *name;
    csv_key key;
    struct csv_parser parser;
    place now, row_start;
    size_t columns, key_index; /* no columns before the table starts */
    char decimal_mark;         /* 0: not known yet */
    size_t learned_line;       /* where the last row that was searched for a mark ends */
    bool has_whole_numbers, has_numbers[CSV_MAX_COLUMNS];
    char message[CSV_MESSAGE_BYTES];
    char widest_line[CSV_MESSAGE_BYTES / 2]; /* to show when no line has the key */

    size_t held_bytes, text_bytes, count;
    bool row_ended;
    const char *cells[CSV_MAX_COLUMNS + 1];
    char line[CSV_MAX_ROW_BYTES + 1], text[CSV_MAX_ROW_BYTES + 1];
    unsigned char held[2 * CSV_MAX_ROW_BYTES + 2]; /* the row's bytes, and those read ahead */
};

csv_reader *csv_reader_open(FILE *in, const char *name, csv_key key) {
    csv_reader *reader = cli_allocate(1, sizeof *reader);
    reader->in = in;
    reader->name = name;
    reader->key = key;
    csv_init(&reader->parser, 0);
    csv_set_blk_size(&reader->parser, CSV_MAX_ROW_BYTES / 16);
    return reader;
}

void csv_reader_close(csv_reader *reader) {
    csv_free(&reader->parser);
    free(reader);
}

bool csv_reader_fail(csv_reader *reader, const char *format, ...) {
    char cause[CSV_MESSAGE_BYTES * 3 / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(reader->message, sizeof reader->message, "%.200s:%zu: %s", reader->name,
             reader->row_start.lines_read + 1, cause);
    reader->now.failed = true;
    return false;
}

const char *csv_reader_error(const csv_reader *reader) { return reader->message; }

/* ---- Lines into cells ---- */

static int next_byte(csv_reader *reader) {
    if (reader->now.at == reader->held_bytes) {
        int c = getc_unlocked(reader->in);
        if (c == EOF) return EOF;
        reader->held[reader->held_bytes++] = (unsigned char)c;
    }
    return reader->held[reader->now.at++];
}

/* Reads up to and including a line end. False at the end of the file, or on a failure. */
static bool read_line(csv_reader *reader) {
    size_t bytes = 0, mark = strlen(byte_order_mark);
    int c = next_byte(reader);
    if (c == '\n' && reader->now.after_return) c = next_byte(reader);
    for (; c != EOF; c = next_byte(reader)) {
        if (c == '\0')
            return csv_reader_fail(reader, "this is not UTF-8 text; save it as \"CSV UTF-8\"");
        if (reader->now.at - reader->row_start.at > CSV_MAX_ROW_BYTES)
            return csv_reader_fail(reader, "the row is over 1 MiB; is a quote left open?");
        reader->line[bytes++] = (char)(c == '\r' ? '\n' : c);
        if (bytes == mark && memcmp(reader->line, byte_order_mark, mark) == 0) bytes = 0;
        if (c == '\n' || c == '\r') break;
    }
    if (ferror(reader->in)) return csv_reader_fail(reader, "%s", strerror(errno));
    reader->now.after_return = c == '\r';
    reader->now.lines_read++;
    reader->line[bytes] = '\0';
    return bytes > 0;
}

static void add_cell(void *data, size_t bytes, void *context) {
    csv_reader *reader = context;
    const char *text = data;
    for (; bytes > 0 && text[0] == ' '; bytes--) text++;
    while (bytes > 0 && text[bytes - 1] == ' ') bytes--;
    if (reader->count > CSV_MAX_COLUMNS) return;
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
    reader->row_ended = false;
    csv_set_delim(&reader->parser, (unsigned char)separator);
    csv_set_opts(&reader->parser, options);
}

static bool parse_line(csv_reader *reader) {
    size_t bytes = strlen(reader->line);
    return csv_parse(&reader->parser, reader->line, bytes, add_cell, end_row, reader) == bytes;
}

/* Splits the current line alone, whatever its quotes are like. Returns the number of cells. */
static size_t try_split(csv_reader *reader, char separator) {
    begin_row(reader, separator, 0);
    parse_line(reader);
    csv_fini(&reader->parser, add_cell, NULL, reader);
    return reader->count;
}

/* Splits the row that starts on the current line, reading on while a quoted cell is open. */
static bool parse_row(csv_reader *reader) {
    begin_row(reader, reader->now.separator, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    bool parsed = parse_line(reader);
    while (parsed && !reader->row_ended && read_line(reader)) parsed = parse_line(reader);
    if (!parsed && csv_error(&reader->parser) == CSV_EPARSE)
        return csv_reader_fail(reader, "a stray quote; inside a quoted cell, write \" as \"\"");
    if (!parsed) return csv_reader_fail(reader, "out of memory");
    if (reader->now.failed) return false;
    if (!reader->row_ended && csv_fini(&reader->parser, add_cell, NULL, reader) != 0)
        return csv_reader_fail(reader, "a quoted cell is never closed");
    return reader->count <= CSV_MAX_COLUMNS || csv_reader_fail(reader, "over 16,384 columns");
}

static size_t cells_in_use(const csv_reader *reader) {
    size_t count = reader->count;
    while (count > 0 && reader->cells[count - 1][0] == '\0') count--;
    return count;
}

/* ---- Headers ---- */

static int fold(char c) { return c == ' ' ? '_' : tolower((unsigned char)c); }

static bool is_name(const char *cell, const char *name) {
    for (; *name && fold(*cell) == fold(*name); name++) cell++;
    return !*cell && !*name;
}

bool csv_reader_column(csv_reader *reader, const char *name, bool has_numbers, size_t *index) {
    size_t matches = 0;
    *index = SIZE_MAX;
    for (int exactly = 1; exactly >= 0 && matches == 0; exactly--)
        for (size_t i = 0; i < reader->count; i++)
            if (exactly ? strcmp(reader->cells[i], name) == 0 : is_name(reader->cells[i], name)) {
                *index = i;
                reader->has_numbers[i] |= has_numbers;
                matches++;
            }
    return matches <= 1 || csv_reader_fail(reader, "%zu columns are named \"%s\"", matches, name);
}

/* What the current line holds, tried with each separator. */
typedef struct {
    bool has_number, is_widest; /* the widest so far */
    size_t named_cells;         /* of its widest split with the key's name; 0 if none has it */
    char named_separator, first_separator; /* the first to reach the position, outside quotes */
} survey;

static survey survey_line(csv_reader *reader) {
    survey line = {0};
    for (const char *separator = separators; *separator; separator++) {
        size_t count = try_split(reader, *separator);
        bool fits = count > 1 && count >= reader->key.position && !strchr(reader->cells[0], '"');
        if (fits && !line.first_separator) line.first_separator = *separator;
        for (size_t i = 0; i < count; i++) {
            line.has_number |= csv_is_number(reader->cells[i]);
            if (count <= line.named_cells || !is_name(reader->cells[i], reader->key.name)) continue;
            line.named_cells = count;
            line.named_separator = (char)(count > 1 ? *separator : '\0');
        }
        if (cells_in_use(reader) <= reader->now.most_cells) continue;
        line.is_widest = true;
        reader->now.most_cells = cells_in_use(reader);
        snprintf(reader->widest_line, sizeof reader->widest_line, "%.*s",
                 (int)strcspn(reader->line, "\n"), reader->line);
    }
    return line;
}

typedef enum { LINE_TITLE, LINE_HEADER, LINE_ROW } line_kind;

static line_kind classify_line(csv_reader *reader) {
    if (reader->columns && try_split(reader, reader->now.separator) > reader->key_index) {
        const char *cell = reader->cells[reader->key_index];
        if (csv_is_number(cell) || csv_is_gap(cell)) return LINE_ROW;
    }
    survey line = survey_line(reader);
    csv_key *key = &reader->key;
    if (!reader->columns && key->position && !(line.named_cells && key->header == CSV_HEADER_YES)) {
        reader->now.separator = line.first_separator;
        if (try_split(reader, line.first_separator) >= key->position && cells_in_use(reader) > 0) {
            bool is_row = line.has_number || csv_is_gap(reader->cells[key->position - 1]);
            if (key->header != CSV_HEADER_AUTO)
                is_row = key->header == CSV_HEADER_NO;
            else if (line.named_cells)
                csv_reader_fail(reader, "%s may be a name: give --header yes or no", key->name);
            return is_row ? LINE_ROW : LINE_HEADER;
        }
        if (line.has_number && !line.named_cells && key->header != CSV_HEADER_YES)
            csv_reader_fail(reader, "this line has no column %s", key->name);
    }
    /* With numbers, and under a line that is as wide, this is a row that holds the name. */
    if (!line.named_cells || key->header == CSV_HEADER_NO || (line.has_number && !line.is_widest))
        return reader->columns ? LINE_ROW : LINE_TITLE;
    reader->now.separator = line.named_separator;
    key->position = 0;
    return LINE_HEADER;
}

static bool begin_table(csv_reader *reader) {
    reader->columns = reader->count;
    reader->decimal_mark = 0;
    reader->has_whole_numbers = false;
    csv_key key = reader->key;
    reader->key_index = key.position - 1;
    for (size_t i = 0; i < reader->count; i++) reader->has_numbers[i] = i + 1 == key.position;
    return key.position || csv_reader_column(reader, key.name, true, &reader->key_index);
}

/* ---- Rows ---- */

static bool fit_row_to_table(csv_reader *reader) {
    if (cells_in_use(reader) > reader->columns)
        return csv_reader_fail(reader, "the row has %zu cells, but the first line has %zu",
                               reader->count, reader->columns);
    if (reader->count < reader->columns && !reader->row_ended)
        return csv_reader_fail(reader, "the file is cut off: its last row has %zu of %zu cells",
                               reader->count, reader->columns);
    for (size_t i = reader->count; i < reader->columns; i++) reader->cells[i] = "";
    reader->count = reader->columns;
    return true;
}

static bool read_row(csv_reader *reader, line_kind *kind) {
    reader->row_start = reader->now;
    if (reader->now.failed || !read_line(reader)) return false;
    *kind = classify_line(reader);
    return !reader->now.failed && (*kind == LINE_TITLE || parse_row(reader));
}

csv_event csv_reader_next(csv_reader *reader, csv_row *row) {
    for (line_kind kind; reader->columns || reader->now.lines_read <= CSV_MAX_TITLE_LINES;) {
        if (reader->now.at == reader->held_bytes) reader->now.at = reader->held_bytes = 0;
        if (!read_row(reader, &kind)) break;
        if (kind == LINE_TITLE || cells_in_use(reader) == 0) continue;
        if ((kind == LINE_HEADER || !reader->columns) && !begin_table(reader)) break;
        *row = (csv_row){reader->cells, reader->columns, reader->key_index,
                         reader->row_start.lines_read + 1};
        if (fit_row_to_table(reader)) return kind == LINE_HEADER ? CSV_HEADER : CSV_ROW;
    }
    if (reader->now.failed || reader->columns) return reader->now.failed ? CSV_FAILED : CSV_END;
    reader->row_start.lines_read = 0;
    const char *key = reader->key.name, *line = reader->widest_line;
    csv_reader_fail(reader, *line ? "no column \"%s\" (columns: %s)" : "the file is empty", key,
                    line);
    return CSV_FAILED;
}

/* ---- Numbers ---- */

static void learn_from_row(csv_reader *reader) {
    if (reader->learned_line == reader->now.lines_read) return;
    reader->learned_line = reader->now.lines_read;
    for (size_t i = 0; i < reader->count && i < reader->columns && !reader->decimal_mark; i++) {
        if (!reader->has_numbers[i]) continue;
        double point = csv_number(reader->cells[i], '.'), comma = csv_number(reader->cells[i], ',');
        if (isnan(point) != isnan(comma)) reader->decimal_mark = isnan(point) ? ',' : '.';
        reader->has_whole_numbers |= point == comma && point != 0;
    }
}

/* Learns from the table's next rows, up to 1 MiB, and comes back to the current one. */
static void look_ahead(csv_reader *reader) {
    place start = reader->row_start;
    start.separator = reader->now.separator; /* which this very row may have chosen */
    line_kind kind = LINE_ROW;
    while (!reader->decimal_mark && reader->held_bytes < CSV_MAX_ROW_BYTES &&
           read_row(reader, &kind) && kind == LINE_ROW)
        learn_from_row(reader);
    reader->now = start;
    try_split(reader, 0); /* clears the parser of a row that failed */
    if (read_row(reader, &kind)) fit_row_to_table(reader);
}

/* For "1.234" or "1,234". Where no other number shows what the mark is, the separator's usual one
 * is taken for decimals; but not among whole numbers, which make thousands as likely. */
static bool settle_mark(csv_reader *reader, char mark) {
    bool is_usual = mark == (reader->now.separator == ';' ? ',' : '.');
    bool is_standard = is_usual && reader->now.separator == ',';
    if (!is_standard) look_ahead(reader);
    if (!reader->decimal_mark && (is_standard || (is_usual && !reader->has_whole_numbers)))
        reader->decimal_mark = mark;
    return reader->decimal_mark;
}

bool csv_reader_number(csv_reader *reader, size_t index, const char *column, double *value) {
    const char *cell = reader->cells[index], *mark = strpbrk(cell, ".,");
    if (!csv_is_number(cell))
        return csv_reader_fail(reader, "%s is \"%.40s\", which is not a number", column, cell);
    learn_from_row(reader);
    if (mark && !reader->decimal_mark && !settle_mark(reader, *mark))
        return csv_reader_fail(reader,
                               "%s is \"%s\", which could have thousands or decimals; to settle "
                               "the column, write it as \"%s%c0\" or as \"%s0\"",
                               column, cell, cell, *mark == '.' ? ',' : '.', cell);
    *value = csv_number(cell, reader->decimal_mark == ',' ? ',' : '.');
    return !isnan(*value) ||
           csv_reader_fail(reader, "%s is \"%.40s\", but the decimal mark so far was \"%c\"",
                           column, cell, reader->decimal_mark);
}
