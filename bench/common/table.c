#include "table.h"

#include <stdlib.h>

#include "cli.h"

static void add_cells(table *grid, row_kind kind, size_t column, const char *const *texts) {
    for (; *texts; texts++) {
        grid->cells = cli_make_room(grid->cells, grid->count, &grid->capacity, sizeof(table_cell));
        grid->cells[grid->count++] = (table_cell){cli_copy(*texts), kind, column++, false};
    }
    if (column > grid->columns) grid->columns = column;
}

bool table_finish(table *grid) {
    if (grid->count && grid->cells[grid->count - 1].row == ROW_TITLE)
        free(grid->cells[--grid->count].text);
    return grid->count && grid->cells[grid->count - 1].row == ROW_BODY;
}

void table_row(table *grid, row_kind kind, const char *const *texts) {
    if (kind == ROW_TITLE) table_finish(grid);
    add_cells(grid, kind, 0, texts);
}

void table_add(table *grid, const char *const *texts) {
    table_cell last = grid->cells[grid->count - 1];
    add_cells(grid, last.row, last.column + 1, texts);
}

void table_mark(table *grid) { grid->cells[grid->count - 1].is_marked = true; }

void table_free(table *grid) {
    for (size_t i = 0; i < grid->count; i++) free(grid->cells[i].text);
    free(grid->cells);
    *grid = (table){.text_columns = grid->text_columns};
}
