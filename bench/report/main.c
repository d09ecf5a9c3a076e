/* gradstep-report: tables, plots and a regression gate from gradstep-bench's results. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "gate/gate.h"
#include "output_file.h"
#include "request.h"
#include "sections/sections.h"

/* --html before a wildcard would otherwise write the page over the first machine's results. */
static void open_output(output_file *file, const char *option, const char *path) {
    struct stat status;
    FILE *in =
        path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    result_set set = {0};
    if (in) results_load(in, path, &set);
    if (set.count > 0)
        cli_exit(CLI_BAD_INPUT, "%s %s would replace a results file; name a new one", option, path);
    if (in) fclose(in);
    results_free(&set);
    if (path && !output_file_open(file, path)) exit(CLI_BAD_INPUT);
}

/* Returns the exit status. A terminal gets only what was asked about. */
static int write_document(document *doc, const request *asked, const catalog *baseline,
                          const catalog *all) {
    const workload *model = asked->model.params ? &asked->model : NULL;
    int status = 0;
    document_begin(doc);
    if (asked->baseline_count) {
        status = gate_judge(doc, baseline, all, (narrowing){asked->only, asked->only_common},
                            asked->max_percent);
    } else if (model && doc->kind == DOCUMENT_TERMINAL) {
        projection_section(doc, all, model);
    } else if (asked->among && doc->kind == DOCUMENT_TERMINAL) {
        scoreboard_section(doc, all);
    } else {
        outline_write(doc, all, model);
    }
    document_end(doc);
    return status;
}

static bool write_plots(const request *asked, const catalog *all) {
    if (mkdir(asked->plot_folder, 0777) != 0 && errno != EEXIST) {
        cli_error("cannot make the folder %s: %s", asked->plot_folder, strerror(errno));
        return false;
    }
    document plots = {
        .kind = DOCUMENT_PLOTS, .folder = asked->plot_folder, .extension = asked->plot_format};
    outline_write(&plots, all, NULL);
    if (!plots.plots_failed && !plots.plot_count)
        cli_error("nothing to plot: a plot needs at least two sizes, thread counts or machines");
    return !plots.plots_failed && plots.plot_count;
}

int main(int argc, char **argv) {
    cli_begin("gradstep-report");
    const request *asked = request_parse(argc, argv);
    static output_file html, csv;
    open_output(&html, "--html", asked->html);
    open_output(&csv, "--csv", asked->csv);

    catalog baseline = catalog_read(asked->baselines, NULL, NULL);
    catalog all = catalog_read(asked->files, asked->among, asked->variant);
    headline_choose(&all, asked->rule);
    if (asked->model.params) projection_check(&all, &asked->model);

    int status = 0;
    if (html.stream != stdout && csv.stream != stdout)
        status = write_document(&(document){.kind = DOCUMENT_TERMINAL, .out = stdout}, asked,
                                &baseline, &all);
    if (asked->html)
        status = write_document(&(document){.kind = DOCUMENT_PAGE, .out = html.stream}, asked,
                                &baseline, &all);
    if (asked->html && !output_file_commit(&html)) status = CLI_FAILED;
    if (asked->csv) comparison_csv_write(csv.stream, &all);
    if (asked->csv && !output_file_commit(&csv)) status = CLI_FAILED;
    if (asked->plot_folder && !write_plots(asked, &all)) status = CLI_FAILED;

    catalog_free(&all);
    catalog_free(&baseline);
    return cli_end(status);
}
