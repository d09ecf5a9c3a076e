#include "document.h"

#include <stdarg.h>
#include <stdlib.h>

#include "cli.h"
#include "render.h"

void document_begin(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_begin(doc->out);
}

void document_end(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_end(doc->out);
}

__attribute__((format(printf, 1, 0))) static char *formatted(const char *format,
                                                             va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = cli_allocate(bytes, 1);
    vsnprintf(text, bytes, format, arguments);
    return text;
}

static char *printed(const char *format, ...) PRINTF_LIKE(1);
static char *printed(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    return text;
}

void document_write(document *doc, block_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    if (doc->kind == DOCUMENT_TERMINAL) terminal_block(doc->out, kind, text);
    if (doc->kind == DOCUMENT_PAGE) page_block(doc->out, kind, text);
    free(text);
}

void document_end_details(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_end_details(doc->out);
}

void document_table(document *doc, size_t text_columns) {
    doc->current = (table){.text_columns = text_columns};
}

void document_row(document *doc, row_kind kind) {
    doc->current.row = kind;
    doc->current.next_column = 0;
}

void document_cell(document *doc, const char *format, ...) {
    table *grid = &doc->current;
    grid->cells = cli_make_room(grid->cells, grid->count, &grid->capacity, sizeof *grid->cells);
    va_list arguments;
    va_start(arguments, format);
    grid->cells[grid->count++] = (table_cell){
        .text = formatted(format, arguments), .row = grid->row, .column = grid->next_column++};
    va_end(arguments);
    if (grid->next_column > grid->columns) grid->columns = grid->next_column;
}

void document_cells(document *doc, const char *const *texts) {
    for (; *texts; texts++) document_cell(doc, "%s", *texts);
}

static void drop_empty_group(table *grid) {
    if (grid->count && grid->cells[grid->count - 1].row == ROW_GROUP)
        free(grid->cells[--grid->count].text);
}

void document_group(document *doc, const char *name) {
    drop_empty_group(&doc->current);
    document_row(doc, ROW_GROUP);
    document_cell(doc, "%s", name);
}

void document_mark_cell(document *doc) { doc->current.cells[doc->current.count - 1].marked = true; }

void document_end_table(document *doc) {
    table *grid = &doc->current;
    drop_empty_group(grid);
    if (grid->count && grid->cells[grid->count - 1].row == ROW_BODY) {
        if (doc->kind == DOCUMENT_TERMINAL) terminal_table(doc->out, grid);
        if (doc->kind == DOCUMENT_PAGE) page_table(doc->out, grid);
    }
    for (size_t i = 0; i < grid->count; i++) free(grid->cells[i].text);
    free(grid->cells);
    *grid = (table){0};
}

/* One failure is enough: without gnuplot, every plot would repeat the message. */
bool document_wants_plots(const document *doc) {
    return doc->kind != DOCUMENT_TERMINAL && !doc->plots_failed;
}

void document_plot(document *doc, plot *figure, const char *name, const char *caption) {
    doc->plot_count++;
    if (doc->kind == DOCUMENT_PAGE) {
        doc->plots_failed |= !page_figure(doc->out, figure, caption);
        return;
    }
    char *path = printed("%s/%s.%s", doc->folder, name, doc->extension);
    doc->plots_failed |= !plot_save(figure, path);
    free(path);
}
