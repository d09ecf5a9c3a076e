/* Text and tables for a terminal. Widths follow LC_CTYPE, which cli_begin sets to UTF-8. */
#ifndef TERMINAL_H
#define TERMINAL_H

#include <stdio.h>

#include "table.h"

/* Wraps the text, with `prefix` before its first line and as many spaces before the others. */
void terminal_wrap(FILE *out, const char *prefix, const char *text);

/* These two start with an empty line. */
void terminal_heading(FILE *out, const char *text);
void terminal_table(FILE *out, const table *grid);

#endif
