/* gradstep-smooth: exponentially weighted averages of a CSV column. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "plot.h"
#include "smooth.h"

static const char help[] =
    "Usage: gradstep-smooth [FILE] --column NAME --beta LIST [--start LIST] [--plot FILE]\n"
    "Prints a CSV table, and adds exponentially weighted averages of one of its columns.\n"
    "Each beta and start gets a new column. Without a FILE, or with -, it reads standard input.\n"
    "\n"
    "  --column NAME  the column to average: its name, or its number counted from 1.\n"
    "                 Where its cell is empty or NaN, the last average is repeated\n"
    "  --header WORD  whether the first line has names, if --column is a number:\n"
    "                 auto (default), yes or no\n"
    "  --beta LIST    the share of the old average that each row keeps, from 0 to below 1.\n"
    "                 An average covers about 1/(1 - beta) rows, so 0.9 covers about 10\n"
    "  --start LIST   how an average begins:\n"
    "                   zero       at 0, so its first values are pulled towards 0\n"
    "                   corrected  at 0, with that pull divided out as in Adam (default)\n"
    "                   first      at the column's first number\n"
    "  --plot FILE    also draw the curves, as .svg, .png, or .gp (a gnuplot script)\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  gradstep-smooth weather.csv --column temp --beta 0.5,0.9,0.98 --plot temp.svg > out.csv\n"
    "  gradstep-smooth --column loss --beta 0.99 --start zero,corrected < log.csv\n"
    "  gradstep-smooth no-header.csv --column 2 --beta 0.9\n";

static struct {
    const char *plot;
    csv_key column;
    double betas[MAX_BETAS];
    gradstep_start starts[STARTS];
    size_t beta_count, start_count;
} asked;

static void add_beta(const char *text) {
    double beta = cli_number("--beta", text, 0, 1);
    if (beta == 1) cli_exit(CLI_BAD_INPUT, "--beta can't be %s: it must be below 1", text);
    for (size_t i = 0; i < asked.beta_count; i++)
        if (asked.betas[i] == beta) cli_exit(CLI_BAD_INPUT, "--beta has %s twice", text);
    if (asked.beta_count == MAX_BETAS)
        cli_exit(CLI_BAD_INPUT, "--beta takes at most %d values", MAX_BETAS);
    asked.betas[asked.beta_count++] = beta;
}

static void add_start(const char *text) {
    gradstep_start start = (gradstep_start)cli_choice("--start", text, start_names);
    for (size_t i = 0; i < asked.start_count; i++)
        if (asked.starts[i] == start) cli_exit(CLI_BAD_INPUT, "--start has %s twice", text);
    asked.starts[asked.start_count++] = start;
}

static void set_column(const char *name) {
    if (asked.column.name)
        cli_exit(CLI_BAD_INPUT, "--column is given twice: to average a second column, pipe the "
                                "output into another gradstep-smooth");
    asked.column.name = name;
    if (!name[strspn(name, "0123456789")]) asked.column.position = strtoul(name, NULL, 10);
}

static const char *const answers[] = {"auto", "yes", "no", NULL};

static const cli_option options[] = {
    {"--column", .read = set_column},
    {"--header", .choice = &asked.column.header, .names = answers},
    {"--beta", add_beta, .is_list = true},
    {"--start", add_start, .is_list = true},
    {"--plot", .text = &asked.plot},
    {0},
};

static void print_help(void) { fputs(help, stdout); }

static curve_set start_curves(void) {
    if (!asked.start_count) asked.starts[asked.start_count++] = GRADSTEP_START_CORRECTED;
    curve_set set = {.count = asked.beta_count * asked.start_count, .starts = asked.start_count};
    for (size_t i = 0; i < set.count; i++) {
        curve *line = &set.curves[i];
        *line = (curve){asked.betas[i / set.starts], asked.starts[i % set.starts], .average = NAN};
        if (gradstep_series_init(&line->series, line->beta, line->start) != GRADSTEP_OK)
            cli_exit(CLI_BAD_INPUT, "%s", gradstep_last_error());
    }
    return set;
}

int main(int argc, char **argv) {
    cli_begin("gradstep-smooth");
    const char *const *files = cli_parse(argc, argv, options, print_help);
    if (!asked.column.name || !*asked.column.name || !asked.beta_count || (files[0] && files[1])) {
        cli_error("give one file, --column NAME and --beta LIST");
        cli_exit_with_hint();
    }
    if (asked.plot && !plot_check_path(asked.plot)) return CLI_BAD_INPUT;

    curve_set set = start_curves();
    bool is_done = table_smooth(*files ? *files : "-", asked.column, &set) &&
                   (!asked.plot || trace_plot(&set, asked.column.name, asked.plot));
    return cli_end(is_done ? 0 : CLI_FAILED);
}
