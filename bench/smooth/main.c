/* gradstep-smooth: exponentially weighted averages of a CSV column. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "plot.h"
#include "table.h"

static const char help[] =
    "Usage: gradstep-smooth [FILE] --column NAME --beta LIST [--start LIST] [--plot FILE]\n"
    "Prints a CSV table with exponentially weighted averages of one column added, one for each\n"
    "beta and start. Without a FILE, or with -, it reads standard input.\n\n"
    "  --column NAME  the column to average, by its name or its number from 1;\n"
    "                 a gap in it repeats the last average\n"
    "  --header WORD  with a number, whether the first line has names: auto, yes or no\n"
    "  --beta LIST    decays from 0 to below 1; each averages over about 1/(1 - beta) samples\n"
    "  --start LIST   corrected (default): without the bias of the first samples\n"
    "                 zero: from 0, so it starts low; first: from the first sample\n"
    "  --plot FILE    also draw the curves, as .svg, .png, or .gp (a gnuplot script)\n"
    "  --help, --version\n\n"
    "Examples:\n"
    "  gradstep-smooth weather.csv --column temp --beta 0.5,0.9,0.98 --plot temp.svg > out.csv\n"
    "  gradstep-smooth --column loss --beta 0.99 --start zero,corrected < log.csv\n"
    "  gradstep-smooth no-header.csv --column 2 --beta 0.9\n";

typedef struct {
    const char *path, *plot;
    csv_key column;
    double betas[MAX_BETAS];
    gradstep_start starts[STARTS];
    size_t beta_count, start_count;
} request;

static void add_betas(request *asked, char *list) {
    for (char *item; (item = cli_next_item("--beta", &list));) {
        double beta = cli_number("--beta", item, 0, 1);
        if (beta == 1) cli_exit(CLI_BAD_INPUT, "--beta can't be %s: it must be below 1", item);
        for (size_t i = 0; i < asked->beta_count; i++)
            if (asked->betas[i] == beta) cli_exit(CLI_BAD_INPUT, "--beta has %s twice", item);
        if (asked->beta_count == MAX_BETAS)
            cli_exit(CLI_BAD_INPUT, "--beta takes at most %d values", MAX_BETAS);
        asked->betas[asked->beta_count++] = beta;
    }
}

static void add_starts(request *asked, char *list) {
    for (char *item; (item = cli_next_item("--start", &list));) {
        gradstep_start start = (gradstep_start)cli_choice("--start", item, start_names);
        for (size_t i = 0; i < asked->start_count; i++)
            if (asked->starts[i] == start) cli_exit(CLI_BAD_INPUT, "--start has %s twice", item);
        asked->starts[asked->start_count++] = start;
    }
}

static request parse_request(int argc, char **argv) {
    static const struct option options[] = {
        {"column", required_argument, NULL, 'c'}, {"header", required_argument, NULL, 'H'},
        {"beta", required_argument, NULL, 'b'},   {"start", required_argument, NULL, 's'},
        {"plot", required_argument, NULL, 'p'},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0}};
    static const char *const answers[] = {"auto", "yes", "no", NULL};
    request asked = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            if (asked.column.name) cli_exit(CLI_BAD_INPUT, "give --column once; pipe for another");
            asked.column.name = optarg;
            if (!optarg[strspn(optarg, "0123456789")])
                asked.column.position = strtoul(optarg, NULL, 10);
            break;
        case 'H':
            asked.column.header = (csv_header)cli_choice("--header", optarg, answers);
            break;
        case 'b':
            add_betas(&asked, optarg);
            break;
        case 's':
            add_starts(&asked, optarg);
            break;
        case 'p':
            asked.plot = optarg;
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
    if (!asked.column.name || !*asked.column.name || !asked.beta_count || argc - optind > 1) {
        cli_error("give one file, --column NAME and --beta LIST");
        cli_exit_with_hint();
    }
    asked.path = optind < argc ? argv[optind] : "-";
    if (!asked.start_count) asked.starts[asked.start_count++] = GRADSTEP_START_CORRECTED;
    return asked;
}

static void start_curves(curve_set *set, const request *asked) {
    *set =
        (curve_set){.count = asked->beta_count * asked->start_count, .starts = asked->start_count};
    for (size_t i = 0; i < set->count; i++) {
        gradstep_start start = asked->starts[i % set->starts];
        curve *line = &set->curves[i];
        *line = (curve){asked->betas[i / set->starts], start, .average = NAN};
        if (gradstep_series_init(&line->series, line->beta, start) != GRADSTEP_OK)
            cli_exit(CLI_BAD_INPUT, "%s", gradstep_last_error());
    }
}

int main(int argc, char **argv) {
    cli_begin("gradstep-smooth");
    request asked = parse_request(argc, argv);
    if (asked.plot && !plot_check_path(asked.plot)) return CLI_BAD_INPUT;
    curve_set set;
    start_curves(&set, &asked);

    const char *name = NULL;
    FILE *in = cli_open_input(asked.path, &name);
    trace *picture = asked.plot ? trace_create() : NULL;
    int status = table_smooth(in, name, asked.column, &set, picture);
    if (in != stdin) fclose(in);

    if (status == 0 && picture && !trace_plot(picture, &set, asked.column.name, asked.plot))
        status = CLI_FAILED;
    free(picture);
    return cli_end(status);
}
