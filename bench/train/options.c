#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "cli.h"

enum { MOST_RULES = 256, MOST_BATCH_SIZES = 64 };

static const char usage[] =
    "Usage: gradstep-train [OPTION...]\n"
    "Compares update rules by what they achieve: on a small network, or on a surface.\n"
    "\n"
    "  --rule SPEC      a rule to compare; repeat it for more (adam)\n"
    "  --seed N         of the first weights, the shuffling, a table's test rows and the noise "
    "(1)\n"
    "  --plot FILE      draw the comparison, as .svg, .png or .gp\n"
    "  --out FILE       write a CSV row for each epoch or step; - is standard output\n"
    "  --help, --version\n"
    "\n"
    "Training a network:\n"
    "  --study NAME     a ready-made comparison (below)\n"
    "  --batch LIST     batch sizes: 1 is stochastic descent, full is batch descent (64)\n"
    "  --epochs N       passes over the training set (5; a small table or a study may take more)\n"
    "  --seeds N        repeat each run with this many seeds, and show the means (1)\n"
    "  --target SHARE   report the time to reach this test accuracy; 0 doesn't (0.85)\n"
    "  --every-batch    put the loss of every batch, with its average, in the CSV and the plot\n"
    "  --data FOLDER    IDX files named like MNIST's, plain or gzipped; or generated\n"
    "                   (Fashion-MNIST if it is installed, else generated)\n"
    "  --hidden LIST    the widths of the hidden layers, or none (128)\n"
    "  --threads N      threads to use (all that are allowed, up to 4; one where that is faster)\n"
    "\n"
    "Training on your own table:\n"
    "  --data FILE      a CSV file with a header, and an example in each row\n"
    "  --label NAME     the column to predict; each of its values is a class\n"
    "  --ignore LIST    columns to leave out, besides ids and constant columns\n"
    "  --features LIST  the only columns to learn from\n"
    "  --allow-gaps     fill in a missing number with the mean, and skip rows without a label\n"
    "  --allow-rare     accept a class with a single row, which is otherwise taken for a typo\n"
    "  --holdout SHARE  of the rows, kept out of training to measure the accuracy (0.2)\n"
    "\n"
    "Descending a surface:\n"
    "  --surface NAME   a loss of two variables (below); it gives a SPEC without lr a rate\n"
    "  --noise SIGMA    add noise with this standard deviation to the gradient (0)\n"
    "  --steps N        steps to take (the surface's own)\n"
    "  --start X,Y      where to start (the surface's own)\n";

static const char usage_examples[] =
    "\nHere a schedule needs no decay_steps: it is an epoch, or for linear and cosine the run.\n"
    "\nExamples:\n"
    "  gradstep-train --study rules --plot rules.svg\n"
    "  gradstep-train --rule sgd:lr=0.1 --rule adam --batch 16,256 --out runs.csv\n"
    "  gradstep-train --rule adam --rule adam:state=int8 --seeds 5\n"
    "  gradstep-train --data iris.csv --label species --hidden none\n"
    "  gradstep-train --surface ravine --noise 5 --plot ravine.png\n";

static void print_help(void) {
    printf("%s\nStudies:\n", usage);
    for (size_t i = 0; i < STUDY_COUNT; i++)
        printf("  %-16s %s\n", studies[i].name, studies[i].description);
    puts("Surfaces:");
    for (size_t i = 0; i < SURFACE_COUNT; i++)
        printf("  %-16s %s\n", surfaces[i].name, surfaces[i].description);
    putchar('\n');
    cli_print_spec_help();
    fputs(usage_examples, stdout);
}

static train_options options = {.seed = 1,
                                .seeds = 1,
                                .hidden_widths = {128},
                                .hidden_layers = 1,
                                .target_accuracy = 0.85,
                                .test_share = 0.2};

/* What is only needed until the contenders are known. */
static struct {
    const char *rules[MOST_RULES];
    size_t rule_count;
    size_t batches[MOST_BATCH_SIZES], batch_count;
    const char *start;
    const char *network_option, *table_option, *surface_option; /* one of each that was given */
} asked;

static void check_room(const char *option, size_t count, size_t most) {
    if (count == most) cli_exit(CLI_BAD_INPUT, "%s takes at most %zu values", option, most);
}

static void read_rule(const char *text) {
    check_room("--rule", asked.rule_count, MOST_RULES);
    asked.rules[asked.rule_count++] = text;
}

static void read_batch(const char *text) {
    check_room("--batch", asked.batch_count, MOST_BATCH_SIZES);
    asked.batches[asked.batch_count++] =
        strcasecmp(text, "full") == 0 ? FULL_BATCH
                                      : cli_count("--batch, if not full,", text, 1, UINT32_MAX);
}

static void read_hidden(const char *text) {
    options.hidden_layers = 0;
    if (strcasecmp(text, "none") == 0) return;
    char *list = cli_copy(text);
    for (char *rest = list, *item; (item = cli_next_item("--hidden", &rest));) {
        check_room("--hidden", options.hidden_layers, MOST_LAYERS - 1);
        options.hidden_widths[options.hidden_layers++] =
            cli_count("--hidden, if not none,", item, 1, 65536);
    }
    free(list);
}

static void add_name(name_list *list, const char *name) {
    list->names = cli_reallocate(list->names, list->count + 1, sizeof *list->names);
    list->names[list->count++] = name;
}

static point parse_start(const char *text) {
    char *list = cli_copy(text), *rest = list;
    const char *x = cli_next_item("--start", &rest), *y = cli_next_item("--start", &rest);
    if (!y || rest) cli_exit(CLI_BAD_INPUT, "--start takes two numbers, such as -3,1.5");
    point start = {cli_number("--start", x, -100, 100), cli_number("--start", y, -100, 100)};
    free(list);
    return start;
}

static void read_study(const char *name) {
    const char *names[STUDY_COUNT + 1] = {0};
    for (size_t i = 0; i < STUDY_COUNT; i++) names[i] = studies[i].name;
    options.study = &studies[cli_choice("--study", name, names)];
}

static void read_surface(const char *name) {
    const char *names[SURFACE_COUNT + 1] = {0};
    for (size_t i = 0; i < SURFACE_COUNT; i++) names[i] = surfaces[i].name;
    options.descent.terrain = &surfaces[cli_choice("--surface", name, names)];
}

static void read_seed(const char *text) { options.seed = cli_count("--seed", text, 0, UINT64_MAX); }
static void read_seeds(const char *text) { options.seeds = cli_count("--seeds", text, 1, 1000); }
static void read_ignored(const char *name) { add_name(&options.table.ignored, name); }
static void read_feature(const char *name) { add_name(&options.table.features, name); }

static void read_epochs(const char *text) {
    options.epochs = cli_count("--epochs", text, 1, 100000);
}

static void read_target(const char *text) {
    options.target_accuracy = cli_number("--target", text, 0, 1);
}

static void read_threads(const char *text) {
    options.threads = (uint32_t)cli_count("--threads", text, 1, 64);
}

static void read_holdout(const char *text) {
    options.test_share = cli_number("--holdout", text, 0.001, 0.9);
}

static void read_noise(const char *text) {
    options.descent.noise = cli_number("--noise", text, 0, 1e6);
}

static void read_steps(const char *text) {
    options.descent.steps = cli_count("--steps", text, 1, 1000000);
}

static const cli_option known_options[] = {
    {"--rule", .read = read_rule},
    {"--seed", .read = read_seed},
    {"--plot", .text = &options.plot},
    {"--out", .text = &options.out},
    {"--study", .read = read_study, .given = &asked.network_option},
    {"--batch", .read = read_batch, .is_list = true, .given = &asked.network_option},
    {"--epochs", .read = read_epochs, .given = &asked.network_option},
    {"--seeds", .read = read_seeds, .given = &asked.network_option},
    {"--target", .read = read_target, .given = &asked.network_option},
    {"--every-batch", .flag = &options.every_batch, .given = &asked.network_option},
    {"--data", .text = &options.data, .given = &asked.network_option},
    {"--hidden", .read = read_hidden, .given = &asked.network_option},
    {"--threads", .read = read_threads, .given = &asked.network_option},
    {"--label", .text = &options.table.label, .given = &asked.network_option},
    {"--ignore", .read = read_ignored, .is_list = true, .given = &asked.table_option},
    {"--features", .read = read_feature, .is_list = true, .given = &asked.table_option},
    {"--allow-gaps", .flag = &options.table.allows_gaps, .given = &asked.table_option},
    {"--allow-rare", .flag = &options.table.allows_rare, .given = &asked.table_option},
    {"--holdout", .read = read_holdout, .given = &asked.table_option},
    {"--surface", .read = read_surface},
    {"--noise", .read = read_noise, .given = &asked.surface_option},
    {"--steps", .read = read_steps, .given = &asked.surface_option},
    {"--start", .text = &asked.start, .given = &asked.surface_option},
    {0}};

static void add_contender(spec rule, size_t batch) {
    options.contenders =
        cli_reallocate(options.contenders, options.contender_count + 1, sizeof(contender));
    options.contenders[options.contender_count++] = (contender){rule, batch};
}

static void add_case(const char *rule, const char *keys, size_t batch) {
    if (asked.batch_count == 0)
        add_contender(spec_parse(rule, keys), batch ? batch : DEFAULT_BATCH);
    for (size_t i = 0; i < asked.batch_count; i++)
        add_contender(spec_parse(rule, keys), asked.batches[i]);
}

/* With its own rules, if `rule` is NULL. */
static void add_study(const char *rule) {
    for (const study_case *one = options.study->cases; one->rule; one++)
        add_case(rule ? rule : one->rule, one->keys, one->batch);
}

/* A user's rules join the study of rules, and stand in for the one rule of the other studies. */
static void plan_training(void) {
    const study *chosen = options.study;
    if (options.table.label && !options.data)
        cli_exit(CLI_BAD_INPUT, "--label needs --data with a CSV file");
    if (options.every_batch && !options.out && !options.plot)
        cli_exit(CLI_BAD_INPUT, "--every-batch needs --out or --plot");
    if (options.epochs == 0 && chosen) options.epochs = chosen->epochs;
    if (chosen == &studies[BATCH_STUDY] && asked.batch_count > 0)
        cli_exit(CLI_BAD_INPUT, "--study batch has its own sizes: leave out --study or --batch");

    bool rules_stand_in = chosen && chosen != &studies[RULES_STUDY] && asked.rule_count > 0;
    if (chosen && !rules_stand_in) add_study(NULL);
    for (size_t i = 0; i < asked.rule_count; i++) {
        if (rules_stand_in)
            add_study(asked.rules[i]);
        else
            add_case(asked.rules[i], "", 0);
    }
    if (options.contender_count == 0) add_case("adam", "", 0);
}

static void plan_descents(void) {
    descent_setup *setup = &options.descent;
    if (asked.network_option)
        cli_exit(CLI_BAD_INPUT, "%s is for training a network, and doesn't go with --surface",
                 asked.network_option);
    setup->seed = options.seed;
    if (setup->steps == 0) setup->steps = setup->terrain->steps;
    setup->start = asked.start ? parse_start(asked.start) : setup->terrain->start;
    for (size_t i = 0; i < asked.rule_count; i++)
        add_contender(surface_spec(setup->terrain, asked.rules[i]), 0);
    for (size_t i = 0; asked.rule_count == 0 && setup->terrain->rules[i]; i++)
        add_contender(surface_spec(setup->terrain, setup->terrain->rules[i]), 0);
}

static bool is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return path && other_path && stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
           S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

train_options *options_parse(int argc, char **argv) {
    const char *extra = *cli_parse(argc, argv, known_options, print_help);
    if (extra) {
        cli_error(
            "unexpected argument \"%s\": rules go after --rule, a file or folder after --data",
            extra);
        cli_exit_with_hint();
    }
    if (options.out && options.plot && strcmp(options.out, options.plot) == 0)
        cli_exit(CLI_BAD_INPUT, "--out and --plot both name %s", options.out);
    if (is_same_file(options.data, options.out))
        cli_exit(CLI_BAD_INPUT, "--out would overwrite the data, %s", options.data);
    if (asked.table_option && !options.table.label)
        cli_exit(CLI_BAD_INPUT, "%s needs --label", asked.table_option);

    if (options.descent.terrain)
        plan_descents();
    else if (asked.surface_option)
        cli_exit(CLI_BAD_INPUT, "%s needs --surface", asked.surface_option);
    else
        plan_training();
    return &options;
}

int options_widest_rule(const train_options *plan) {
    size_t widest = strlen("rule");
    for (size_t i = 0; i < plan->contender_count; i++) {
        size_t width = strlen(plan->contenders[i].rule.text);
        if (width > widest) widest = width;
    }
    return (int)widest;
}
