/* gradstep-report: tables, plots and a regression gate from gradstep-bench's results. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "data/main_spec.h"
#include "gate/gate.h"
#include "output_file.h"
#include "request.h"
#include "results/load.h"
#include "sections/sections.h"

/* The argument is FILE or NAME=FILE. A file whose own name has an = comes first. */
static void load_file(const char *argument, result_set *set) {
    const char *equals = access(argument, F_OK) == 0 ? NULL : strchr(argument, '='), *name = NULL;
    if (equals == argument) cli_exit(CLI_BAD_INPUT, "%s has no name before its =", argument);
    size_t first = set->count;
    char error[CSV_MESSAGE_BYTES];
    FILE *in = cli_open_input(equals ? equals + 1 : argument, &name);
    if (!results_load(in, name, set, error)) cli_exit(CLI_BAD_INPUT, "%s", error);
    if (in != stdin) fclose(in);
    if (!equals) return;
    char *label = results_keep(set, argument);
    label[equals - argument] = '\0';
    for (size_t i = first; i < set->count; i++) set->rows[i].machine = label;
}

static catalog load(char **arguments, result_set *set) {
    for (; *arguments; arguments++) load_file(*arguments, set);
    return catalog_build(set->rows, set->count);
}

/* --html before a wildcard would otherwise write the page over the first machine's results. */
static void refuse_to_replace_results(const char *path) {
    struct stat status;
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!in) return;
    result_set set = {0};
    char error[CSV_MESSAGE_BYTES];
    results_load(in, path, &set, error);
    bool holds_results = set.count > 0;
    results_free(&set);
    fclose(in);
    if (holds_results)
        cli_exit(CLI_BAD_INPUT, "--html %s would replace a results file; name the page", path);
}

/* Returns the exit status. */
static int write_document(document *doc, const request *asked, const catalog *baseline,
                          const catalog *all) {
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

static bool write_plots(const request *asked, const catalog *all) {
    if (mkdir(asked->plot_folder, 0777) != 0 && errno != EEXIST) {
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

static int write_outputs(const request *asked, const catalog *baseline, const catalog *all) {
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
    request asked = request_parse(argc, argv);
    if (asked.html) refuse_to_replace_results(asked.html);

    result_set old_rows = {0}, rows = {0};
    catalog baseline = load(asked.baselines, &old_rows), all = load(asked.files, &rows);
    all.main_spec = asked.rule ? main_spec_find(all.rows, asked.rule) : main_spec_default(all.rows);
    if (asked.params) projection_check(&all, asked.params);

    int status = write_outputs(&asked, &baseline, &all);

    catalog_free(&all);
    catalog_free(&baseline);
    results_free(&rows);
    results_free(&old_rows);
    free(asked.baselines);
    return cli_end(status);
}
