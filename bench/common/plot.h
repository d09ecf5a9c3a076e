/* Draws a script of scripts/gnuplot/, which the build embeds, with variables and tables of data.
 *
 *     plot figure;
 *     plot_begin(&figure, "smooth", 900, 480);
 *     plot_set_text(&figure, "heading", name);
 *     plot_table(&figure, "curves");
 *     plot_series(&figure, "first curve");
 *     plot_point(&figure, x, y);
 *     bool saved = plot_save(&figure, "out.png");
 *
 * The script runs after style.gp, and could draw that table with
 *     plot for [i=0:*] $curves index i using 1:2 title columnheader(1) with lines
 * Text given here is only ever shown: it never becomes a command or markup. */
#ifndef PLOT_H
#define PLOT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *program; /* the variables and tables so far */
    const char *script;
    int width, height;
    bool in_table, in_row, in_block;
} plot;

/* `script` is the file's name without .gp; the size is in CSS pixels. plot_save or plot_write_svg
 * ends the plot. Exits if there is no room for a temporary file. */
void plot_begin(plot *figure, const char *script, int width, int height);

/* Set a gnuplot variable. */
void plot_set_text(plot *figure, const char *name, const char *text);
void plot_set_number(plot *figure, const char *name, double number);

/* Starts the datablock $name, which the calls below fill. */
void plot_table(plot *figure, const char *name);

/* Starts the table's next `index`, with a first row that holds its title. */
void plot_series(plot *figure, const char *title);

/* A row of numbers, with a text as its last cell unless that is NULL. */
#define PLOT_ROW(figure, text, ...)                                                                \
    plot_row(figure, text, (double[]){__VA_ARGS__},                                                \
             sizeof((double[]){__VA_ARGS__}) / sizeof(double))
void plot_row(plot *figure, const char *text, const double *numbers, size_t count);

/* A row of two numbers. An empty row breaks a line. */
void plot_point(plot *figure, double x, double y);
void plot_end_row(plot *figure);

/* The three below say why on standard error when they return false. */

/* Whether plot_save knows the extension and can write there: ask before long work. */
bool plot_check_path(const char *path);

/* Writes .svg or .png; or .gp, the script with its data, for people to adapt. */
bool plot_save(plot *figure, const char *path);

/* Writes an <svg> element, for use inside a page. */
bool plot_write_svg(plot *figure, FILE *out);

#endif
