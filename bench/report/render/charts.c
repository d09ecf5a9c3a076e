#include "render/charts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* In pixels. The scripts get those that they lay out by. */
enum { LEGEND_ROW = 22, BAR_ROW = 22, HEADING_HEIGHT = 60 };
static const double character_width = 7.5;

/* A narrow plot has one panel, and leaves its headings to the page. */
typedef struct {
    size_t width, heading_height, curves_height, label_characters;
} layout;
static const layout wide = {960, HEADING_HEIGHT, 380, 40}, narrow = {400, 0, 320, 20};

const char throughput_label[] = "billion parameters a second";

double throughput(const result_row *row) { return row ? 1 / row->ns_per_param : NAN; }

typedef struct {
    plot *figure;
    layout size;
    double column_of[MAX_PANELS]; /* numbers the panels to draw from 1; 0 for the others */
    size_t panels;
} canvas;

static canvas choose_panels(plot *figure, const bool *used, size_t only) {
    canvas on = {figure, only == ALL_PANELS ? wide : narrow, {0}, 0};
    for (size_t i = 0; i < MAX_PANELS; i++)
        if (used[i] && (only == ALL_PANELS || only == i)) on.column_of[i] = (double)++on.panels;
    return on;
}

static size_t line_characters(const canvas *on) {
    return (size_t)((double)(on->size.width - 90) / character_width);
}

static void begin_chart(const canvas *on, const char *script, size_t height,
                        const chart_texts *texts) {
    bool has_headings = on->size.heading_height > 0;
    height += on->size.heading_height;
    plot_begin(on->figure, script, (int)on->size.width, (int)height);
    plot_set_number(on->figure, "width", (double)on->size.width);
    plot_set_number(on->figure, "height", (double)height);
    plot_set_number(on->figure, "heading_height", (double)on->size.heading_height);
    plot_set_text(on->figure, "heading",
                  has_headings ? text_shortened(texts->heading.text, 90).text : "");
    plot_set_text(on->figure, "subheading",
                  has_headings ? text_shortened(texts->subheading.text, line_characters(on)).text
                               : "");
    for (size_t i = 0; i < MAX_PANELS; i++)
        if (on->column_of[i] != 0)
            plot_set_text(on->figure, text_format("panel_%g", on->column_of[i]).text,
                          text_shortened(texts->panels[i].text, 36).text);
    plot_set_number(on->figure, "panels", (double)on->panels);
}

static picture picture_of(const chart_texts *texts, bool (*draw)(plot *, const void *, size_t),
                          const void *chart) {
    return (picture){texts->file.text,
                     texts->heading.text,
                     texts->subheading.text,
                     texts->caption.text,
                     draw,
                     chart};
}

static void write_numbers(plot *figure, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) plot_cell_number(figure, numbers[i]);
}

/* ---- Curves ---- */

void curves_add(curves *chart, size_t panel, size_t series, double x, double y) {
    if (!(y > 0) || isinf(y)) return;
    chart->points =
        cli_make_room(chart->points, chart->count, &chart->capacity, sizeof *chart->points);
    chart->points[chart->count++] = (curve_point){panel, series, x, y, false};
}

void curves_add_limit(curves *chart, size_t panel, size_t series, double x, double y) {
    size_t count = chart->count;
    curves_add(chart, panel, series, x, y);
    if (chart->count > count) chart->points[count].is_limit = true;
}

static size_t series_of(const curve_point *point) {
    return point->is_limit ? SERIES_LIMIT : point->series;
}

typedef struct {
    bool panels[MAX_PANELS], series[MAX_SERIES + 1];
    double x_low, x_high, y_low[MAX_PANELS], y_high[MAX_PANELS];
} extent;

static extent measure(const curves *chart) {
    extent seen = {.x_low = INFINITY};
    for (size_t i = 0; i < MAX_PANELS; i++) seen.y_low[i] = INFINITY;
    for (const curve_point *point = chart->points; point < chart->points + chart->count; point++) {
        seen.panels[point->panel] = seen.series[series_of(point)] = true;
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
        if (column_of[i] == 0) continue;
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

static legend_grid lay_out_legend(const canvas *on, const curves *chart, const extent *seen) {
    size_t entries = 0, longest = 0;
    for (size_t i = 0; i <= MAX_SERIES; i++) {
        if (!seen->series[i]) continue;
        size_t length = strlen(text_shortened(chart->series[i].text, wide.label_characters).text);
        if (length > longest) longest = length;
        entries++;
    }
    legend_grid grid = {.characters = longest + 7 /* for the sample of the line */};
    grid.columns =
        grid.characters < line_characters(on) ? line_characters(on) / grid.characters : 1;
    grid.rows = (entries + grid.columns - 1) / grid.columns;
    return grid;
}

static void write_legend(plot *figure, const curves *chart, const extent *seen, legend_grid grid) {
    plot_set_number(figure, "legend_height", (double)(grid.rows * LEGEND_ROW));
    plot_table(figure, "legend");
    for (size_t i = 0, placed = 0; i <= MAX_SERIES; i++) {
        if (!seen->series[i]) continue;
        double x = (double)(placed % grid.columns * grid.characters) * character_width;
        size_t y = placed++ / grid.columns * LEGEND_ROW;
        write_numbers(figure, (double[]){(double)i, x, (double)y}, 3);
        plot_cell_text(figure, text_shortened(chart->series[i].text, wide.label_characters).text);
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
        if (column_of[at->panel] == 0) continue;
        if (i > 0 && (at[-1].panel != at->panel || at[-1].series != at->series ||
                      at[-1].is_limit != at->is_limit))
            plot_end_row(figure);
        write_numbers(figure, (double[]){column_of[at->panel], (double)series_of(at), at->x, at->y},
                      4);
        plot_end_row(figure);
    }
}

static bool draw_curves(plot *figure, const void *context, size_t panel) {
    const curves *chart = context;
    extent seen = measure(chart);
    canvas on = choose_panels(figure, seen.panels, panel);
    if (on.panels == 0) return false;
    legend_grid legend = lay_out_legend(&on, chart, &seen);
    begin_chart(&on, "curves", on.size.curves_height + legend.rows * LEGEND_ROW, &chart->texts);
    plot_set_text(figure, "x_label", chart->x_label);
    plot_set_text(figure, "y_label", chart->y_label);
    plot_set_number(figure, "limit_series", SERIES_LIMIT);
    plot_set_number(figure, "x_is_size", chart->x_is_size);
    plot_set_number(figure, "x_low", seen.x_low);
    plot_set_number(figure, "x_high", seen.x_high);
    write_y_ranges(figure, chart, &seen, on.column_of);
    write_legend(figure, chart, &seen, legend);
    write_levels(figure, chart, on.column_of);
    write_points(figure, chart, on.column_of);
    return true;
}

void curves_draw(document *doc, curves *chart) {
    extent seen = measure(chart);
    picture shown = picture_of(&chart->texts, draw_curves, chart);
    if (seen.x_low < seen.x_high) document_picture(doc, &shown);
    free(chart->points);
    *chart = (curves){0};
}

/* ---- Bars ---- */

void bars_set(bar_row *row, size_t panel, size_t series, double value, const char *label) {
    if (!(value > 0)) return;
    row->bars[panel] = (bar){.value = value, .series = series};
    snprintf(row->bars[panel].label, sizeof row->bars[panel].label, "%s", label);
}

static void write_bar_rows(const canvas *on, const bars *chart) {
    size_t longest = 0;
    plot_table(on->figure, "rows");
    for (size_t i = 0; i < chart->count; i++) {
        const bar_row *row = &chart->rows[i];
        short_text label = text_shortened(
            row->label.text, row->is_title ? line_characters(on) : on->size.label_characters);
        if (!row->is_title && strlen(label.text) > longest) longest = strlen(label.text);
        write_numbers(on->figure, (double[]){(double)i, row->is_title}, 2);
        plot_cell_text(on->figure, label.text);
        plot_end_row(on->figure);
    }
    plot_set_number(on->figure, "row_count", (double)chart->count);
    plot_set_number(on->figure, "label_characters",
                    fmin((double)longest, (double)on->size.label_characters));
}

/* The lowest value, or infinity. */
static double find_used_panels(const bars *chart, bool used[MAX_PANELS]) {
    double low = INFINITY;
    for (size_t i = 0; i < chart->count * MAX_PANELS; i++) {
        double value = chart->rows[i / MAX_PANELS].bars[i % MAX_PANELS].value;
        used[i % MAX_PANELS] |= value != 0;
        if (value != 0) low = fmin(low, value);
    }
    return low;
}

static bool draw_bars(plot *figure, const void *context, size_t panel) {
    const bars *chart = context;
    bool used[MAX_PANELS] = {0};
    double low = find_used_panels(chart, used);
    canvas on = choose_panels(figure, used, panel);
    if (on.panels == 0) return false;
    begin_chart(&on, "bars", 90 + chart->count * BAR_ROW, &chart->texts);
    plot_set_text(figure, "x_label", chart->x_label);
    plot_set_number(figure, "is_ratio", chart->is_ratio);
    plot_set_number(figure, "x_low", low);
    write_bar_rows(&on, chart);
    plot_table(figure, "bars");
    for (size_t i = 0; i < chart->count * MAX_PANELS; i++) {
        size_t row = i / MAX_PANELS;
        const bar *at = &chart->rows[row].bars[i % MAX_PANELS];
        if (at->value == 0) continue;
        write_numbers(
            figure,
            (double[]){on.column_of[i % MAX_PANELS], (double)at->series, (double)row, at->value},
            4);
        plot_cell_text(figure, at->label);
        plot_end_row(figure);
    }
    return true;
}

void bars_draw(document *doc, const bars *chart) {
    picture shown = picture_of(&chart->texts, draw_bars, chart);
    if (isfinite(find_used_panels(chart, (bool[MAX_PANELS]){0}))) document_picture(doc, &shown);
}
