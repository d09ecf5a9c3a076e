#include <math.h>

#include "plot.h"
#include "smooth.h"
#include "text.h"

enum { MAX_SLICES = 2048, WIDTH = 960, HEIGHT = 440, KEY_ROW = 24 };

/* Some consecutive rows: the range of their samples, and the averages after the last. */
typedef struct {
    uint64_t last_row;
    double low, high;
    double averages[MAX_CURVES];
} slice;

static struct {
    uint64_t rows, rows_per_slice;
    size_t count;
    slice slices[MAX_SLICES];
} trace;

/* Makes room when all slices are in use. */
static void merge_neighbours(void) {
    trace.count /= 2;
    trace.rows_per_slice *= 2;
    for (size_t i = 0; i < trace.count; i++) {
        slice merged = trace.slices[2 * i + 1];
        merged.low = fmin(merged.low, trace.slices[2 * i].low);
        merged.high = fmax(merged.high, trace.slices[2 * i].high);
        trace.slices[i] = merged;
    }
}

void trace_add(double sample, const curve_set *set) {
    if (trace.rows == 0) trace.rows_per_slice = 1;
    if (trace.rows % trace.rows_per_slice == 0) {
        if (trace.count == MAX_SLICES) merge_neighbours();
        trace.slices[trace.count++] = (slice){.low = NAN, .high = NAN};
    }
    slice *last = &trace.slices[trace.count - 1];
    last->last_row = ++trace.rows;
    last->low = fmin(last->low, sample);
    last->high = fmax(last->high, sample);
    for (size_t i = 0; i < set->count; i++) last->averages[i] = set->curves[i].average;
}

static void write_curve(plot *figure, const curve_set *set, size_t index) {
    const curve *line = &set->curves[index];
    double window = 1 / (1 - line->beta);
    short_text title = text_format(
        "β = %.12g, %s: about %.*f sample%s", line->beta, start_names[line->start],
        window < 9.95 && fabs(window - round(window)) >= 0.05, window, window < 1.05 ? "" : "s");
    plot_series(figure, title.text);
    for (const slice *at = trace.slices; at < trace.slices + trace.count; at++)
        plot_point(figure, (double)at->last_row, at->averages[index]);
}

bool trace_plot(const curve_set *set, const char *column, const char *path) {
    plot figure;
    size_t key_rows = set->count / 2 + 1;
    plot_begin(&figure, "smooth", WIDTH, HEIGHT + KEY_ROW * (int)key_rows);
    plot_set_text(&figure, "column_name", column);
    plot_set_number(&figure, "rows", (double)trace.rows);
    plot_set_number(&figure, "rows_per_slice", (double)trace.rows_per_slice);
    plot_set_number(&figure, "curves", (double)set->count);
    plot_set_number(&figure, "starts", (double)set->starts);
    for (size_t i = 0; i < set->starts; i++)
        plot_set_number(&figure, text_format("start_%zu", i).text, set->curves[i].start);
    plot_table(&figure, "samples");
    for (const slice *at = trace.slices; at < trace.slices + trace.count; at++)
        PLOT_ROW(&figure, NULL, (double)at->last_row, at->low, at->high);
    plot_table(&figure, "averages");
    for (size_t i = 0; i < set->count; i++) write_curve(&figure, set, i);
    return plot_save(&figure, path);
}
