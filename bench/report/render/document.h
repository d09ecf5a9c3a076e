/* Where a report goes. The sections are written once, against these calls, and come out as text
 * for a terminal, as a page, or as a folder of plots. All text is plain: the page escapes it. */
#ifndef DOCUMENT_H
#define DOCUMENT_H

#include "render/charts.h"
#include "table.h"

typedef enum { DOCUMENT_TERMINAL, DOCUMENT_PAGE, DOCUMENT_PLOTS } document_kind;

/* BLOCK_DETAILS opens a part of the page that starts folded, and document_end_details closes it. */
typedef enum { BLOCK_HEADING, BLOCK_PARAGRAPH, BLOCK_FINDING, BLOCK_DETAILS } block_kind;

typedef struct {
    document_kind kind;
    FILE *out;                      /* for a terminal or a page */
    const char *folder, *extension; /* for plots */
    size_t plot_count;
    bool plots_failed;
} document;

void document_begin(document *doc);
void document_end(document *doc);

__attribute__((format(printf, 3, 4))) void document_write(document *doc, block_kind kind,
                                                          const char *format, ...);
void document_end_details(document *doc);

/* Shows the table, unless it has no body, and frees it. */
void document_table(document *doc, table *grid);

/* Shows the chart, unless it has too little data, and frees it. */
void document_chart(document *doc, report_chart *chart);

#endif
