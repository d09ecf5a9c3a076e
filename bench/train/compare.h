/* The two kinds of comparison. Each runs the contenders and prints a table, and fills whichever of
 * the CSV and the plot is not NULL. It begins the plot; the caller saves it.
 * After an interrupt, all three hold the runs that had finished. Each returns how many did; with
 * none, it begins no plot. */
#ifndef COMPARE_H
#define COMPARE_H

#include "options.h"
#include "plot.h"

typedef struct {
    FILE *table;
    csv_writer *csv;
    plot *figure;
} comparison_outputs;

size_t compare_training(train_options *options, const comparison_outputs *out);
size_t compare_descents(const train_options *options, const comparison_outputs *out);

/* For both kinds: begins a plot with room under its panels for the legend, which has two columns
 * where they fit. */
static inline void comparison_begin_plot(plot *figure, const char *script, int panels_height,
                                         size_t entries, int widest_entry, const char *heading) {
    int rows = widest_entry <= 42 ? ((int)entries + 1) / 2 : (int)entries;
    int legend_height = 24 * rows + 12, height = panels_height + legend_height;
    plot_begin(figure, script, 900, height);
    plot_set_text(figure, "heading", heading);
    plot_set_number(figure, "count", (double)entries);
    plot_set_number(figure, "legend_rows", rows);
    plot_set_number(figure, "legend_top", (double)legend_height / height);
    plot_set_number(figure, "pixel", 1.0 / height);
}

#endif
