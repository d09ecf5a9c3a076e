#include "render/document.h"

#include <gradstep.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

#include "terminal.h"

/* The policy makes sure that the page loads nothing and runs nothing. */
static const char page_head[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy'"
    " content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<title>gradstep report</title>\n<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;\n"
    "  max-width: 65rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.7rem; margin-bottom: 1rem }\n"
    "h2 { font-size: 1.25rem; margin: 2.5rem 0 .5rem; border-bottom: 1px solid #ddd }\n"
    ".finding { margin: 0; padding: .35rem 1rem; border-left: 4px solid #0072b2;\n"
    "  background: #f2f7fb }\n"
    "figure { margin: 1.5rem 0 }\n"
    "svg { width: 100%; height: auto; pointer-events: none }\n"
    ".narrow { display: none; max-width: 30rem }\n"
    "@media (max-width: 46rem) { .wide { display: none } .narrow { display: block } }\n"
    "figcaption, footer { font-size: .875rem; color: #555 }\n"
    "footer { margin-top: 3rem }\n"
    "details { margin: .75rem 0 }\n"
    "summary { cursor: pointer; font-weight: 600; color: #005a8d }\n"
    ".table { overflow-x: auto; margin: 1rem 0 }\n"
    "table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .15rem .4rem; text-align: right }\n"
    "td { white-space: nowrap; border-top: 1px solid #eee }\n"
    "th { vertical-align: bottom; line-height: 1.25 }\n"
    ".text { text-align: left }\n"
    "td:first-child { white-space: normal; min-width: 8.5rem }\n"
    "@media (max-width: 46rem) { td:first-child { min-width: 3.5rem } th, td { padding: .15rem "
    ".25rem } }\n"
    ".group { text-align: left; background: #f3f3f3; padding: .25rem .4rem }\n"
    ".marked { background: #e0f0fa; font-weight: 600 }\n"
    "</style>\n</head>\n<body>\n<h1>gradstep report</h1>\n";

static void write_element(FILE *out, const char *open, const char *text, const char *close) {
    fputs(open, out);
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&')
            fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", out);
        else
            fputc(*text, out);
    }
    fputs(close, out);
}

void document_begin(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) fputs(page_head, doc->out);
}

void document_end(document *doc) {
    if (doc->kind == DOCUMENT_PAGE)
        fprintf(doc->out, "<footer>Written by gradstep-report %s.</footer>\n</body>\n</html>\n",
                gradstep_version());
}

void document_write(document *doc, block_kind kind, const char *format, ...) {
    static const char *const tags[][2] = {
        [BLOCK_HEADING] = {"<h2>", "</h2>\n"},
        [BLOCK_PARAGRAPH] = {"<p>", "</p>\n"},
        [BLOCK_FINDING] = {"<p class='finding'>", "</p>\n"},
        [BLOCK_DETAILS] = {"<details>\n<summary>", "</summary>\n"},
    };
    char text[8 * sizeof(short_text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (doc->kind == DOCUMENT_PAGE) write_element(doc->out, tags[kind][0], text, tags[kind][1]);
    if (doc->kind != DOCUMENT_TERMINAL) return;
    if (kind == BLOCK_PARAGRAPH) fputc('\n', doc->out);
    if (kind == BLOCK_HEADING || kind == BLOCK_DETAILS)
        terminal_heading(doc->out, text);
    else
        terminal_wrap(doc->out, kind == BLOCK_FINDING ? "- " : "", text);
}

void document_end_details(document *doc) {
    if (doc->kind == DOCUMENT_PAGE) fputs("</details>\n", doc->out);
}

static void write_cell(FILE *out, const table *grid, const table_cell *cell) {
    fputs(cell->row == ROW_BODY ? "<td" : "<th", out);
    if (cell->row == ROW_TITLE)
        fprintf(out, " class='group' colspan='%zu'", grid->columns);
    else if (cell->column < grid->text_columns)
        fputs(" class='text'", out);
    else if (cell->is_marked)
        fputs(" class='marked'", out);
    write_element(out, ">", cell->text, cell->row == ROW_BODY ? "</td>" : "</th>");
}

static void write_page_table(FILE *out, const table *grid) {
    fputs("<div class='table'><table>\n<tr>", out);
    for (size_t i = 0; i < grid->count; i++) {
        if (i > 0 && grid->cells[i].column == 0) fputs("</tr>\n<tr>", out);
        write_cell(out, grid, &grid->cells[i]);
    }
    fputs("</tr>\n</table></div>\n", out);
}

void document_table(document *doc, table *grid) {
    bool has_body = table_finish(grid);
    if (has_body && doc->kind == DOCUMENT_TERMINAL) terminal_table(doc->out, grid);
    if (has_body && doc->kind == DOCUMENT_PAGE) write_page_table(doc->out, grid);
    table_free(grid);
}

/* Both forms, of which the style sheet shows the one that suits the screen. */
static bool write_page_picture(FILE *out, const report_chart *chart) {
    plot figure;
    fputs("<figure>\n<div class='wide'>\n", out);
    chart_draw(&figure, chart, ALL_PANELS);
    bool drawn = plot_write_svg(&figure, out);
    fputs("</div>\n<div class='narrow'>\n", out);
    write_element(out, "<strong>", chart->heading.text, "</strong><br>\n");
    write_element(out, "", chart->subheading.text, "\n");
    for (size_t panel = 0; drawn && panel < MAX_PANELS; panel++) {
        if (!chart->has_data[panel]) continue;
        chart_draw(&figure, chart, panel);
        drawn = plot_write_svg(&figure, out);
    }
    const char *excuse = "The plots are missing, because gnuplot did not run. On Debian or Ubuntu, "
                         "install gnuplot-nox and write this page again.";
    write_element(out, "</div>\n<figcaption>", drawn ? chart->caption.text : excuse,
                  "</figcaption>\n</figure>\n");
    return drawn;
}

static bool save_picture(const document *doc, const report_chart *chart) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", doc->folder, chart->file.text, doc->extension);
    plot figure;
    chart_draw(&figure, chart, ALL_PANELS);
    return plot_save(&figure, path);
}

void document_chart(document *doc, report_chart *chart) {
    /* One failure is enough: without gnuplot, every plot would repeat the message. */
    if (doc->kind != DOCUMENT_TERMINAL && !doc->plots_failed && chart_has_enough(chart)) {
        doc->plot_count++;
        doc->plots_failed = doc->kind == DOCUMENT_PAGE ? !write_page_picture(doc->out, chart)
                                                       : !save_picture(doc, chart);
    }
    free(chart->points);
}
