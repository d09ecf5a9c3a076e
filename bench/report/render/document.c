#include "render/document.h"

#include <limits.h>
#include <stdarg.h>

#include "render/page.h"
#include "terminal.h"
#include "text.h"

void document_begin(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_begin(doc->out);
}

void document_end(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_end(doc->out);
}

void document_write(document *doc, block_kind kind, const char *format, ...) {
    char text[8 * sizeof(short_text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (doc->kind == DOCUMENT_PAGE) page_block(doc->out, kind, text);
    if (doc->kind != DOCUMENT_TERMINAL) return;
    if (kind == BLOCK_PARAGRAPH) fputc('\n', doc->out);
    if (kind == BLOCK_HEADING || kind == BLOCK_DETAILS)
        terminal_heading(doc->out, text);
    else
        terminal_wrap(doc->out, kind == BLOCK_FINDING ? "- " : "", text);
}

void document_end_details(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) page_end_details(doc->out);
}

void document_table(document *doc, table *grid) {
    if (table_finish(grid) && doc->kind == DOCUMENT_TERMINAL) terminal_table(doc->out, grid);
    if (table_finish(grid) && doc->kind == DOCUMENT_PAGE) page_table(doc->out, grid);
    table_free(grid);
}

/* One failure is enough: without gnuplot, every plot would repeat the message. */
bool document_wants_plots(const document *doc) {
    return doc->kind != DOCUMENT_TERMINAL && !doc->plots_failed;
}

void document_picture(document *doc, const picture *shown) {
    if (!document_wants_plots(doc)) return;
    doc->plot_count++;
    if (doc->kind == DOCUMENT_PAGE) {
        doc->plots_failed = !page_picture(doc->out, shown);
        return;
    }
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", doc->folder, shown->file, doc->extension);
    plot figure;
    doc->plots_failed =
        !shown->draw(&figure, shown->chart, ALL_PANELS) || !plot_save(&figure, path);
}
