/* gradstep-report: tables, plots and a regression gate from gradstep-bench's results. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "featured.h"
#include "gate.h"
#include "output_file.h"
#include "projection.h"
#include "request.h"
#include "sections.h"
#include "spelling.h"

static void load(char **paths, result_set *set) {
    for (size_t i = 0; paths[i]; i++) {
        const char *name = NULL;
        FILE *in = cli_open_input(paths[i], &name);
        if (!results_load(in, name, set)) cli_exit(CLI_BAD_INPUT, "%s", set->error);
        if (in != stdin) fclose(in);
    }
}

/* Both sides share one set, so that their names are spelled alike. */
static void load_studies(const request *asked, result_set *set, study *baseline, study *all) {
    load(asked->baselines, set);
    size_t old_rows = set->count;
    load(asked->files, set);
    spelling_unify(set);
    if ((old_rows && !study_build(baseline, set->rows, old_rows)) ||
        !study_build(all, set->rows + old_rows, set->count - old_rows))
        exit(CLI_BAD_INPUT);
}

/* --html before a wildcard would otherwise write the page over the first machine's results. */
static void refuse_to_replace_results(const char *path) {
    struct stat status;
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!in) return;
    result_set set = {0};
    results_load(in, path, &set);
    bool holds_results = set.count > 0;
    results_free(&set);
    fclose(in);
    if (holds_results)
        cli_exit(CLI_BAD_INPUT, "--html %s would replace a results file; name the page", path);
}

/* Returns the exit status. */
static int write_document(document *doc, const request *asked, const study *baseline,
                          const study *all) {
    int status = 0;
    document_begin(doc);
    if (asked->baseline_count)
        status = gate_judge(doc, baseline, all, asked->max_percent);
    else if (asked->params && doc->kind == DOCUMENT_TERMINAL)
        projection_section(doc, all, asked->params);
    else
        outline_write(doc, all, asked->params);
    document_end(doc);
    return status;
}

static bool write_plots(const request *asked, const study *all) {
    if (mkdir(asked->plot_folder, ACCESSPERMS) != 0 && errno != EEXIST) {
        cli_error("cannot make the folder %s: %s", asked->plot_folder, strerror(errno));
        return false;
    }
    document plots = {
        .kind = DOCUMENT_PLOTS, .folder = asked->plot_folder, .extension = asked->plot_format};
    outline_write(&plots, all, 0);
    if (!plots.plots_failed && !plots.plot_count)
        cli_error("nothing to plot: that takes at least two sizes, thread counts or machines");
    return !plots.plots_failed && plots.plot_count;
}

static int write_outputs(const request *asked, const study *baseline, const study *all) {
    output_file html = {0};
    if (asked->html && !output_file_open(&html, asked->html)) return CLI_BAD_INPUT;
    int status = 0;
    if (html.stream != stdout)
        status = write_document(&(document){.kind = DOCUMENT_TERMINAL, .out = stdout}, asked,
                                baseline, all);
    if (asked->html && status != CLI_BAD_INPUT) {
        status = write_document(&(document){.kind = DOCUMENT_PAGE, .out = html.stream}, asked,
                                baseline, all);
        if (!output_file_commit(&html)) status = CLI_FAILED;
    }
    output_file_discard(&html);
    if (asked->plot_folder && !write_plots(asked, all)) status = CLI_FAILED;
    return status;
}

int main(int argc, char **argv) {
    cli_begin("gradstep-report");
    setlocale(LC_CTYPE, "C.UTF-8"); /* results are UTF-8, whatever the user's locale */
    request asked = request_parse(argc, argv);
    if (asked.html) refuse_to_replace_results(asked.html);

    result_set rows = {0};
    study all = {0}, baseline = {0};
    load_studies(&asked, &rows, &baseline, &all);
    all.featured = asked.rule ? featured_find(&all, asked.rule) : featured_default(&all);
    if (asked.params) projection_check(&all, asked.params);

    int status = write_outputs(&asked, &baseline, &all);

    study_free(&all);
    study_free(&baseline);
    results_free(&rows);
    free(asked.baselines);
    return cli_end(status);
}
