#include "trace.h"

#include <math.h>

#include "cli.h"
#include "plot.h"

enum { MAX_SLICES = 2048, WIDTH = 960, HEIGHT = 440, KEY_ROW = 24 };

/* Some consecutive rows: the range of their samples, and the averages after the last. */
typedef struct {
    uint64_t last_row;
    double low, high;
    double averages[MAX_CURVES];
} slice;

struct trace {
    uint64_t rows, rows_per_slice;
    size_t count;
    slice slices[MAX_SLICES];
};

trace *trace_create(void) {
    trace *picture = cli_allocate(1, sizeof *picture);
    picture->rows_per_slice = 1;
    return picture;
}

static void merge_neighbours(trace *picture) {
    picture->count /= 2;
    picture->rows_per_slice *= 2;
    for (size_t i = 0; i < picture->count; i++) {
        slice merged = picture->slices[2 * i + 1];
        merged.low = fmin(merged.low, picture->slices[2 * i].low);
        merged.high = fmax(merged.high, picture->slices[2 * i].high);
        picture->slices[i] = merged;
    }
}

void trace_add(trace *picture, double sample, const curve_set *set) {
    if (picture->rows % picture->rows_per_slice == 0) {
        if (picture->count == MAX_SLICES) merge_neighbours(picture);
        picture->slices[picture->count++] = (slice){.low = NAN, .high = NAN};
    }
    slice *last = &picture->slices[picture->count - 1];
    last->last_row = ++picture->rows;
    last->low = fmin(last->low, sample);
    last->high = fmax(last->high, sample);
    for (size_t i = 0; i < set->count; i++) last->averages[i] = set->curves[i].average;
}

static void write_curve(plot *figure, const trace *picture, const curve_set *set, size_t index) {
    const curve *line = &set->curves[index];
    char title[128];
    double window = 1 / (1 - line->beta);
    snprintf(title, sizeof title, "β = %.12g, %s: about %.*f sample%s", line->beta,
             start_names[line->start], window < 9.95 && fabs(window - round(window)) >= 0.05,
             window, window < 1.05 ? "" : "s");
    plot_series(figure, title);
    for (const slice *at = picture->slices; at < picture->slices + picture->count; at++)
        plot_point(figure, (double)at->last_row, at->averages[index]);
}

bool trace_plot(const trace *picture, const curve_set *set, const char *column, const char *path) {
    plot figure;
    size_t key_rows = set->count / 2 + 1;
    plot_begin(&figure, "smooth", WIDTH, HEIGHT + KEY_ROW * (int)key_rows);
    plot_set_text(&figure, "column_name", column);
    plot_set_number(&figure, "rows", (double)picture->rows);
    plot_set_number(&figure, "rows_per_slice", (double)picture->rows_per_slice);
    plot_set_number(&figure, "curves", (double)set->count);
    plot_set_number(&figure, "starts", (double)set->starts);
    for (size_t i = 0; i < set->starts; i++) {
        char name[32];
        snprintf(name, sizeof name, "start_%zu", i);
        plot_set_number(&figure, name, set->curves[i].start);
    }
    plot_table(&figure, "samples");
    for (const slice *at = picture->slices; at < picture->slices + picture->count; at++) {
        plot_cell_number(&figure, (double)at->last_row);
        plot_cell_number(&figure, at->low);
        plot_cell_number(&figure, at->high);
        plot_end_row(&figure);
    }
    plot_table(&figure, "averages");
    for (size_t i = 0; i < set->count; i++) write_curve(&figure, picture, set, i);
    return plot_save(&figure, path);
}
