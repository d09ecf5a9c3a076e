/* The report's plots: curves, or horizontal bars, in panels side by side. Name the kind and the
 * texts of a chart, add its data, and give it to document_chart. */
#ifndef CHARTS_H
#define CHARTS_H

#include "plot.h"
#include "results/row.h"

/* Past eight series the colours repeat, with other shapes. The limit of a series, which is dashed
 * and grey, is SERIES_LIMIT plus its number. All limits share the name of SERIES_LIMIT. */
enum { MAX_SERIES = 12, SERIES_LIMIT = MAX_SERIES, MAX_BAR_ROWS = 60 };
enum { MAX_PANELS = 4, ALL_PANELS = MAX_PANELS };

/* scripts/gnuplot/curves.gp draws curves over parameters or over small counts. bars.gp draws bars
 * that grow from 0, or ratios that grow from 1 on a logarithmic axis. */
typedef enum { CHART_SIZES, CHART_COUNTS, CHART_BARS, CHART_RATIOS } chart_kind;

typedef struct {
    size_t panel, series;
    double x, y;    /* of a bar: its row and its length */
    char label[48]; /* at the end of a bar */
} chart_point;

typedef struct {
    double from, to;
} band;

typedef struct {
    short_text label;
    bool is_title; /* a heading for the rows below */
} bar_row;

typedef struct {
    chart_kind kind;
    short_text file, heading, subheading, caption; /* `file` has no folder or extension */
    short_text panels[MAX_PANELS];
    const char *x_label, *y_label; /* by default, "parameters" and the unit of `throughput` */

    /* For curves. Both axes are logarithmic unless y_from_zero. */
    bool y_from_zero;
    short_text series[MAX_SERIES + 1];
    band bands[MAX_PANELS][LEVEL_BETWEEN + 1]; /* by level; the last is not drawn */

    bar_row rows[MAX_BAR_ROWS];
    chart_point *points;
    size_t row_count, count, capacity;
    bool has_data[MAX_PANELS];
} report_chart;

/* Add each curve whole, from left to right. A bar goes into the last row. A missing value (NaN) is
 * skipped. */
void chart_add(report_chart *chart, size_t panel, size_t series, double x, double y);
void chart_add_bar(report_chart *chart, size_t panel, size_t series, double length,
                   const char *label);

/* Whether there is a bar, or a curve with two points. */
bool chart_has_enough(const report_chart *chart);

/* Begins and fills a plot: with ALL_PANELS, or for a phone with one panel alone. */
void chart_draw(plot *figure, const report_chart *chart, size_t panel);

/* Billions of parameters a second; NaN for NULL. */
double throughput(const result_row *row);

#endif
