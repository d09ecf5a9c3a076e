#include "csv_writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Apostrophes are skipped so that "'=x" is guarded too, and so reads back as itself. */
static bool needs_guard(const char *text) {
    text += strspn(text, "' \t\r\n");
    return *text != '\0' && strchr("=+-@", *text);
}

static void begin_cell(csv_writer *writer) {
    if (writer->row_started) fputc(',', writer->out);
    writer->row_started = true;
}

static void write_cell(csv_writer *writer, const char *guard, const char *text) {
    /* Semicolons, tabs and bars too, since some readers split at them. */
    const char *quote = strpbrk(text, ",;\t|\"\r\n") ? "\"" : "";
    begin_cell(writer);
    fputs(quote, writer->out);
    fputs(guard, writer->out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', writer->out);
        fputc(*text, writer->out);
    }
    fputs(quote, writer->out);
}

void csv_writer_text(csv_writer *writer, const char *text) {
    if (!text) text = "";
    write_cell(writer, needs_guard(text) ? "'" : "", text);
}

const char *csv_unguarded(const char *cell) {
    return cell[0] == '\'' && needs_guard(cell) ? cell + 1 : cell;
}

void csv_writer_count(csv_writer *writer, uint64_t count) {
    begin_cell(writer);
    fprintf(writer->out, "%" PRIu64, count);
}

void csv_writer_number(csv_writer *writer, double number, int digits) {
    begin_cell(writer);
    if (!isnan(number)) fprintf(writer->out, "%.*g", digits, number);
}

void csv_writer_verbatim(csv_writer *writer, const char *cell) { write_cell(writer, "", cell); }

void csv_writer_end_row(csv_writer *writer) {
    fputc('\n', writer->out);
    writer->row_started = false;
}
