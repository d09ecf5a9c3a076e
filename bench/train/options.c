#include "options.h"

#include <getopt.h>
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
    "  --seed N         of the first weights, the shuffling and the noise (1)\n"
    "  --plot FILE      draw the comparison, as .svg, .png or .gp\n"
    "  --out FILE       write a CSV row for each epoch or step; - is standard output\n"
    "  --help, --version\n"
    "\n"
    "Training a network:\n"
    "  --study NAME     a ready-made comparison (below)\n"
    "  --batch LIST     batch sizes: 1 is stochastic descent, full is batch descent (64)\n"
    "  --epochs N       passes over the training set (5; more for a small table)\n"
    "  --seeds N        repeat each run with this many seeds, and show the means (1)\n"
    "  --target SHARE   report the time to reach this test accuracy; 0 doesn't (0.85)\n"
    "  --every-batch    put the loss of every batch, with its average, in the CSV and the plot\n"
    "  --data FOLDER    IDX files named like MNIST's, plain or gzipped; or generated\n"
    "                   (Fashion-MNIST if it is installed, else generated)\n"
    "  --hidden LIST    the widths of the hidden layers, or none (128)\n"
    "  --threads N      (all that are allowed, up to 4; one where that is faster)\n"
    "\n"
    "Training on your own table:\n"
    "  --data FILE      a CSV file with a header, and an example in each row\n"
    "  --label NAME     the column to predict; each of its values is a class\n"
    "  --ignore LIST    columns to leave out; ids and constant columns always are\n"
    "  --features LIST  or the only columns to learn from\n"
    "  --allow-gaps     fill in a missing number with the mean, and skip rows without a label\n"
    "  --allow-rare     accept a class with a single row, which is otherwise taken for a typo\n"
    "  --holdout SHARE  of the rows, kept out of training to measure the accuracy (0.2)\n"
    "\n"
    "Descending a surface:\n"
    "  --surface NAME   a loss of two variables (below); a SPEC without lr gets one that suits it\n"
    "  --noise SIGMA    add noise with this standard deviation to the gradient (0)\n"
    "  --steps N        (the surface's own)\n"
    "  --start X,Y      (the surface's own)\n";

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

static const struct option known_options[] = {
    {"rule", required_argument, NULL, 'r'},    {"seed", required_argument, NULL, 'x'},
    {"plot", required_argument, NULL, 'p'},    {"out", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},          {"version", no_argument, NULL, 'v'},
    {"study", required_argument, NULL, 's'},   {"batch", required_argument, NULL, 'b'},
    {"epochs", required_argument, NULL, 'e'},  {"seeds", required_argument, NULL, 'n'},
    {"target", required_argument, NULL, 'a'},  {"data", required_argument, NULL, 'd'},
    {"hidden", required_argument, NULL, 'w'},  {"threads", required_argument, NULL, 't'},
    {"every-batch", no_argument, NULL, 'y'},   {"label", required_argument, NULL, 'l'},
    {"ignore", required_argument, NULL, 'i'},  {"features", required_argument, NULL, 'f'},
    {"allow-gaps", no_argument, NULL, 'g'},    {"allow-rare", no_argument, NULL, 'R'},
    {"holdout", required_argument, NULL, 'u'}, {"surface", required_argument, NULL, 'S'},
    {"noise", required_argument, NULL, 'N'},   {"steps", required_argument, NULL, 'T'},
    {"start", required_argument, NULL, 'P'},   {0}};
static const char network_codes[] = "sbenadwtly", table_codes[] = "ifgRu", surface_codes[] = "SNTP";

/* What is only needed until the contenders are known. */
typedef struct {
    const char *rules[MOST_RULES];
    size_t rule_count;
    size_t batches[MOST_BATCH_SIZES], batch_count;
    bool has_start;
    const char *network_option, *table_option, *surface_option; /* one of each that was given */
} request;

static void check_room(const char *option, size_t count, size_t most) {
    if (count == most) cli_exit(CLI_BAD_INPUT, "%s takes at most %zu values", option, most);
}

static void read_batches(request *asked, char *list) {
    for (char *item; (item = cli_next_item("--batch", &list));) {
        check_room("--batch", asked->batch_count, MOST_BATCH_SIZES);
        asked->batches[asked->batch_count++] =
            strcasecmp(item, "full") == 0 ? FULL_BATCH
                                          : cli_count("--batch, if not full,", item, 1, UINT32_MAX);
    }
}

static void read_hidden(train_options *options, char *list) {
    options->hidden_layers = 0;
    if (strcasecmp(list, "none") == 0) return;
    for (char *item; (item = cli_next_item("--hidden", &list));) {
        check_room("--hidden", options->hidden_layers, MOST_LAYERS - 1);
        options->hidden_widths[options->hidden_layers++] =
            cli_count("--hidden, if not none,", item, 1, 65536);
    }
}

static void read_names(name_list *names, const char *option, char *list) {
    for (char *item; (item = cli_next_item(option, &list));) {
        names->names = cli_reallocate(names->names, names->count + 1, sizeof *names->names);
        names->names[names->count++] = item;
    }
}

static point read_start(char *list) {
    const char *x = cli_next_item("--start", &list), *y = cli_next_item("--start", &list);
    if (!y || list) cli_exit(CLI_BAD_INPUT, "--start takes two numbers, such as -3,1.5");
    return (point){cli_number("--start", x, -100, 100), cli_number("--start", y, -100, 100)};
}

static const study *find_study(const char *name) {
    const char *names[STUDY_COUNT + 1] = {0};
    for (size_t i = 0; i < STUDY_COUNT; i++) names[i] = studies[i].name;
    return &studies[cli_choice("--study", name, names)];
}

static const surface *find_surface(const char *name) {
    const char *names[SURFACE_COUNT + 1] = {0};
    for (size_t i = 0; i < SURFACE_COUNT; i++) names[i] = surfaces[i].name;
    return &surfaces[cli_choice("--surface", name, names)];
}

static void read_option(train_options *options, request *asked, int code, char *value) {
    switch (code) {
    case 'r':
        check_room("--rule", asked->rule_count, MOST_RULES);
        asked->rules[asked->rule_count++] = value;
        return;
    case 'x':
        options->seed = cli_count("--seed", value, 0, UINT64_MAX);
        return;
    case 'p':
        options->plot = value;
        return;
    case 'o':
        options->out = value;
        return;
    case 's':
        options->study = find_study(value);
        return;
    case 'b':
        read_batches(asked, value);
        return;
    case 'e':
        options->epochs = cli_count("--epochs", value, 1, 100000);
        return;
    case 'n':
        options->seeds = cli_count("--seeds", value, 1, 1000);
        return;
    case 'a':
        options->target_accuracy = cli_number("--target", value, 0, 1);
        return;
    case 'd':
        options->data = value;
        return;
    case 'w':
        read_hidden(options, value);
        return;
    case 't':
        options->threads = (uint32_t)cli_count("--threads", value, 1, 64);
        return;
    case 'y':
        options->every_batch = true;
        return;
    case 'l':
        options->table.label = value;
        return;
    case 'i':
        read_names(&options->table.ignored, "--ignore", value);
        return;
    case 'f':
        read_names(&options->table.features, "--features", value);
        return;
    case 'g':
        options->table.allows_gaps = true;
        return;
    case 'R':
        options->table.allows_rare = true;
        return;
    case 'u':
        options->test_share = cli_number("--holdout", value, 0.001, 0.9);
        return;
    case 'S':
        options->descent.terrain = find_surface(value);
        return;
    case 'N':
        options->descent.noise = cli_number("--noise", value, 0, 1e6);
        return;
    case 'T':
        options->descent.steps = cli_count("--steps", value, 1, 1000000);
        return;
    case 'P':
        options->descent.start = read_start(value);
        asked->has_start = true;
        return;
    case 'h':
        print_help();
        exit(cli_end(0));
    case 'v':
        cli_print_version();
        exit(cli_end(0));
    default:
        cli_exit_with_hint();
    }
}

static void add_contender(train_options *options, spec rule, size_t batch) {
    options->contenders =
        cli_reallocate(options->contenders, options->contender_count + 1, sizeof(contender));
    options->contenders[options->contender_count++] = (contender){rule, batch};
}

static void add_case(train_options *options, const request *asked, const char *rule,
                     const char *keys, size_t batch) {
    if (asked->batch_count == 0)
        add_contender(options, spec_parse(rule, keys), batch ? batch : DEFAULT_BATCH);
    for (size_t i = 0; i < asked->batch_count; i++)
        add_contender(options, spec_parse(rule, keys), asked->batches[i]);
}

/* With its own rules, if `rule` is NULL. */
static void add_study(train_options *options, const request *asked, const char *rule) {
    for (const study_case *one = options->study->cases; one->rule; one++)
        add_case(options, asked, rule ? rule : one->rule, one->keys, one->batch);
}

/* A user's rules join the study of rules, and stand in for the one rule of the other studies. */
static void plan_training(train_options *options, const request *asked) {
    const study *chosen = options->study;
    if (options->table.label && !options->data)
        cli_exit(CLI_BAD_INPUT, "--label needs --data with a CSV file");
    if (options->every_batch && !options->out && !options->plot)
        cli_exit(CLI_BAD_INPUT, "--every-batch needs --out or --plot");
    if (options->epochs == 0 && chosen) options->epochs = chosen->epochs;
    if (chosen == &studies[BATCH_STUDY] && asked->batch_count > 0)
        cli_exit(CLI_BAD_INPUT, "--study batch has its own sizes: leave out --study or --batch");

    bool rules_stand_in = chosen && chosen != &studies[RULES_STUDY] && asked->rule_count > 0;
    if (chosen && !rules_stand_in) add_study(options, asked, NULL);
    for (size_t i = 0; i < asked->rule_count; i++) {
        if (rules_stand_in)
            add_study(options, asked, asked->rules[i]);
        else
            add_case(options, asked, asked->rules[i], "", 0);
    }
    if (options->contender_count == 0) add_case(options, asked, "adam", "", 0);
}

static void plan_descents(train_options *options, const request *asked) {
    descent_setup *setup = &options->descent;
    if (asked->network_option)
        cli_exit(CLI_BAD_INPUT, "--%s is for training a network, and doesn't go with --surface",
                 asked->network_option);
    setup->seed = options->seed;
    if (setup->steps == 0) setup->steps = setup->terrain->steps;
    if (!asked->has_start) setup->start = setup->terrain->start;
    for (size_t i = 0; i < asked->rule_count; i++)
        add_contender(options, surface_spec(setup->terrain, asked->rules[i]), 0);
    for (size_t i = 0; asked->rule_count == 0 && setup->terrain->rules[i]; i++)
        add_contender(options, surface_spec(setup->terrain, setup->terrain->rules[i]), 0);
}

static bool is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return path && other_path && stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
           S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

train_options options_parse(int argc, char **argv) {
    train_options options = {.seed = 1,
                             .seeds = 1,
                             .hidden_widths = {128},
                             .hidden_layers = 1,
                             .target_accuracy = 0.85,
                             .test_share = 0.2};
    request asked = {0};
    for (int code, index = 0; (code = getopt_long(argc, argv, "h", known_options, &index)) != -1;) {
        read_option(&options, &asked, code, optarg);
        if (strchr(network_codes, code)) asked.network_option = known_options[index].name;
        if (strchr(table_codes, code)) asked.table_option = known_options[index].name;
        if (strchr(surface_codes, code)) asked.surface_option = known_options[index].name;
    }
    if (optind < argc) {
        cli_error(
            "unexpected argument \"%s\": rules go after --rule, a file or folder after --data",
            argv[optind]);
        cli_exit_with_hint();
    }
    if (options.out && options.plot && strcmp(options.out, options.plot) == 0)
        cli_exit(CLI_BAD_INPUT, "--out and --plot both name %s", options.out);
    if (is_same_file(options.data, options.out))
        cli_exit(CLI_BAD_INPUT, "--out would overwrite the data, %s", options.data);
    if (asked.table_option && !options.table.label)
        cli_exit(CLI_BAD_INPUT, "--%s needs --label", asked.table_option);

    if (options.descent.terrain)
        plan_descents(&options, &asked);
    else if (asked.surface_option)
        cli_exit(CLI_BAD_INPUT, "--%s needs --surface", asked.surface_option);
    else
        plan_training(&options, &asked);
    return options;
}

void options_free(train_options *options) {
    free(options->contenders);
    free(options->table.features.names);
    free(options->table.ignored.names);
}

int options_widest_rule(const train_options *options) {
    size_t widest = strlen("rule");
    for (size_t i = 0; i < options->contender_count; i++) {
        size_t width = strlen(options->contenders[i].rule.text);
        if (width > widest) widest = width;
    }
    return (int)widest;
}
