/* How a document's parts look: terminal.c and page.c. */
#ifndef RENDER_H
#define RENDER_H

#include "document.h"

void terminal_block(FILE *out, block_kind kind, const char *text);
void terminal_table(FILE *out, const table *grid);

void page_begin(FILE *out);
void page_block(FILE *out, block_kind kind, const char *text);
void page_end_details(FILE *out);
void page_table(FILE *out, const table *grid);
bool page_figure(FILE *out, plot *figure, const char *caption);
void page_end(FILE *out);

#endif
