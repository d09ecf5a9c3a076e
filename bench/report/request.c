#include "request.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const char help[] =
    "Usage: gradstep-report [OPTION]... [NAME=]FILE...\n"
    "Summarizes one machine's results from gradstep-bench, or sets several side by side.\n"
    "NAME replaces the label of the machine in that file. A FILE of - is standard input.\n\n"
    "  --among[=FOLDER]        place these machines among those in a folder of results\n"
    "                          (default: the ones installed with gradstep)\n"
    "  --params COUNT|MODEL    extrapolate to a model: 350M or 7B (K, M, B and T are powers of\n"
    "                          1000), or anything that gradstep-bench --model takes\n"
    "  --variant NAME          show every machine on this one, not on its best\n"
    "  --rule SPEC             the rule for --params, the plots and the table of sizes\n"
    "                          (default: adamw or adam)\n"
    "  --html FILE             also write one self-contained page, with plots\n"
    "  --csv FILE              also write the comparison as a table, for your own plots\n"
    "  --plots FOLDER          also write each plot as a file\n"
    "  --plot-format FORMAT    svg (default), png, or gp: a gnuplot script with its data\n"
    "  --baseline FILE         exit 1 if the FILEs are slower than this one, or a checksum\n"
    "                          changed; 2 if not all of its cases can be judged. Repeatable\n"
    "  --max-slowdown PERCENT  what the gate lets pass (10)\n"
    "  --only REGEX            gate only the cases whose names match, as in adam/avx2/.*\n"
    "  --common                gate only the cases that both sides have\n"
    "  --help, --version\n\n"
    "Examples:\n"
    "  gradstep-report results/*.csv --html report.html\n"
    "  gradstep-report results/*.csv --params llama-3-8b --rule adamw:state=int8\n"
    "  gradstep-report --among mine.csv\n"
    "  gradstep-report --baseline old.csv --max-slowdown 10 new.csv\n";

static workload parse_model(const char *text) {
    static const char suffixes[] = "KkMmBbTt";
    char *end = NULL;
    double count = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    if (suffix) count *= pow(1000, 1 + floor((double)(suffix - suffixes) / 2));
    if (end > text && end[suffix != NULL] == '\0' && count >= 1 && count <= 1e15) {
        workload model = {.params = (uint64_t)round(count)};
        snprintf(model.label, sizeof model.label, "%.32s parameters", text);
        return model;
    }
    if (!workload_exists(text) && !isalpha((unsigned char)*text))
        cli_exit(CLI_BAD_INPUT,
                 "--params can't be \"%s\": it takes a count from 1 to 1000T, such as 350M or "
                 "1.5B, or a model",
                 text);
    return workload_model("--params", text);
}

static const char *parse_variant(const char *text) {
    const char *names[16] = {0};
    for (gradstep_variant i = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(i); i++)
        names[i - GRADSTEP_VARIANT_SCALAR] = gradstep_variant_name(i);
    return names[cli_choice("--variant", text, names)];
}

static void set_only(request *asked, const char *pattern) {
    if (asked->only) cli_exit(CLI_BAD_INPUT, "--only is given twice: join the patterns with |");
    asked->only = cli_allocate(1, sizeof *asked->only);
    cli_regex("--only", pattern, asked->only);
}

static void check_request(const request *asked) {
    if (!*asked->files) {
        cli_error("name at least one results file, from gradstep-bench");
        cli_exit_with_hint();
    }
    if (!asked->baseline_count && (!isnan(asked->max_percent) || asked->only || asked->only_common))
        cli_exit(CLI_BAD_INPUT, "--max-slowdown, --only and --common need --baseline FILE");
    if (asked->baseline_count && (asked->model.params || asked->rule || asked->plot_folder ||
                                  asked->among || asked->variant || asked->csv))
        cli_exit(
            CLI_BAD_INPUT,
            "--baseline doesn't go with --among, --params, --variant, --rule, --csv or --plots");
    if (asked->html && asked->csv && strcmp(asked->html, asked->csv) == 0)
        cli_exit(CLI_BAD_INPUT, "--html and --csv both name %s", asked->html);
    if (asked->plot_format && !asked->plot_folder)
        cli_exit(CLI_BAD_INPUT, "--plot-format needs --plots FOLDER");
}

request request_parse(int argc, char **argv) {
    static const char *const formats[] = {"svg", "png", "gp", NULL};
    static const struct option options[] = {{"params", required_argument, NULL, 'n'},
                                            {"among", optional_argument, NULL, 'a'},
                                            {"variant", required_argument, NULL, 'v'},
                                            {"csv", required_argument, NULL, 'c'},
                                            {"rule", required_argument, NULL, 'r'},
                                            {"html", required_argument, NULL, 'o'},
                                            {"plots", required_argument, NULL, 'p'},
                                            {"plot-format", required_argument, NULL, 'f'},
                                            {"baseline", required_argument, NULL, 'b'},
                                            {"max-slowdown", required_argument, NULL, 'm'},
                                            {"only", required_argument, NULL, 'y'},
                                            {"common", no_argument, NULL, 'k'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    request asked = {.baselines = cli_allocate((size_t)argc, sizeof(char *)), .max_percent = NAN};
    bool is_among_others = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            free(asked.model.counts);
            asked.model = parse_model(optarg);
            break;
        case 'a':
            asked.among = optarg;
            is_among_others = true;
            break;
        case 'v':
            asked.variant = parse_variant(optarg);
            break;
        case 'c':
            asked.csv = optarg;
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
        case 'y':
            set_only(&asked, optarg);
            break;
        case 'k':
            asked.only_common = true;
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
    if (is_among_others && !asked.among) asked.among = INSTALLED_RESULTS;
    check_request(&asked);
    if (isnan(asked.max_percent)) asked.max_percent = 10;
    if (!asked.plot_format) asked.plot_format = "svg";
    return asked;
}

void request_free(request *asked) {
    if (asked->only) regfree(asked->only);
    free(asked->only);
    free(asked->baselines);
    free(asked->model.counts);
}
