/* The report's two kinds of plot. Fill in the frame of a zeroed one, add data, and draw it, which
 * frees it. One with too little data is left out. */
#ifndef CHARTS_H
#define CHARTS_H

#include "render/document.h"
#include "results/row.h"

/* Past eight series the colours repeat, with other shapes. The limit of a series, which is dashed
 * and grey, is SERIES_LIMIT plus its number. All limits share the name of SERIES_LIMIT. */
enum { MAX_SERIES = 12, SERIES_LIMIT = MAX_SERIES, MAX_BAR_ROWS = 60 };

typedef struct {
    size_t panel, series;
    double x, y;
} curve_point;

typedef struct {
    double from, to;
} band;

/* scripts/gnuplot/curves.gp. Both axes are logarithmic unless y_from_zero. */
typedef struct {
    chart_frame frame;
    const char *x_label, *y_label;
    bool x_is_size, y_from_zero;
    short_text series[MAX_SERIES + 1];
    band bands[MAX_PANELS][LEVEL_BETWEEN + 1]; /* by level; the last is not drawn */
    curve_point *points;
    size_t count, capacity;
} curves;

/* Add each curve whole, from left to right. A missing y (NaN) is skipped. */
void curves_add(curves *chart, size_t panel, size_t series, double x, double y);
void curves_draw(document *doc, curves *chart);

/* Billions of parameters a second; NaN for NULL. */
double throughput(const result_row *row);
extern const char throughput_label[];

typedef struct {
    double value; /* 0: none */
    size_t series;
    char label[48];
} bar;

typedef struct {
    short_text label;
    bool is_title; /* a heading for the rows below */
    bar bars[MAX_PANELS];
} bar_row;

/* scripts/gnuplot/bars.gp. Ratios grow from 1 on a logarithmic axis; other values from 0. */
typedef struct {
    chart_frame frame;
    const char *x_label;
    bool is_ratio;
    bar_row rows[MAX_BAR_ROWS];
    size_t count;
} bars;

/* In the last row. */
void bars_set(bars *chart, size_t panel, size_t series, double value, const char *label);
void bars_draw(document *doc, const bars *chart);

#endif
