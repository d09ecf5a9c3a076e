#include "render/charts.h"

#include <math.h>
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

double throughput(const result_row *row) { return row ? 1 / row->ns_per_param : NAN; }

static bool has_bars(const report_chart *chart) { return chart->kind >= CHART_BARS; }

void chart_add(report_chart *chart, size_t panel, size_t series, double x, double y) {
    if (!(y > 0) || isinf(y)) return;
    chart->points =
        cli_make_room(chart->points, chart->count, &chart->capacity, sizeof *chart->points);
    chart->points[chart->count++] = (chart_point){panel, series, x, y, ""};
    chart->has_data[panel] = true;
}

void chart_add_bar(report_chart *chart, size_t panel, size_t series, double length,
                   const char *label) {
    size_t index = chart->count;
    chart_add(chart, panel, series, (double)chart->row_count - 1, length);
    if (index < chart->count)
        snprintf(chart->points[index].label, sizeof chart->points->label, "%s", label);
}

bool chart_has_enough(const report_chart *chart) {
    for (size_t i = 0; i < chart->count; i++)
        if (has_bars(chart) || chart->points[i].x != chart->points->x) return true;
    return false;
}

static size_t line_characters(layout size) {
    return (size_t)((double)(size.width - 90) / character_width);
}

static void begin_plot(plot *figure, const char *script, layout size, size_t height) {
    height += size.heading_height;
    plot_begin(figure, script, (int)size.width, (int)height);
    plot_set_number(figure, "width", (double)size.width);
    plot_set_number(figure, "height", (double)height);
    plot_set_number(figure, "heading_height", (double)size.heading_height);
}

typedef struct {
    size_t series[MAX_SERIES + 1], count; /* those that have points */
    size_t columns, characters;           /* of an entry */
} legend;

static legend lay_out_legend(const report_chart *chart, layout size) {
    bool has_points[MAX_SERIES + 1] = {0};
    for (const chart_point *at = chart->points; at < chart->points + chart->count; at++)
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

static void write_legend(plot *figure, const report_chart *chart, const legend *key) {
    plot_table(figure, "legend");
    for (size_t i = 0; i < key->count; i++) {
        size_t x = i % key->columns * key->characters, y = i / key->columns * LEGEND_ROW;
        short_text name = text_shortened(chart->series[key->series[i]].text, wide.label_characters);
        PLOT_ROW(figure, name.text, (double)key->series[i], (double)x * character_width, (double)y);
    }
}

static void write_levels(plot *figure, const report_chart *chart) {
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

static void begin_curves(plot *figure, const report_chart *chart, layout size) {
    legend key = lay_out_legend(chart, size);
    size_t legend_height = (key.count + key.columns - 1) / key.columns * LEGEND_ROW;
    begin_plot(figure, "curves", size, size.curves_height + legend_height);
    plot_set_text(figure, "y_label",
                  chart->y_label ? chart->y_label : "billion parameters a second");
    plot_set_number(figure, "limit_series", SERIES_LIMIT);
    plot_set_number(figure, "x_is_size", chart->kind == CHART_SIZES);
    plot_set_number(figure, "y_is_log", !chart->y_from_zero);
    plot_set_number(figure, "legend_height", (double)legend_height);
    write_legend(figure, chart, &key);
    write_levels(figure, chart);
}

static void begin_bars(plot *figure, const report_chart *chart, layout size) {
    begin_plot(figure, "bars", size, 90 + chart->row_count * BAR_ROW);
    plot_set_number(figure, "is_ratio", chart->kind == CHART_RATIOS);
    plot_table(figure, "rows");
    for (size_t i = 0; i < chart->row_count; i++) {
        const bar_row *row = &chart->rows[i];
        size_t room = row->is_title ? line_characters(size) : size.label_characters;
        PLOT_ROW(figure, text_shortened(row->label.text, room).text, (double)i, row->is_title);
    }
}

/* A script gets the data of all panels, so that one drawn alone keeps their scale. */
void chart_draw(plot *figure, const report_chart *chart, size_t panel) {
    layout size = panel == ALL_PANELS ? wide : narrow;
    (has_bars(chart) ? begin_bars : begin_curves)(figure, chart, size);
    short_text heading = text_shortened(chart->heading.text, 90);
    short_text subheading = text_shortened(chart->subheading.text, line_characters(size));
    plot_set_text(figure, "heading", size.heading_height ? heading.text : "");
    plot_set_text(figure, "subheading", size.heading_height ? subheading.text : "");
    plot_set_text(figure, "x_label", chart->x_label ? chart->x_label : "parameters");

    short_text used = {""};
    for (size_t i = 0; i < MAX_PANELS; i++) {
        if (!chart->has_data[i]) continue;
        used = text_format("%s %zu", used.text, i);
        plot_set_text(figure, text_format("panel_%zu", i).text,
                      text_shortened(chart->panels[i].text, 36).text);
    }
    plot_set_text(figure, "used", used.text);
    plot_set_text(figure, "shown", panel == ALL_PANELS ? used.text : text_count(panel, NULL).text);

    plot_table(figure, "points");
    for (const chart_point *at = chart->points; at < chart->points + chart->count; at++) {
        if (at > chart->points && (at[-1].panel != at->panel || at[-1].series != at->series))
            plot_end_row(figure);
        PLOT_ROW(figure, has_bars(chart) ? at->label : NULL, (double)at->panel, (double)at->series,
                 at->x, at->y);
    }
}
