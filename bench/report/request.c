#include "request.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static const char help[] =
    "Usage: gradstep-report [OPTION]... [NAME=]FILE...\n"
    "Reads CSV files from gradstep-bench. Summarizes one machine, or compares several.\n"
    "NAME replaces the machine's label in that file. A FILE of - is standard input.\n"
    "\n"
    "What to show:\n"
    "  --among[=FOLDER]        rank these machines among those in a folder of results\n"
    "                          (default: the results installed with gradstep)\n"
    "  --params COUNT|MODEL    estimate a step for a model that was not timed. Give a count such\n"
    "                          as 350M or 7B, or anything that gradstep-bench --model takes.\n"
    "                          K, M, B and T are powers of 1000\n"
    "  --variant NAME          show all machines on one instruction set, such as avx2\n"
    "                          (default: each machine on its best)\n"
    "  --rule SPEC             the rule for the findings, the plots, the table of sizes and\n"
    "                          --params, as in adamw:state=int8 (default: adamw or adam)\n"
    "\n"
    "Files to write as well:\n"
    "  --html FILE             one self-contained page, with plots\n"
    "  --csv FILE              the comparison as a table, for your own plots\n"
    "  --plots FOLDER          each plot as a file\n"
    "  --plot-format FORMAT    svg (default), png, or gp: a gnuplot script with its data\n"
    "\n"
    "Checking for a slowdown:\n"
    "  --baseline FILE         compare the FILEs with this earlier run. May be repeated.\n"
    "                          Exits 1 if they are slower, or computed other weights.\n"
    "                          Exits 2 if some of the baseline could not be judged\n"
    "  --max-slowdown PERCENT  how much slower they may be (default: 10)\n"
    "  --only REGEX            check only the cases whose names match, as in 'adam/avx2/.*'.\n"
    "                          A case is one timing; gradstep-bench --list prints their names\n"
    "  --common                check only the cases that both sides have\n"
    "\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  gradstep-report results/*.csv --html report.html\n"
    "  gradstep-report results/*.csv --params llama-3-8b --rule adamw:state=int8\n"
    "  gradstep-report --among mine.csv\n"
    "  gradstep-report --baseline old.csv --max-slowdown 10 new.csv\n";

static request asked = {.max_percent = NAN};

static void set_model(const char *text) {
    free(asked.model.counts);
    static const char suffixes[] = "KkMmBbTt";
    char *end = NULL;
    double count = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    if (suffix) count *= pow(1000, 1 + floor((double)(suffix - suffixes) / 2));
    if (end > text && end[suffix != NULL] == '\0' && count >= 1 && count <= 1e15) {
        asked.model = (workload){.params = (uint64_t)round(count)};
        snprintf(asked.model.label, sizeof asked.model.label, "%.32s parameters", text);
        return;
    }
    if (!isalpha((unsigned char)*text) && access(text, F_OK) != 0)
        cli_exit(CLI_BAD_INPUT,
                 "--params can't be \"%s\": it takes a count from 1 to 1000T, such as 350M or "
                 "1.5B, or a model",
                 text);
    asked.model = workload_model("--params", text);
}

static void set_variant(const char *text) {
    const char *names[16] = {0};
    for (gradstep_variant i = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(i); i++)
        names[i - GRADSTEP_VARIANT_SCALAR] = gradstep_variant_name(i);
    asked.variant = names[cli_choice("--variant", text, names)];
}

static void set_only(const char *pattern) {
    if (asked.only) cli_exit(CLI_BAD_INPUT, "--only is given twice: join the patterns with |");
    asked.only = cli_allocate(1, sizeof *asked.only);
    cli_regex("--only", pattern, asked.only);
}

static void set_among(const char *folder) { asked.among = folder ? folder : INSTALLED_RESULTS; }

static void set_plot_format(const char *text) {
    static const char *const formats[] = {"svg", "png", "gp", NULL};
    asked.plot_format = formats[cli_choice("--plot-format", text, formats)];
}

static void add_baseline(const char *path) { asked.baselines[asked.baseline_count++] = path; }

static void set_max_slowdown(const char *text) {
    asked.max_percent = cli_number("--max-slowdown", text, 0, 1e6);
}

static const cli_option options[] = {
    {"--among", set_among, .may_have_value = true},
    {"--params", .read = set_model},
    {"--variant", .read = set_variant},
    {"--rule", .text = &asked.rule},
    {"--html", .text = &asked.html},
    {"--csv", .text = &asked.csv},
    {"--plots", .text = &asked.plot_folder},
    {"--plot-format", .read = set_plot_format},
    {"--baseline", .read = add_baseline},
    {"--max-slowdown", .read = set_max_slowdown},
    {"--only", .read = set_only},
    {"--common", .flag = &asked.only_common},
    {0},
};

static void print_help(void) { fputs(help, stdout); }

const request *request_parse(int argc, char **argv) {
    asked.baselines = cli_allocate((size_t)argc, sizeof *asked.baselines);
    asked.files = cli_parse(argc, argv, options, print_help);
    if (!*asked.files) {
        cli_error("name at least one results file, from gradstep-bench");
        cli_exit_with_hint();
    }
    if (!asked.baseline_count && (!isnan(asked.max_percent) || asked.only || asked.only_common))
        cli_exit(CLI_BAD_INPUT, "--max-slowdown, --only and --common need --baseline FILE");
    if (asked.baseline_count && (asked.model.params || asked.rule || asked.plot_folder ||
                                 asked.among || asked.variant || asked.csv))
        cli_exit(
            CLI_BAD_INPUT,
            "--baseline doesn't go with --among, --params, --variant, --rule, --csv or --plots");
    if (asked.html && asked.csv && strcmp(asked.html, asked.csv) == 0)
        cli_exit(CLI_BAD_INPUT, "--html and --csv both name %s", asked.html);
    if (asked.plot_format && !asked.plot_folder)
        cli_exit(CLI_BAD_INPUT, "--plot-format needs --plots FOLDER");
    if (isnan(asked.max_percent)) asked.max_percent = 10;
    if (!asked.plot_format) asked.plot_format = "svg";
    return &asked;
}
