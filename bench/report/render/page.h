/* A document's parts as HTML. */
#ifndef PAGE_H
#define PAGE_H

#include "render/document.h"

void page_begin(FILE *out);
void page_block(FILE *out, block_kind kind, const char *text);
void page_end_details(FILE *out);
void page_table(FILE *out, const table *grid);
bool page_picture(FILE *out, const picture *shown);
void page_end(FILE *out);

#endif
