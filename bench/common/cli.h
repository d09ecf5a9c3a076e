/* What the programs share at the command line. */
#ifndef CLI_H
#define CLI_H

#include <gradstep.h>
#include <regex.h>
#include <stdio.h>

/* Exit statuses besides 0: a failed run or check; bad usage or input. */
enum { CLI_FAILED = 1, CLI_BAD_INPUT = 2 };

/* Call first. Names the program in messages, makes a closed pipe a write error, and takes text
 * for UTF-8 whatever the user's locale. */
void cli_begin(const char *program);

/* For `return cli_end(status)`: reports standard output that could not be written, as a failure. */
int cli_end(int status);

/* Flushes the stream. False, with the cause in errno, if any write to it has failed. */
bool cli_flush(FILE *stream);

/* "PROGRAM: message" on standard error, clear of any progress line. cli_exit then exits. A message
 * may quote a file: its control characters, which would drive a terminal, become spaces. */
__attribute__((format(printf, 1, 2))) void cli_error(const char *format, ...);
__attribute__((format(printf, 2, 3))) _Noreturn void cli_exit(int status, const char *format, ...);

/* Exits with CLI_FAILED and the library's message, unless the status is GRADSTEP_OK. */
void cli_require(gradstep_status status);

/* An option has one of `read`, `flag`, `text` and `choice`. */
typedef struct {
    const char *name; /* "--rule" */
    void (*read)(const char *value);
    bool is_list;        /* `read` gets each item of a comma list */
    bool may_have_value; /* `read` may get NULL; a flag may be given as true or false */
    bool *flag;
    const char **text;
    unsigned *choice; /* gets the index of the value among `names` */
    const char *const *names;
    const char **given; /* if not NULL, gets `name` when the option is used */
} cli_option;

/* Applies the options, which end with a zeroed one, and returns the other arguments, which end with
 * NULL. Exits after --help or --version, and on bad usage. */
const char *const *cli_parse(int count, char **arguments, const cli_option *options,
                             void (*print_help)(void));

/* Points to --help and exits with CLI_BAD_INPUT. */
_Noreturn void cli_exit_with_hint(void);

/* calloc, realloc and strdup that never return NULL: they exit with CLI_FAILED. */
void *cli_allocate(size_t count, size_t element_bytes);
void *cli_reallocate(void *memory, size_t count, size_t element_bytes);
char *cli_copy(const char *text);

/* Returns the array of `count` elements with room for one more. Start from NULL and zeros. */
void *cli_make_room(void *array, size_t count, size_t *capacity, size_t element_bytes);

/* Opens a file to read, or exits with CLI_BAD_INPUT; "-" is standard input. *name is for messages.
 */
FILE *cli_open_input(const char *path, const char **name);

/* These read an option's value, or exit with CLI_BAD_INPUT and a message that names `option`
 * ("--epochs"), the value and what it takes. Limits are inclusive. */
uint64_t cli_count(const char *option, const char *text, uint64_t lowest, uint64_t highest);
double cli_number(const char *option, const char *text, double lowest, double highest);
gradstep_config cli_spec(const char *option, const char *text);

/* Compiles an extended regular expression that only tests for a match. The caller calls regfree. */
void cli_regex(const char *option, const char *text, regex_t *compiled);

/* The index of `text`, in any letter case, among `names`, which end with NULL. */
size_t cli_choice(const char *option, const char *text, const char *const *names);

/* Cuts the next item off a comma list, in place; NULL after the last. An empty item exits.
 *     for (char *rest = optarg, *item; (item = cli_next_item("--batch", &rest));) ... */
char *cli_next_item(const char *option, char **rest);

/* On standard output. */
void cli_print_spec_help(void);

#endif
