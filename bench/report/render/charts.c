#include "render/charts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* In pixels, and in characters. The scripts get those that they lay out by. */
enum { WIDTH = 960, CURVES_HEIGHT = 440, LEGEND_ROW = 22, BARS_FRAME = 150, BAR_ROW = 22 };
enum { LINE_CHARACTERS = 116, LEGEND_SAMPLE = 7, LONGEST_LABEL = 40 };

const char throughput_label[] = "billion parameters a second";

double throughput(const result_row *row) { return row ? 1 / row->ns_per_param : NAN; }

/* `column_of` numbers the used panels from 1; unused ones take up no room. */
static void begin_chart(plot *figure, const char *script, size_t height, const chart_texts *texts,
                        const bool *used, double *column_of) {
    plot_begin(figure, script, WIDTH, (int)height);
    plot_set_number(figure, "width", WIDTH);
    plot_set_number(figure, "height", (double)height);
    plot_set_text(figure, "heading", text_shortened(texts->heading.text, 90).text);
    plot_set_text(figure, "subheading",
                  text_shortened(texts->subheading.text, LINE_CHARACTERS).text);
    size_t panels = 0;
    for (size_t i = 0; i < MAX_PANELS; i++) {
        if (!used[i]) continue;
        column_of[i] = (double)++panels;
        plot_set_text(figure, text_format("panel_%zu", panels).text,
                      text_shortened(texts->panels[i].text, LONGEST_LABEL).text);
    }
    plot_set_number(figure, "panels", (double)panels);
}

static void write_numbers(plot *figure, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) plot_cell_number(figure, numbers[i]);
}

/* ---- Curves ---- */

void curves_add(curves *chart, size_t panel, size_t series, double x, double y) {
    if (!(y > 0) || isinf(y)) return;
    chart->points =
        cli_make_room(chart->points, chart->count, &chart->capacity, sizeof *chart->points);
    chart->points[chart->count++] = (curve_point){panel, series, x, y};
}

typedef struct {
    bool panels[MAX_PANELS], series[MAX_SERIES + 1];
    double x_low, x_high, y_low[MAX_PANELS], y_high[MAX_PANELS];
} extent;

static extent measure(const curves *chart) {
    extent seen = {.x_low = INFINITY};
    for (size_t i = 0; i < MAX_PANELS; i++) seen.y_low[i] = INFINITY;
    for (const curve_point *point = chart->points; point < chart->points + chart->count; point++) {
        seen.panels[point->panel] = seen.series[point->series] = true;
        seen.x_low = fmin(seen.x_low, point->x);
        seen.x_high = fmax(seen.x_high, point->x);
        seen.y_low[point->panel] = fmin(seen.y_low[point->panel], point->y);
        seen.y_high[point->panel] = fmax(seen.y_high[point->panel], point->y);
    }
    return seen;
}

/* Panels share an axis, unless that would squash one of them. */
static void write_y_ranges(plot *figure, const curves *chart, const extent *seen,
                           const double *column_of) {
    double low = INFINITY, high = 0, lowest_high = INFINITY;
    for (size_t i = 0; i < MAX_PANELS; i++) {
        if (!seen->panels[i]) continue;
        low = fmin(low, seen->y_low[i]);
        high = fmax(high, seen->y_high[i]);
        lowest_high = fmin(lowest_high, seen->y_high[i]);
    }
    bool shared = high < 4 * lowest_high;
    plot_set_number(figure, "y_is_shared", shared);
    plot_set_number(figure, "y_is_log", !chart->y_from_zero);
    for (size_t i = 0; i < MAX_PANELS; i++) {
        if (!seen->panels[i]) continue;
        plot_set_number(figure, text_format("y_low_%g", column_of[i]).text,
                        chart->y_from_zero ? 0
                        : shared           ? low
                                           : seen->y_low[i]);
        plot_set_number(figure, text_format("y_high_%g", column_of[i]).text,
                        shared ? high : seen->y_high[i]);
    }
}

typedef struct {
    size_t rows, columns, characters;
} legend_grid;

static legend_grid lay_out_legend(const curves *chart, const extent *seen) {
    size_t entries = 0, longest = 0;
    for (size_t i = 0; i <= MAX_SERIES; i++) {
        if (!seen->series[i]) continue;
        size_t length = strlen(text_shortened(chart->series[i].text, LONGEST_LABEL).text);
        if (length > longest) longest = length;
        entries++;
    }
    legend_grid grid = {.characters = longest + LEGEND_SAMPLE};
    grid.columns = grid.characters < LINE_CHARACTERS ? LINE_CHARACTERS / grid.characters : 1;
    grid.rows = (entries + grid.columns - 1) / grid.columns;
    return grid;
}

static void write_legend(plot *figure, const curves *chart, const extent *seen, legend_grid grid) {
    plot_set_number(figure, "legend_height", (double)(grid.rows * LEGEND_ROW));
    plot_table(figure, "legend");
    for (size_t i = 0, placed = 0; i <= MAX_SERIES; i++) {
        if (!seen->series[i]) continue;
        size_t x = placed % grid.columns * grid.characters * (WIDTH - 80) / LINE_CHARACTERS;
        size_t y = placed++ / grid.columns * LEGEND_ROW;
        write_numbers(figure, (double[]){(double)i, (double)x, (double)y}, 3);
        plot_cell_text(figure, text_shortened(chart->series[i].text, LONGEST_LABEL).text);
        plot_end_row(figure);
    }
}

static void write_levels(plot *figure, const curves *chart, const double *column_of) {
    plot_table(figure, "levels");
    write_numbers(figure, (double[]){0, 1, 1, 0}, 4); /* gnuplot warns of an empty table */
    plot_cell_text(figure, "-");
    plot_end_row(figure);
    for (size_t panel = 0; panel < MAX_PANELS; panel++) {
        for (size_t level = 0; level < LEVELS; level++) {
            band own = chart->bands[panel][level];
            if (own.to <= own.from) continue;
            write_numbers(figure, (double[]){column_of[panel], own.from, own.to, (double)level}, 4);
            plot_cell_text(figure, level_names[level]);
            plot_end_row(figure);
        }
    }
}

static void write_points(plot *figure, const curves *chart, const double *column_of) {
    plot_table(figure, "points");
    for (size_t i = 0; i < chart->count; i++) {
        const curve_point *at = &chart->points[i];
        if (i > 0 && (at[-1].panel != at->panel || at[-1].series != at->series))
            plot_end_row(figure);
        write_numbers(figure, (double[]){column_of[at->panel], (double)at->series, at->x, at->y},
                      4);
        plot_end_row(figure);
    }
}

void curves_draw(document *doc, curves *chart) {
    extent seen = measure(chart);
    if (document_wants_plots(doc) && seen.x_low < seen.x_high) {
        plot figure;
        double column_of[MAX_PANELS] = {0};
        legend_grid legend = lay_out_legend(chart, &seen);
        begin_chart(&figure, "curves", CURVES_HEIGHT + legend.rows * LEGEND_ROW, &chart->texts,
                    seen.panels, column_of);
        plot_set_text(&figure, "x_label", chart->x_label);
        plot_set_text(&figure, "y_label", chart->y_label);
        plot_set_number(&figure, "limit_series", SERIES_LIMIT);
        plot_set_number(&figure, "x_is_size", chart->x_is_size);
        plot_set_number(&figure, "x_low", seen.x_low);
        plot_set_number(&figure, "x_high", seen.x_high);
        write_y_ranges(&figure, chart, &seen, column_of);
        write_legend(&figure, chart, &seen, legend);
        write_levels(&figure, chart, column_of);
        write_points(&figure, chart, column_of);
        document_plot(doc, &figure, chart->texts.file.text, chart->texts.caption.text);
    }
    free(chart->points);
    *chart = (curves){0};
}

/* ---- Bars ---- */

void bars_set(bar_row *row, size_t panel, size_t series, double value, const char *label) {
    if (!(value > 0)) return;
    row->bars[panel] = (bar){.value = value, .series = series};
    snprintf(row->bars[panel].label, sizeof row->bars[panel].label, "%s", label);
}

static void write_bar_rows(plot *figure, const bars *chart) {
    size_t longest = 0;
    plot_table(figure, "rows");
    for (size_t i = 0; i < chart->count; i++) {
        const bar_row *row = &chart->rows[i];
        short_text label =
            text_shortened(row->label.text, row->is_title ? LINE_CHARACTERS : LONGEST_LABEL);
        if (!row->is_title && strlen(label.text) > longest) longest = strlen(label.text);
        write_numbers(figure, (double[]){(double)i, row->is_title}, 2);
        plot_cell_text(figure, label.text);
        plot_end_row(figure);
    }
    plot_set_number(figure, "row_count", (double)chart->count);
    plot_set_number(figure, "label_characters", fmin((double)longest, LONGEST_LABEL));
}

void bars_draw(document *doc, const bars *chart) {
    bool used[MAX_PANELS] = {0};
    double low = INFINITY, column_of[MAX_PANELS] = {0};
    for (size_t i = 0; i < chart->count * MAX_PANELS; i++) {
        double value = chart->rows[i / MAX_PANELS].bars[i % MAX_PANELS].value;
        if (value == 0) continue;
        used[i % MAX_PANELS] = true;
        low = fmin(low, value);
    }
    if (!document_wants_plots(doc) || isinf(low)) return;

    plot figure;
    begin_chart(&figure, "bars", BARS_FRAME + chart->count * BAR_ROW, &chart->texts, used,
                column_of);
    plot_set_text(&figure, "x_label", chart->x_label);
    plot_set_number(&figure, "is_ratio", chart->is_ratio);
    plot_set_number(&figure, "x_low", low);
    write_bar_rows(&figure, chart);
    plot_table(&figure, "bars");
    for (size_t i = 0; i < chart->count * MAX_PANELS; i++) {
        size_t row = i / MAX_PANELS, panel = i % MAX_PANELS;
        const bar *at = &chart->rows[row].bars[panel];
        if (at->value == 0) continue;
        write_numbers(&figure,
                      (double[]){column_of[panel], (double)at->series, (double)row, at->value}, 4);
        plot_cell_text(&figure, at->label);
        plot_end_row(&figure);
    }
    document_plot(doc, &figure, chart->texts.file.text, chart->texts.caption.text);
}
