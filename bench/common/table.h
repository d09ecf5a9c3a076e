/* A table of text, filled a cell at a time. Start from all zeros, but for `text_columns`. */
#ifndef TABLE_H
#define TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* A title has one cell, which names the rows below it. One with no row below it is left out. */
typedef enum { ROW_HEAD, ROW_TITLE, ROW_BODY } row_kind;

typedef struct {
    char *text;
    row_kind row;
    size_t column;
    bool is_marked;
} table_cell;

typedef struct {
    size_t text_columns; /* these come first and align left; figures align right */
    table_cell *cells;
    size_t count, capacity, columns;
} table;

/* Start a row with these cells, and add further ones to it. The texts are copied. */
#define TABLE_ROW(grid, kind, ...) table_row(grid, kind, (const char *const[]){__VA_ARGS__, NULL})
#define TABLE_ADD(grid, ...) table_add(grid, (const char *const[]){__VA_ARGS__, NULL})
void table_row(table *grid, row_kind kind, const char *const *texts);
void table_add(table *grid, const char *const *texts);

/* Highlights the last cell, on a page. */
void table_mark(table *grid);

/* Call when it is full. False if it has no body, and so nothing to show. */
bool table_finish(table *grid);
void table_free(table *grid);

#endif
