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

static layout layout_for(size_t panel) { return panel == ALL_PANELS ? wide : narrow; }

static size_t line_characters(layout size) {
    return (size_t)((double)(size.width - 90) / character_width);
}

/* A script gets the data of all panels, so that one drawn alone keeps their scale. */
static void begin_chart(plot *figure, const char *script, size_t height, const chart_frame *frame,
                        size_t panel) {
    layout size = layout_for(panel);
    height += size.heading_height;
    plot_begin(figure, script, (int)size.width, (int)height);
    plot_set_number(figure, "width", (double)size.width);
    plot_set_number(figure, "height", (double)height);
    plot_set_number(figure, "heading_height", (double)size.heading_height);
    short_text heading = text_shortened(frame->heading.text, 90);
    short_text subheading = text_shortened(frame->subheading.text, line_characters(size));
    plot_set_text(figure, "heading", size.heading_height ? heading.text : "");
    plot_set_text(figure, "subheading", size.heading_height ? subheading.text : "");
    short_text used = {""};
    for (size_t i = 0; i < MAX_PANELS; i++) {
        if (!frame->has_data[i]) continue;
        used = text_format("%s %zu", used.text, i);
        plot_set_text(figure, text_format("panel_%zu", i).text,
                      text_shortened(frame->panels[i].text, 36).text);
    }
    plot_set_text(figure, "used", used.text);
    plot_set_text(figure, "shown", panel == ALL_PANELS ? used.text : text_count(panel, NULL).text);
}

/* ---- Curves ---- */

void curves_add(curves *chart, size_t panel, size_t series, double x, double y) {
    if (!(y > 0) || isinf(y)) return;
    chart->points =
        cli_make_room(chart->points, chart->count, &chart->capacity, sizeof *chart->points);
    chart->points[chart->count++] = (curve_point){panel, series, x, y};
    chart->frame.has_data[panel] = true;
}

typedef struct {
    size_t series[MAX_SERIES + 1], count; /* those that have points */
    size_t columns, characters;           /* of an entry */
} legend;

static legend lay_out_legend(const curves *chart, layout size) {
    bool has_points[MAX_SERIES + 1] = {0};
    for (const curve_point *at = chart->points; at < chart->points + chart->count; at++)
        has_points[at->series < SERIES_LIMIT ? at->series : SERIES_LIMIT] = true;
    legend key = {0};
    for (size_t i = 0; i <= MAX_SERIES; i++) {
        if (!has_points[i]) continue;
        size_t length = strlen(text_shortened(chart->series[i].text, wide.label_characters).text);
        if (length > key.characters) key.characters = length;
        key.series[key.count++] = i;
    }
    key.characters += 7; /* for the sample of the line */
    key.columns =
        key.characters < line_characters(size) ? line_characters(size) / key.characters : 1;
    return key;
}

static void write_legend(plot *figure, const curves *chart, const legend *key) {
    plot_table(figure, "legend");
    for (size_t i = 0; i < key->count; i++) {
        size_t x = i % key->columns * key->characters, y = i / key->columns * LEGEND_ROW;
        short_text name = text_shortened(chart->series[key->series[i]].text, wide.label_characters);
        PLOT_ROW(figure, name.text, (double)key->series[i], (double)x * character_width, (double)y);
    }
}

static void write_levels(plot *figure, const curves *chart) {
    plot_table(figure, "levels");
    PLOT_ROW(figure, "-", -1, 1, 1, 0); /* gnuplot warns of an empty table */
    for (size_t panel = 0; panel < MAX_PANELS; panel++) {
        for (memory_level level = 0; level < LEVELS; level++) {
            band own = chart->bands[panel][level];
            if (own.from < own.to)
                PLOT_ROW(figure, level_names[level], (double)panel, own.from, own.to, level);
        }
    }
}

static void draw_curves(plot *figure, const void *context, size_t panel) {
    const curves *chart = context;
    layout size = layout_for(panel);
    legend key = lay_out_legend(chart, size);
    size_t legend_height = (key.count + key.columns - 1) / key.columns * LEGEND_ROW;
    begin_chart(figure, "curves", size.curves_height + legend_height, &chart->frame, panel);
    plot_set_text(figure, "x_label", chart->x_label);
    plot_set_text(figure, "y_label", chart->y_label);
    plot_set_number(figure, "limit_series", SERIES_LIMIT);
    plot_set_number(figure, "x_is_size", chart->x_is_size);
    plot_set_number(figure, "y_is_log", !chart->y_from_zero);
    plot_set_number(figure, "legend_height", (double)legend_height);
    write_legend(figure, chart, &key);
    write_levels(figure, chart);
    plot_table(figure, "points");
    for (const curve_point *at = chart->points; at < chart->points + chart->count; at++) {
        if (at > chart->points && (at[-1].panel != at->panel || at[-1].series != at->series))
            plot_end_row(figure);
        PLOT_ROW(figure, NULL, (double)at->panel, (double)at->series, at->x, at->y);
    }
}

void curves_draw(document *doc, curves *chart) {
    bool has_width = false;
    for (size_t i = 1; i < chart->count; i++) has_width |= chart->points[i].x != chart->points->x;
    if (has_width) document_picture(doc, &chart->frame, draw_curves, chart);
    free(chart->points);
}

/* ---- Bars ---- */

void bars_set(bars *chart, size_t panel, size_t series, double value, const char *label) {
    if (!(value > 0)) return;
    bar *own = &chart->rows[chart->count - 1].bars[panel];
    *own = (bar){.value = value, .series = series};
    snprintf(own->label, sizeof own->label, "%s", label);
    chart->frame.has_data[panel] = true;
}

static void write_bar_rows(plot *figure, const bars *chart, layout size) {
    size_t longest = 0;
    plot_table(figure, "rows");
    for (size_t i = 0; i < chart->count; i++) {
        const bar_row *row = &chart->rows[i];
        short_text label = text_shortened(row->label.text, row->is_title ? line_characters(size)
                                                                         : size.label_characters);
        if (!row->is_title && strlen(label.text) > longest) longest = strlen(label.text);
        PLOT_ROW(figure, label.text, (double)i, row->is_title);
    }
    plot_set_number(figure, "label_characters",
                    fmin((double)longest, (double)size.label_characters));
}

static void draw_bars(plot *figure, const void *context, size_t panel) {
    const bars *chart = context;
    begin_chart(figure, "bars", 90 + chart->count * BAR_ROW, &chart->frame, panel);
    plot_set_text(figure, "x_label", chart->x_label);
    plot_set_number(figure, "is_ratio", chart->is_ratio);
    write_bar_rows(figure, chart, layout_for(panel));
    plot_table(figure, "bars");
    for (size_t row = 0; row < chart->count; row++) {
        for (size_t i = 0; i < MAX_PANELS; i++) {
            const bar *at = &chart->rows[row].bars[i];
            if (at->value != 0)
                PLOT_ROW(figure, at->label, (double)i, (double)at->series, (double)row, at->value);
        }
    }
}

void bars_draw(document *doc, const bars *chart) {
    if (memchr(chart->frame.has_data, true, sizeof chart->frame.has_data))
        document_picture(doc, &chart->frame, draw_bars, chart);
}
