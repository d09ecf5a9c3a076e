#define _XOPEN_SOURCE 700 /* wcwidth */

#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "cli.h"

enum { LINE_COLUMNS = 100, GAP_COLUMNS = 2 };

static size_t columns_of(const char *text, size_t bytes) {
    size_t columns = 0;
    for (const char *end = text + bytes; text < end;) {
        wchar_t character = (unsigned char)*text;
        int length = character < 0x80 ? 1 : mbtowc(&character, text, (size_t)(end - text));
        columns += (size_t)abs(wcwidth(character));
        text += length > 0 ? length : 1;
    }
    return columns;
}

void terminal_wrap(FILE *out, const char *prefix, const char *text) {
    size_t indent = strlen(prefix), used = indent;
    fputs(prefix, out);
    while (*text) {
        size_t bytes = strcspn(text, " "), columns = columns_of(text, bytes);
        if (used > indent && used + 1 + columns > LINE_COLUMNS) {
            fprintf(out, "\n%*s", (int)indent, "");
            used = indent;
        } else if (used > indent) {
            fputc(' ', out);
            used++;
        }
        fwrite(text, 1, bytes, out);
        used += columns;
        text += bytes + strspn(text + bytes, " ");
    }
    fputc('\n', out);
}

void terminal_heading(FILE *out, const char *text) {
    fprintf(out, "\n%s\n", text);
    for (size_t i = columns_of(text, strlen(text)); i > 0; i--) fputc('=', out);
    fputc('\n', out);
}

void terminal_table(FILE *out, const table *grid) {
    const table_cell *end = grid->cells + grid->count;
    size_t *widths = cli_allocate(grid->columns, sizeof *widths);
    for (const table_cell *cell = grid->cells; cell < end; cell++) {
        size_t columns = columns_of(cell->text, strlen(cell->text));
        if (cell->row != ROW_TITLE && columns > widths[cell->column])
            widths[cell->column] = columns;
    }

    size_t owed = 0; /* spaces wait for text to follow them, so that no line ends in any */
    for (const table_cell *cell = grid->cells; cell < end; cell++) {
        if (cell->column == 0) {
            fputc('\n', out);
            owed = 0;
        }
        if (cell->row == ROW_TITLE) {
            fputs(cell->text, out);
            continue;
        }
        size_t spare = widths[cell->column] - columns_of(cell->text, strlen(cell->text));
        bool left = cell->column < grid->text_columns;
        owed += GAP_COLUMNS + (left ? 0 : spare);
        if (*cell->text) {
            fprintf(out, "%*s%s", (int)owed, "", cell->text);
            owed = 0;
        }
        if (left) owed += spare;
    }
    fputc('\n', out);
    free(widths);
}
