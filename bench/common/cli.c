#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "progress.h"

static const char *program_name = "gradstep";

void cli_begin(const char *program) {
    program_name = program;
    if (!setlocale(LC_CTYPE, "C.UTF-8")) setlocale(LC_CTYPE, "UTF-8"); /* its name on macOS */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool cli_flush(FILE *stream) {
    errno = EIO;
    /* The cause of an earlier failure is long gone, so one more write has to show it. */
    if (ferror(stream)) fputc('\n', stream);
    return fflush(stream) == 0 && !ferror(stream);
}

int cli_end(int status) {
    progress_clear();
    if (cli_flush(stdout)) return status;
    cli_error("cannot write to standard output: %s", strerror(errno));
    return status == 0 ? CLI_FAILED : status;
}

__attribute__((format(printf, 1, 0))) static void print_error(const char *format, va_list values) {
    char message[2 * PATH_MAX];
    vsnprintf(message, sizeof message, format, values);
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = ' ';
    progress_clear();
    fprintf(stderr, "%s: %s\n", program_name, message);
}

void cli_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_error(format, values);
    va_end(values);
}

void cli_exit(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_error(format, values);
    va_end(values);
    exit(status);
}

void cli_require(gradstep_status status) {
    if (status != GRADSTEP_OK) cli_exit(CLI_FAILED, "%s", gradstep_last_error());
}

void cli_exit_with_hint(void) {
    fprintf(stderr, "Try '%s --help'.\n", program_name);
    exit(CLI_BAD_INPUT);
}

static void *allocated(void *memory, size_t count, size_t element_bytes) {
    if (memory) return memory;
    cli_exit(CLI_FAILED, "out of memory for %.0f bytes", (double)count * (double)element_bytes);
}

void *cli_allocate(size_t count, size_t element_bytes) {
    return allocated(calloc(count ? count : 1, element_bytes), count, element_bytes);
}

void *cli_reallocate(void *memory, size_t count, size_t element_bytes) {
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count ? count : 1, element_bytes, &bytes);
    return allocated(overflows ? NULL : realloc(memory, bytes), count, element_bytes);
}

char *cli_copy(const char *text) { return allocated(strdup(text), strlen(text) + 1, 1); }

void *cli_make_room(void *array, size_t count, size_t *capacity, size_t element_bytes) {
    if (count < *capacity) return array;
    *capacity = 2 * count + 1;
    return cli_reallocate(array, *capacity, element_bytes);
}

FILE *cli_open_input(const char *path, const char **name) {
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *in = is_stdin ? stdin : fopen(path, "r");
    if (!in) cli_exit(CLI_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    *name = is_stdin ? "standard input" : path;
    return in;
}

uint64_t cli_count(const char *option, const char *text, uint64_t lowest, uint64_t highest) {
    char *end = NULL;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    /* strtoull would take a minus sign, and wrap around. */
    bool is_whole = isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
    if (is_whole && count >= lowest && count <= highest) return count;
    cli_exit(CLI_BAD_INPUT,
             "%s can't be \"%s\": it takes a whole number from %" PRIu64 " to %" PRIu64, option,
             text, lowest, highest);
}

double cli_number(const char *option, const char *text, double lowest, double highest) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end != text && *end == '\0' && number >= lowest && number <= highest) return number;
    cli_exit(CLI_BAD_INPUT, "%s can't be \"%s\": it takes a number from %.15g to %.15g", option,
             text, lowest, highest);
}

gradstep_config cli_spec(const char *option, const char *text) {
    gradstep_config config;
    if (gradstep_config_parse(&config, text) == GRADSTEP_OK) return config;
    cli_exit(CLI_BAD_INPUT, "%s %s: %s", option, text, gradstep_last_error());
}

void cli_regex(const char *option, const char *text, regex_t *compiled) {
    int error = regcomp(compiled, text, REG_EXTENDED | REG_NOSUB);
    if (error == 0) return;
    char reason[128];
    regerror(error, compiled, reason, sizeof reason);
    cli_exit(CLI_BAD_INPUT, "%s can't be \"%s\": %s", option, text, reason);
}

size_t cli_choice(const char *option, const char *text, const char *const *names) {
    for (size_t i = 0; names[i]; i++)
        if (strcasecmp(text, names[i]) == 0) return i;
    fprintf(stderr, "%s: %s can't be \"%s\": it takes one of ", program_name, option, text);
    for (size_t i = 0; names[i]; i++) fprintf(stderr, "%s%s", names[i], names[i + 1] ? ", " : "\n");
    exit(CLI_BAD_INPUT);
}

char *cli_next_item(const char *option, char **rest) {
    char *item = strsep(rest, ",");
    if (!item) return NULL;
    item += strspn(item, " ");
    for (size_t length = strlen(item); length > 0 && item[length - 1] == ' ';)
        item[--length] = '\0';
    if (*item == '\0') cli_exit(CLI_BAD_INPUT, "%s has an empty item in its list", option);
    return item;
}

static void apply(const cli_option *option, char *value) {
    static const char *const truths[] = {"false", "true", "0", "1", "no", "yes", NULL};
    if (option->given) *option->given = option->name;
    if (option->flag)
        *option->flag = !value || cli_choice(option->name, value, truths) % 2;
    else if (option->choice)
        *option->choice = (unsigned)cli_choice(option->name, value, option->names);
    else if (option->text)
        *option->text = value;
    else if (option->is_list)
        for (char *item; (item = cli_next_item(option->name, &value));) option->read(item);
    else
        option->read(value);
}

const char *const *cli_parse(int count, char **arguments, const cli_option *options,
                             void (*print_help)(void)) {
    enum { MOST_OPTIONS = 64, FIRST_CODE = 256 };
    struct option known[MOST_OPTIONS] = {{"help", .val = 'h'}, {"version", .val = 'V'}};
    for (int i = 0; options[i].name; i++) {
        int value = options[i].flag ? no_argument : required_argument;
        if (options[i].may_have_value) value = optional_argument;
        known[2 + i] = (struct option){options[i].name + strlen("--"), value, NULL, FIRST_CODE + i};
    }
    for (int code; (code = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (code == '?') cli_exit_with_hint();
        if (code == 'h') print_help();
        if (code == 'V') printf("%s %s\n", program_name, gradstep_version());
        if (code < FIRST_CODE) exit(cli_end(0));
        apply(&options[code - FIRST_CODE], optarg);
    }
    return (const char *const *)arguments + optind;
}

void cli_print_spec_help(void) {
    puts("A SPEC is RULE[:key=value,...], such as adamw:lr=3e-4,clip_norm=1,state=int8.");
    fputs("Rules:", stdout);
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++)
        printf("%s %s", rule == 0 ? "" : ",", gradstep_rule_name(rule));
    puts("\nKeys (beta stands for a rule's only beta1 or beta2):");
    for (size_t i = 0; gradstep_option_name(i); i++)
        printf("  %-15s %s\n", gradstep_option_name(i), gradstep_option_help(i));
}
