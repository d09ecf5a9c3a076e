#include "cases/options.h"

#include <ctype.h>
#include <stdio.h>

#include "cli.h"
#include "random.h"
#include "results/row.h"

const char *const data_names[] = {"clean", "subnormal", "unaligned", NULL};

static const char help[] =
    "Usage: gradstep-bench [OPTION]...\n"
    "Measures how fast this CPU takes an optimizer step, and how near that is to the hardware's\n"
    "limit. It checks each step's result before timing it. It prints a table and writes a CSV.\n"
    "Without options it times every rule at many sizes, which takes about two minutes.\n"
    "\n"
    "What to time (a LIST has commas and no spaces):\n"
    "  --quick          only AdamW, on one core in cache and on all cores in DRAM; takes 20 s\n"
    "  --rule SPEC      a rule with its options (see below); repeatable (default: every rule)\n"
    "  --variant LIST   instruction sets: scalar, avx2, avx512, neon, or auto for the best\n"
    "                   (default: all that this CPU has; on models, the best)\n"
    "  --threads LIST   the most threads that a step may use (default: 1, some cores, all cores)\n"
    "  --size LIST      step one tensor of this many parameters; K, M and G are powers of 1024\n"
    "  --model LIST     step a model's tensors: mlp, resnet20, resnet50, gpt2, bert-base,\n"
    "                   llama-3.2-1b or llama-3-8b. Also takes a .safetensors file, a folder of\n"
    "                   them, or a text file with a tensor's shape on each line\n"
    "  --dense          time four times as many sizes, for smooth curves\n"
    "  --data LIST      clean (default); subnormal: tiny gradients, which slow some CPUs;\n"
    "                   unaligned: tensors that don't start on a cache line\n"
    "  --plugin FILE    also time another optimizer, from a shared library; repeatable\n"
    "How:\n"
    "  --pin POLICY     where threads run. packed (default): fill one L3 cache or NUMA node\n"
    "                   before the next; spread: use them all evenly; none: the system decides\n"
    "  --cores KIND     on a CPU with fast and slow cores: performance, efficiency, any (default)\n"
    "  --cold           empty the caches before each step\n"
    "Output:\n"
    "  --out FILE       the CSV; - is standard output (default: a new file in results/)\n"
    "  --machine NAME   the machine's label in the CSV (default: its CPU design and core count)\n"
    "  --list           list the cases that would be timed, as SPEC/VARIANT/SIZE/threads:N\n"
    "  --describe       print the machine's CPU, caches and memory, and time nothing\n"
    "  --help, --version\n"
    "As in Google Benchmark:\n"
    "  --benchmark_filter=[-]REGEX       only the cases whose names match (with -, the others)\n"
    "  --benchmark_repetitions=N         how often to time each case (default: 10; --quick: 40)\n"
    "  --benchmark_min_time=SECONDS|Nx   a repetition's length, or N steps (default: 0.005s)\n"
    "  --benchmark_out=FILE              also write JSON\n"
    "  --benchmark_format=json           print JSON in place of the table\n"
    "  --benchmark_report_aggregates_only  leave the single repetitions out of the JSON\n"
    "  --benchmark_list_tests            the same as --list\n"
    "\n"
    "Examples:\n"
    "  gradstep-bench --quick\n"
    "  gradstep-bench --rule adam --size 32K,1M,64M --threads 1\n"
    "  gradstep-bench --rule adamw --rule adamw:state=int8 --model gpt2 --out int8.csv\n"
    "  mpirun -n 2 --bind-to none gradstep-bench --rule adamw:clip_norm=1 --model resnet50\n";

static options asked; /* so far */

#define APPEND(array, count, item)                                                                 \
    ((array) = cli_reallocate(array, (count) + 1, sizeof *(array)), (array)[(count)++] = (item))

static void require_variant(gradstep_variant variant) {
    if (!gradstep_variant_available(variant))
        cli_exit(CLI_BAD_INPUT, "this CPU lacks the variant %s (its best is %s)",
                 gradstep_variant_name(variant), gradstep_variant_name(gradstep_variant_best()));
}

static void add_spec(const char *text) {
    gradstep_config spec = cli_spec("--rule", text);
    require_variant(spec.variant);
    APPEND(asked.specs, asked.spec_count, spec);
}

static void add_variant(const char *text) {
    const char *names[8 * sizeof asked.variants] = {0};
    for (gradstep_variant i = 0; gradstep_variant_name(i); i++) names[i] = gradstep_variant_name(i);
    gradstep_variant variant = (gradstep_variant)cli_choice("--variant", text, names);
    require_variant(variant);
    asked.variants |= 1U << variant;
}

static void add_threads(const char *text) {
    uint32_t threads = (uint32_t)cli_count("--threads", text, 1, 4096);
    APPEND(asked.threads, asked.threads_count, threads);
}

static void add_to_fingerprint(uint64_t value) {
    asked.fingerprint = random_mix(asked.fingerprint + value + 1);
}

static void add_workload(workload added) {
    for (size_t i = 0; i < added.tensor_count; i++) add_to_fingerprint(added.counts[i]);
    for (size_t i = 0; i < asked.workload_count; i++) {
        const workload *other = &asked.workloads[i];
        if (strcmp(other->label, added.label) != 0) continue;
        if (other->tensor_count != added.tensor_count ||
            memcmp(other->counts, added.counts, added.tensor_count * sizeof *added.counts) != 0)
            cli_exit(CLI_BAD_INPUT, "two different models are called %s: rename one's file",
                     added.label);
        free(added.counts);
        return;
    }
    APPEND(asked.workloads, asked.workload_count, added);
}

static void add_size(const char *text) {
    static const char units[] = "KMG";
    char *end = NULL;
    double params = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) params *= (double)(1 << 10 * (unit - units + 1));
    if (end[unit != NULL] != '\0' || (*text == '0' && text[1] != '.') ||
        !(params >= 1 && params <= (double)WORKLOAD_MAX_PARAMS) ||
        params != (double)(uint64_t)params)
        cli_exit(CLI_BAD_INPUT,
                 "--size can't be \"%s\": it takes a whole number of parameters from 1 to 16384G, "
                 "such as 1000, 32K or 1.5M",
                 text);
    add_workload(workload_flat((uint64_t)params));
}

static void add_model(const char *text) { add_workload(workload_model("--model", text)); }

static void add_data(const char *text) {
    asked.data |= 1U << cli_choice("--data", text, data_names);
}

static void add_plugin(const char *path) {
    contender plugin = contender_load(path);
    for (size_t i = 0; i < asked.plugin_count; i++)
        if (strcmp(asked.plugins[i].name, plugin.name) == 0)
            cli_exit(CLI_BAD_INPUT, "--plugin %s: another one is called %s too", path, plugin.name);
    APPEND(asked.plugins, asked.plugin_count, plugin);
}

static void set_filter(const char *text) {
    if (asked.has_filter) regfree(&asked.filter);
    asked.filter_excludes = *text == '-';
    const char *pattern = *text == '\0' || strcmp(text, "all") == 0 ? "." : text;
    cli_regex("--benchmark_filter", pattern + asked.filter_excludes, &asked.filter);
    asked.has_filter = true;
}

static void set_min_time(const char *value) {
    static const char option[] = "--benchmark_min_time";
    char *text = cli_copy(value);
    char *unit = text + strlen(text) - (*text != '\0');
    bool counts_steps = *unit == 'x';
    if (counts_steps || (*unit == 's' && unit > text && !isalpha((unsigned char)unit[-1])))
        *unit = '\0';
    asked.fixed_steps = counts_steps ? cli_count(option, text, 1, 1000000000) : 0;
    if (!counts_steps) asked.min_seconds = cli_number(option, text, 0, 3600);
    free(text);
}

static void set_repetitions(const char *text) {
    asked.repetitions =
        (uint32_t)cli_count("--benchmark_repetitions", text, 1, RESULT_MAX_REPETITIONS);
}

static void set_format(const char *text) {
    static const char *const formats[] = {"console", "json", NULL};
    asked.prints_json = cli_choice("--benchmark_format", text, formats) == 1;
}

static void check_out_format(const char *text) {
    cli_choice("--benchmark_out_format", text, (const char *const[]){"json", NULL});
}

static const cli_option known_options[] = {
    {"--rule", .read = add_spec},
    {"--variant", add_variant, .is_list = true},
    {"--threads", add_threads, .is_list = true},
    {"--size", add_size, .is_list = true},
    {"--model", add_model, .is_list = true},
    {"--quick", .flag = &asked.quick},
    {"--dense", .flag = &asked.dense},
    {"--data", add_data, .is_list = true},
    {"--plugin", .read = add_plugin},
    {"--pin", .choice = &asked.pin, .names = pin_names},
    {"--cores", .choice = &asked.cores, .names = core_kind_names},
    {"--cold", .flag = &asked.cold},
    {"--out", .text = &asked.out},
    {"--machine", .text = &asked.machine},
    {"--list", .flag = &asked.list},
    {"--describe", .flag = &asked.describe},
    {"--benchmark_filter", .read = set_filter},
    {"--benchmark_repetitions", .read = set_repetitions},
    {"--benchmark_min_time", .read = set_min_time},
    {"--benchmark_out", .text = &asked.json_out},
    {"--benchmark_out_format", .read = check_out_format},
    {"--benchmark_format", .read = set_format},
    {"--benchmark_report_aggregates_only", .flag = &asked.only_aggregates, .may_have_value = true},
    {"--benchmark_list_tests", .flag = &asked.list, .may_have_value = true},
    {0},
};

static void print_help(void) {
    puts(help);
    cli_print_spec_help();
}

void options_parse(options *parsed, int count, char **arguments) {
    asked = (options){.cores = CORES_ANY, .min_seconds = 0.005};
    for (int i = 1; i < count; i++)
        for (const char *at = arguments[i]; *at; at++) add_to_fingerprint((uint8_t)*at);
    const char *stray = *cli_parse(count, arguments, known_options, print_help);
    if (stray) {
        cli_error("\"%s\" is not an option; lists take commas and no spaces", stray);
        cli_exit_with_hint();
    }
    if (asked.machine && asked.machine[strspn(asked.machine, " ")] == '\0')
        cli_exit(CLI_BAD_INPUT, "--machine can't be empty");
    if (asked.quick && (asked.spec_count || asked.workload_count || asked.threads_count ||
                        asked.variants || asked.data || asked.dense || asked.cold))
        cli_exit(CLI_BAD_INPUT,
                 "--quick times fixed cases, so it can't go with --rule, --variant, --threads, "
                 "--size, --model, --dense, --data or --cold");
    if (asked.data == 0) asked.data = 1U << DATA_CLEAN;
    if (asked.dense && asked.workload_count > 0)
        cli_exit(CLI_BAD_INPUT, "--dense chooses the sizes, so it can't go with --size or --model");
    if (asked.out && asked.json_out && strcmp(asked.out, asked.json_out) == 0)
        cli_exit(CLI_BAD_INPUT, "--out and --benchmark_out both name %s", asked.out);
    if (asked.prints_json && asked.out && strcmp(asked.out, "-") == 0)
        cli_exit(CLI_BAD_INPUT, "--out - and --benchmark_format=json both need standard output");
    *parsed = asked;
}

void options_free(options *parsed) {
    for (size_t i = 0; i < parsed->workload_count; i++) free(parsed->workloads[i].counts);
    if (parsed->has_filter) regfree(&parsed->filter);
    free(parsed->specs);
    free(parsed->threads);
    free(parsed->workloads);
    free(parsed->plugins);
}
