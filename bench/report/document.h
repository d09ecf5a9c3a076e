/* Where a report goes. The sections are written once, against these calls, and come out as text
 * for a terminal, as a page, or as a folder of plots. All text is plain: the page escapes it. */
#ifndef DOCUMENT_H
#define DOCUMENT_H

#include <stdbool.h>
#include <stdio.h>

#include "plot.h"

typedef enum { DOCUMENT_TERMINAL, DOCUMENT_PAGE, DOCUMENT_PLOTS } document_kind;

typedef enum { BLOCK_HEADING, BLOCK_PARAGRAPH, BLOCK_FINDING, BLOCK_DETAILS } block_kind;

/* A group row has one cell, which names the rows below it. */
typedef enum { ROW_HEAD, ROW_GROUP, ROW_BODY } row_kind;

typedef struct {
    char *text;
    row_kind row;
    size_t column;
    bool marked;
} table_cell;

typedef struct {
    table_cell *cells;
    size_t count, capacity;
    size_t text_columns; /* these come first and align left; figures align right */
    size_t columns, next_column;
    row_kind row;
} table;

typedef struct {
    document_kind kind;
    FILE *out;                      /* for a terminal or a page */
    const char *folder, *extension; /* for plots */
    size_t plot_count;
    bool plots_failed;
    table current;
} document;

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

void document_begin(document *doc);
void document_end(document *doc);

void document_write(document *doc, block_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Closes what BLOCK_DETAILS opened: a part of the page that starts folded. */
void document_end_details(document *doc);

/* A table without body rows is left out, and so is a group without any. */
void document_table(document *doc, size_t text_columns);
void document_row(document *doc, row_kind kind);
void document_cell(document *doc, const char *format, ...) PRINTF_LIKE(2);
void document_cells(document *doc, const char *const *texts); /* up to a NULL */
void document_group(document *doc, const char *name);
void document_mark_cell(document *doc); /* highlights the last cell on the page */
void document_end_table(document *doc);

bool document_wants_plots(const document *doc);

/* Ends the figure. `name` names its file; the caption stands below it on the page. */
void document_plot(document *doc, plot *figure, const char *name, const char *caption);

#endif
