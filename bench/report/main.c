/* gradstep-report: tables, plots and a regression gate from gradstep-bench's results. */
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "gate.h"
#include "output_file.h"
#include "projection.h"
#include "sections.h"
#include "spelling.h"

static const char help[] =
    "Usage: gradstep-report [OPTION]... FILE...\n"
    "Summarizes one machine's results from gradstep-bench, or sets several side by side.\n"
    "A FILE of - is standard input.\n\n"
    "  --params COUNT          extrapolate to a model of this size: 350M, 7B (K, M, B and T\n"
    "                          are powers of 1000)\n"
    "  --rule SPEC             the rule for --params, the plots and the table of sizes\n"
    "                          (default: adamw or adam)\n"
    "  --html FILE             also write one self-contained page, with plots\n"
    "  --plots FOLDER          also write each plot as a file\n"
    "  --plot-format FORMAT    svg (default), png, or gp: a gnuplot script with its data\n"
    "  --baseline FILE         exit 1 if the FILEs are slower than this one, or a checksum\n"
    "                          changed; repeat it to pool several runs\n"
    "  --max-slowdown PERCENT  what the gate lets pass (10)\n"
    "  --help, --version\n\n"
    "Examples:\n"
    "  gradstep-report results/*.csv --html report.html\n"
    "  gradstep-report results/*.csv --params 7B --rule adamw:state=int8\n"
    "  gradstep-report --baseline old.csv --max-slowdown 10 new.csv\n";

typedef struct {
    char **files, **baselines; /* each ends with NULL */
    size_t baseline_count;
    const char *rule, *html, *plot_folder, *plot_format;
    uint64_t params;    /* 0: no extrapolation */
    double max_percent; /* NaN: not given */
} request;

static uint64_t parse_params(const char *text) {
    static const char suffixes[] = "KkMmBbTt";
    char *end = NULL;
    double count = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    if (suffix) count *= pow(1000, 1 + floor((double)(suffix - suffixes) / 2));
    if (end == text || end[suffix != NULL] != '\0' || !(count >= 1 && count <= 1e15))
        cli_exit(CLI_BAD_INPUT,
                 "--params can't be \"%s\": it takes a count from 1 to 1000T, such as 350M or 1.5B",
                 text);
    return (uint64_t)round(count);
}

static void check_request(const request *asked) {
    if (!*asked->files) {
        cli_error("name at least one results file, from gradstep-bench");
        cli_exit_with_hint();
    }
    if (!asked->baseline_count && !isnan(asked->max_percent))
        cli_exit(CLI_BAD_INPUT, "--max-slowdown needs --baseline FILE");
    if (asked->baseline_count && (asked->params || asked->rule || asked->plot_folder))
        cli_exit(CLI_BAD_INPUT, "--baseline doesn't go with --params, --rule or --plots");
    if (asked->plot_format && !asked->plot_folder)
        cli_exit(CLI_BAD_INPUT, "--plot-format needs --plots FOLDER");
}

static request parse_request(int argc, char **argv) {
    static const char *const formats[] = {"svg", "png", "gp", NULL};
    static const struct option options[] = {{"params", required_argument, NULL, 'n'},
                                            {"rule", required_argument, NULL, 'r'},
                                            {"html", required_argument, NULL, 'o'},
                                            {"plots", required_argument, NULL, 'p'},
                                            {"plot-format", required_argument, NULL, 'f'},
                                            {"baseline", required_argument, NULL, 'b'},
                                            {"max-slowdown", required_argument, NULL, 'm'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    request asked = {.baselines = cli_allocate((size_t)argc, sizeof(char *)), .max_percent = NAN};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            asked.params = parse_params(optarg);
            break;
        case 'r':
            asked.rule = optarg;
            break;
        case 'o':
            asked.html = optarg;
            break;
        case 'p':
            asked.plot_folder = optarg;
            break;
        case 'f':
            asked.plot_format = formats[cli_choice("--plot-format", optarg, formats)];
            break;
        case 'b':
            asked.baselines[asked.baseline_count++] = optarg;
            break;
        case 'm':
            asked.max_percent = cli_number("--max-slowdown", optarg, 0, 1e6);
            break;
        case 'h':
            fputs(help, stdout);
            exit(cli_end(0));
        case 'V':
            cli_print_version();
            exit(cli_end(0));
        default:
            cli_exit_with_hint();
        }
    }
    asked.files = argv + optind;
    check_request(&asked);
    return asked;
}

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

static void write_findings(document *doc, const study *all, uint64_t params) {
    const machine *end = all->machines + all->machine_count;
    if (all->timed_machines > 1) ranking_findings(doc, all);
    for (const machine *on = all->machines; on < end; on++)
        if (all->timed_machines == 1 && !on->row->emulated) summary_findings(doc, all, on);
    if (params) projection_finding(doc, all, params);
    for (const machine *on = all->machines; on < end; on++) {
        peers_findings(doc, all, on);
        ranks_findings(doc, on);
    }
    overview_findings(doc, all);
}

static void write_summaries(document *doc, const study *all) {
    bool several = all->timed_machines > 1;
    if (several && doc->kind == DOCUMENT_TERMINAL) return;
    if (several) document_write(doc, BLOCK_HEADING, "Each machine");
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        if (on->row->emulated || !on->all_threads) continue;
        document_write(doc, several ? BLOCK_DETAILS : BLOCK_HEADING, "Speed of %s", on->label.text);
        summary_section(doc, all, on);
        if (several) document_end_details(doc);
    }
}

static void write_report(document *doc, const study *all, uint64_t params) {
    write_findings(doc, all, params);
    if (params) projection_section(doc, all, params);
    overview_section(doc, all);
    if (all->timed_machines > 1) comparison_section(doc, all);
    write_summaries(doc, all);
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        peers_section(doc, all, on);
        ranks_section(doc, all, on);
    }
}

/* Returns the exit status. */
static int write_document(document *doc, const request *asked, const study *baseline,
                          const study *all) {
    int status = 0;
    document_begin(doc);
    if (asked->baseline_count)
        status =
            gate_judge(doc, baseline, all, isnan(asked->max_percent) ? 10 : asked->max_percent);
    else if (asked->params && doc->kind == DOCUMENT_TERMINAL)
        projection_section(doc, all, asked->params);
    else
        write_report(doc, all, asked->params);
    document_end(doc);
    return status;
}

static bool write_plots(const request *asked, const study *all) {
    if (mkdir(asked->plot_folder, ACCESSPERMS) != 0 && errno != EEXIST) {
        cli_error("cannot make the folder %s: %s", asked->plot_folder, strerror(errno));
        return false;
    }
    document plots = {.kind = DOCUMENT_PLOTS,
                      .folder = asked->plot_folder,
                      .extension = asked->plot_format ? asked->plot_format : "svg"};
    write_report(&plots, all, 0);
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
    request asked = parse_request(argc, argv);
    if (asked.html) refuse_to_replace_results(asked.html);

    result_set rows = {0};
    study all = {0}, baseline = {0};
    load_studies(&asked, &rows, &baseline, &all);
    if (asked.rule) all.featured = projection_find_spec(&all, asked.rule);
    if (asked.params) projection_check(&all, asked.params);

    int status = write_outputs(&asked, &baseline, &all);

    study_free(&all);
    study_free(&baseline);
    results_free(&rows);
    free(asked.baselines);
    return cli_end(status);
}
