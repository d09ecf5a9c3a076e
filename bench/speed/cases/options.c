#include "cases/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>

#include "cli.h"
#include "random.h"
#include "results/row.h"
#include "shapes.h"

const char *const data_names[] = {"clean", "subnormal", "unaligned", NULL};

static const char help[] =
    "Usage: gradstep-bench [OPTION]...\n"
    "Checks and times optimizer steps, each beside the limit of the hardware that bounds it.\n"
    "Without options it sweeps rules, variants, threads and sizes, in about two minutes.\n"
    "\n"
    "What to time:\n"
    "  --quick          only the two scores, one core in cache and all cores in DRAM, in 20 s\n"
    "  --rule SPEC      a rule and its options; repeatable (default: every rule)\n"
    "  --variant LIST   scalar, avx2, avx512, neon, or auto for the best (default: all that\n"
    "                   this CPU has; on models, the best)\n"
    "  --threads LIST   thread counts (default: one core, one NUMA node, the whole machine)\n"
    "  --size LIST      parameters in one tensor; K, M and G are powers of 1024\n"
    "  --model LIST     mlp, resnet20, resnet50, gpt2, bert-base, llama-3.2-1b, llama-3-8b;\n"
    "                   a .safetensors file or a folder of shards; a file with a shape a line\n"
    "  --dense          sweep four times as many sizes, for smooth curves\n"
    "  --data LIST      clean (default), subnormal, unaligned\n"
    "  --plugin FILE    also time someone else's optimizer; repeatable\n"
    "How:\n"
    "  --pin POLICY     packed (default) or spread over L3 slices and NUMA nodes, or none\n"
    "  --cores KIND     on a hybrid CPU: performance, efficiency, any (default)\n"
    "  --cold           empty the caches before each step\n"
    "Output:\n"
    "  --out FILE       the CSV; - is standard output (default: a new file in results/)\n"
    "  --machine NAME   the machine's label in it (default: its design and core count)\n"
    "  --list           print the cases' names, and time nothing\n"
    "  --describe       print what the machine has, and time nothing\n"
    "  --help, --version\n"
    "As in Google Benchmark:\n"
    "  --benchmark_filter=[-]REGEX       only the cases whose names match (with -, the others)\n"
    "  --benchmark_repetitions=N         (default: 10)\n"
    "  --benchmark_min_time=SECONDS|Nx   of one repetition, or its steps (default: 0.005s)\n"
    "  --benchmark_out=FILE              also write JSON\n"
    "  --benchmark_format=json           print JSON in place of the table\n"
    "  --benchmark_report_aggregates_only, --benchmark_list_tests\n"
    "\n"
    "Examples:\n"
    "  gradstep-bench --quick\n"
    "  gradstep-bench --rule adam --size 32K,1M,64M --threads 1\n"
    "  gradstep-bench --rule adamw --rule adamw:state=int8 --model gpt2 --out int8.csv\n"
    "  mpirun -n 2 --bind-to none gradstep-bench --rule adamw:clip_norm=1 --model resnet50\n";

#define APPEND(array, count, item)                                                                 \
    ((array) = cli_reallocate(array, (count) + 1, sizeof *(array)), (array)[(count)++] = (item))

static void require_variant(gradstep_variant variant) {
    if (!gradstep_variant_available(variant))
        cli_exit(CLI_BAD_INPUT, "this CPU lacks the variant %s (its best is %s)",
                 gradstep_variant_name(variant), gradstep_variant_name(gradstep_variant_best()));
}

static void add_spec(options *asked, const char *text) {
    gradstep_config spec = cli_spec("--rule", text);
    require_variant(spec.variant);
    APPEND(asked->specs, asked->spec_count, spec);
}

static void add_variant(options *asked, const char *text) {
    const char *names[8 * sizeof asked->variants] = {0};
    for (gradstep_variant i = 0; gradstep_variant_name(i); i++) names[i] = gradstep_variant_name(i);
    gradstep_variant variant = (gradstep_variant)cli_choice("--variant", text, names);
    require_variant(variant);
    asked->variants |= 1U << variant;
}

static void add_threads(options *asked, const char *text) {
    uint32_t threads = (uint32_t)cli_count("--threads", text, 1, 4096);
    APPEND(asked->threads, asked->threads_count, threads);
}

static void add_to_fingerprint(options *asked, uint64_t value) {
    asked->fingerprint = random_mix(asked->fingerprint + value + 1);
}

static void add_workload(options *asked, workload added) {
    for (size_t i = 0; i < added.tensor_count; i++) add_to_fingerprint(asked, added.counts[i]);
    for (size_t i = 0; i < asked->workload_count; i++) {
        const workload *other = &asked->workloads[i];
        if (strcmp(other->label, added.label) != 0) continue;
        if (other->tensor_count != added.tensor_count ||
            memcmp(other->counts, added.counts, added.tensor_count * sizeof *added.counts) != 0)
            cli_exit(CLI_BAD_INPUT, "two workloads are called %s: rename a file", added.label);
        free(added.counts);
        return;
    }
    APPEND(asked->workloads, asked->workload_count, added);
}

static void add_size(options *asked, const char *text) {
    static const char units[] = "KMG";
    char *end = NULL;
    double params = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) params *= (double)(1 << 10 * (unit - units + 1));
    if (end[unit != NULL] != '\0' || (*text == '0' && text[1] != '.') ||
        !(params >= 1 && params <= (double)SHAPES_MAX_PARAMS) || params != (double)(uint64_t)params)
        cli_exit(CLI_BAD_INPUT,
                 "--size can't be \"%s\": it takes a whole number of parameters from 1 to 16384G, "
                 "such as 1000, 32K or 1.5M",
                 text);
    add_workload(asked, workload_flat((uint64_t)params));
}

static void add_model(options *asked, const char *text) {
    add_workload(asked, workload_model("--model", text));
}

static void add_data(options *asked, const char *text) {
    asked->data |= 1U << cli_choice("--data", text, data_names);
}

static void add_plugin(options *asked, const char *path) {
    contender plugin = contender_load(path);
    for (size_t i = 0; i < asked->plugin_count; i++)
        if (strcmp(asked->plugins[i].name, plugin.name) == 0)
            cli_exit(CLI_BAD_INPUT, "--plugin %s: another one is called %s too", path, plugin.name);
    APPEND(asked->plugins, asked->plugin_count, plugin);
}

static void add_each(options *asked, const char *option, void (*add)(options *, const char *)) {
    for (char *rest = optarg, *item; (item = cli_next_item(option, &rest));) add(asked, item);
}

static void set_filter(options *asked, const char *text) {
    if (asked->has_filter) regfree(&asked->filter);
    asked->filter_excludes = *text == '-';
    const char *pattern = *text == '\0' || strcmp(text, "all") == 0 ? "." : text;
    cli_regex("--benchmark_filter", pattern + asked->filter_excludes, &asked->filter);
    asked->has_filter = true;
}

static void set_min_time(options *asked, char *text) {
    static const char option[] = "--benchmark_min_time";
    char *unit = text + strlen(text) - (*text != '\0');
    bool counts_steps = *unit == 'x';
    if (counts_steps || (*unit == 's' && unit > text && !isalpha((unsigned char)unit[-1])))
        *unit = '\0';
    asked->fixed_steps = counts_steps ? cli_count(option, text, 1, 1000000000) : 0;
    if (!counts_steps) asked->min_seconds = cli_number(option, text, 0, 3600);
}

/* A bare flag is true. */
static bool read_flag(const char *option, const char *text) {
    static const char *const names[] = {"false", "true", "0", "1", "no", "yes", NULL};
    return !text || cli_choice(option, text, names) % 2;
}

static void set_machine(options *asked, const char *label) {
    if (label[strspn(label, " ")] == '\0') cli_exit(CLI_BAD_INPUT, "--machine can't be empty");
    asked->machine = label;
}

/* The letters only tell the options apart: there are no short ones. */
static const struct option known_options[] = {
    {"rule", required_argument, NULL, 'r'},
    {"variant", required_argument, NULL, 'v'},
    {"threads", required_argument, NULL, 't'},
    {"size", required_argument, NULL, 's'},
    {"model", required_argument, NULL, 'm'},
    {"quick", no_argument, NULL, 'q'},
    {"dense", no_argument, NULL, 'e'},
    {"data", required_argument, NULL, 'a'},
    {"plugin", required_argument, NULL, 'g'},
    {"pin", required_argument, NULL, 'p'},
    {"cores", required_argument, NULL, 'k'},
    {"cold", no_argument, NULL, 'c'},
    {"out", required_argument, NULL, 'o'},
    {"machine", required_argument, NULL, 'n'},
    {"list", no_argument, NULL, 'l'},
    {"describe", no_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"benchmark_filter", required_argument, NULL, 'F'},
    {"benchmark_repetitions", required_argument, NULL, 'R'},
    {"benchmark_min_time", required_argument, NULL, 'T'},
    {"benchmark_out", required_argument, NULL, 'O'},
    {"benchmark_out_format", required_argument, NULL, 'U'},
    {"benchmark_format", required_argument, NULL, 'M'},
    {"benchmark_report_aggregates_only", optional_argument, NULL, 'A'},
    {"benchmark_list_tests", optional_argument, NULL, 'L'},
    {0},
};

static void apply_benchmark_flag(options *asked, int letter) {
    static const char *const formats[] = {"console", "json", NULL};
    switch (letter) {
    case 'F':
        set_filter(asked, optarg);
        break;
    case 'R':
        asked->repetitions =
            (uint32_t)cli_count("--benchmark_repetitions", optarg, 1, RESULT_MAX_REPETITIONS);
        break;
    case 'T':
        set_min_time(asked, optarg);
        break;
    case 'O':
        asked->json_out = optarg;
        break;
    case 'U':
        cli_choice("--benchmark_out_format", optarg, formats + 1);
        break;
    case 'M':
        asked->prints_json = cli_choice("--benchmark_format", optarg, formats) == 1;
        break;
    case 'A':
        asked->only_aggregates = read_flag("--benchmark_report_aggregates_only", optarg);
        break;
    case 'L':
        asked->list = read_flag("--benchmark_list_tests", optarg);
        break;
    default:
        cli_exit_with_hint();
    }
}

static void apply(options *asked, int letter) {
    switch (letter) {
    case 'r':
        add_spec(asked, optarg);
        break;
    case 'v':
        add_each(asked, "--variant", add_variant);
        break;
    case 't':
        add_each(asked, "--threads", add_threads);
        break;
    case 's':
        add_each(asked, "--size", add_size);
        break;
    case 'm':
        add_each(asked, "--model", add_model);
        break;
    case 'a':
        add_each(asked, "--data", add_data);
        break;
    case 'g':
        add_plugin(asked, optarg);
        break;
    case 'p':
        asked->pin = (pin_policy)cli_choice("--pin", optarg, pin_names);
        break;
    case 'k':
        asked->cores = (core_kind)cli_choice("--cores", optarg, core_kind_names);
        break;
    case 'e':
        asked->dense = true;
        break;
    case 'q':
        asked->quick = true;
        break;
    case 'c':
        asked->cold = true;
        break;
    case 'l':
        asked->list = true;
        break;
    case 'd':
        asked->describe = true;
        break;
    case 'o':
        asked->out = optarg;
        break;
    case 'n':
        set_machine(asked, optarg);
        break;
    case 'h':
        puts(help);
        cli_print_spec_help();
        exit(cli_end(0));
    case 'V':
        cli_print_version();
        exit(cli_end(0));
    default:
        apply_benchmark_flag(asked, letter);
    }
}

void options_parse(options *asked, int count, char **arguments) {
    *asked = (options){.cores = CORES_ANY, .min_seconds = 0.005};
    for (int i = 1; i < count; i++)
        for (const char *at = arguments[i]; *at; at++) add_to_fingerprint(asked, (uint8_t)*at);
    for (int letter; (letter = getopt_long(count, arguments, "", known_options, NULL)) != -1;)
        apply(asked, letter);
    if (optind < count) {
        cli_error("\"%s\" is not an option; lists take commas and no spaces", arguments[optind]);
        cli_exit_with_hint();
    }
    if (asked->quick && (asked->spec_count || asked->workload_count || asked->threads_count ||
                         asked->variants || asked->data || asked->dense || asked->cold))
        cli_exit(CLI_BAD_INPUT,
                 "--quick times fixed cases, so it can't go with --rule, --variant, --threads, "
                 "--size, --model, --dense, --data or --cold");
    if (asked->data == 0) asked->data = 1U << DATA_CLEAN;
    if (asked->dense && asked->workload_count > 0)
        cli_exit(CLI_BAD_INPUT, "--dense chooses the sizes, so it can't go with --size or --model");
    if (asked->out && asked->json_out && strcmp(asked->out, asked->json_out) == 0)
        cli_exit(CLI_BAD_INPUT, "--out and --benchmark_out both name %s", asked->out);
    if (asked->prints_json && asked->out && strcmp(asked->out, "-") == 0)
        cli_exit(CLI_BAD_INPUT, "--out - and --benchmark_format=json both need standard output");
}

void options_free(options *asked) {
    for (size_t i = 0; i < asked->workload_count; i++) free(asked->workloads[i].counts);
    if (asked->has_filter) regfree(&asked->filter);
    free(asked->specs);
    free(asked->threads);
    free(asked->workloads);
    free(asked->plugins);
}
