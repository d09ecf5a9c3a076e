/* Reads a model's tensor list: a tensor a line, as `[NAME] SHAPE [repeat N]`. A shape is written
 * 64x3x7x7, (64, 3, 7, 7) or torch.Size([64, 3, 7, 7]). */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "workload.h"

#define DIGITS "0123456789"
#define SPACES " \t"
#define PUNCTUATION SPACES ",;:|\"'"

enum { MAX_LINE_BYTES = 4096, MAX_LINES = 4 * WORKLOAD_MAX_TENSORS };

/* Why a line is refused; NULL if it isn't. */
typedef const char *fault;

static bool skip_word(const char **at, const char *word) {
    if (strncasecmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

/* "fc1.weight", "0.bias" and "dense/bias:0" are names; "4K", "1.5" and "-3" are mistyped sizes. */
static void skip_name(const char **at) {
    const char *start = *at + strspn(*at, "._" DIGITS);
    bool is_letter = isalpha((unsigned char)*start) || (unsigned char)*start > 127;
    if (is_letter && (!isdigit((unsigned char)**at) || start[-1] == '.'))
        *at += strcspn(*at, PUNCTUATION "([");
    skip_word(at, ":0");
    *at += strspn(*at, PUNCTUATION);
    skip_word(at, "torch.Size");
}

/* Multiplies `product` by the number at `at`. */
static fault read_factor(const char **at, uint64_t *product) {
    size_t digits = strspn(*at, DIGITS);
    if (digits == 0 || (digits > 1 && **at == '0'))
        return "expected a shape such as 64x3x7x7 (# starts a comment)";
    uint64_t factor = strtoull(*at, NULL, 10);
    if (factor && *product > WORKLOAD_MAX_PARAMS / factor) return "more than 2^44 parameters";
    *product *= factor;
    *at += digits;
    return NULL;
}

/* Moves to the next size and returns what stood before it; 0 if there is none. Outside brackets,
 * numbers that merely stand side by side could be an index, a count or thousands. */
static char next_size(const char **at, bool in_brackets) {
    const char *next = *at + strspn(*at, SPACES);
    bool is_product = skip_word(&next, "x") || skip_word(&next, "*") || skip_word(&next, "×");
    next += strspn(next, is_product ? SPACES : SPACES ",");
    if (!isdigit((unsigned char)*next) || !(is_product || in_brackets)) return 0;
    *at = next;
    return (char)(is_product ? 'x' : next[-1]);
}

static fault read_shape(const char **at, uint64_t *count) {
    size_t brackets = strspn(*at, "([");
    *at += brackets + strspn(*at + brackets, SPACES);
    bool is_scalar = brackets && strspn(*at, ")]");
    for (char first = 0, separator = ' '; separator && !is_scalar;) {
        fault why = read_factor(at, count);
        if (why) return why;
        separator = next_size(at, brackets);
        if (!first) first = separator;
        if (separator && separator != first)
            return "the separators differ, so one may mark thousands (write it like 50257x768)";
    }
    *at += strspn(*at, SPACES ",");
    if (strspn(*at, ")]") != brackets) return "expected a shape such as (64, 3, 7, 7)";
    *at += brackets;
    return NULL;
}

/* What PyTorch and Keras print beside a shape, known by how the word starts. */
static bool skip_remark(const char **at) {
    static const char *const starts[] = {"torch.", "dtype",         "float",     "bfloat", "int",
                                         "uint",   "requires_grad", "trainable", "true",   "false",
                                         "device", "cpu",           "cuda",      "mps",    "meta"};
    *at += strspn(*at, PUNCTUATION "<");
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (!skip_word(at, starts[i])) continue;
        *at += strcspn(*at, SPACES ",;|");
        return true;
    }
    return false;
}

/* Of a name and one bare number: "GPT 2" above the tensors, or "Total 100480" below them. */
static bool may_be_title_or_total(const workload *list, const char *name, uint64_t number) {
    if (strpbrk(name, "./")) return false;
    if (list->tensor_count == 0 && isupper((unsigned char)*name)) return true;
    return skip_word(&name, "total") || (list->tensor_count > 1 && number == list->params);
}

static fault read_tensor(workload *list, char *line) {
    line[strcspn(line, "#")] = '\0';
    const char *at = line;
    skip_word(&at, "\xef\xbb\xbf");
    at += strspn(at, PUNCTUATION);
    bool is_heading = !strpbrk(at, DIGITS) && !strstr(at, "()") && !strstr(at, "[]");
    if (*at == '\0' || (is_heading && list->tensor_count == 0)) return NULL;

    uint64_t count = 1, repeats = 1;
    const char *name = at;
    skip_name(&at);
    uint64_t bare_number = at > name ? strtoull(at, NULL, 10) : 0;
    fault why = read_shape(&at, &count);
    if (why) return why;
    if (count && count == bare_number && may_be_title_or_total(list, name, count))
        return "this may be a title or a total (start it with #, or put its shape in brackets)";
    while (skip_remark(&at)) continue;
    if (skip_word(&at, "repeat")) {
        at += strspn(at, PUNCTUATION);
        if ((why = read_factor(&at, &repeats))) return why;
    }
    if (at[strspn(at, PUNCTUATION)] == '\0') return workload_add(list, count, repeats);
    return "more follows the shape (write it like 50257x768, with no thousands marks or counts)";
}

/* Takes any line ending. */
static fault read_line(FILE *in, char line[MAX_LINE_BYTES]) {
    int byte = 0;
    line[0] = '\0';
    for (size_t length = 0; (byte = getc(in)) != EOF && byte != '\n' && byte != '\r';) {
        if (byte == '\0') return "this is not UTF-8 text: it has a zero byte";
        if (length == MAX_LINE_BYTES - 1) return "the line has 4 KiB or more";
        line[length++] = (char)byte;
        line[length] = '\0';
    }
    if (byte == '\r' && (byte = getc(in)) != '\n') ungetc(byte, in);
    return ferror(in) ? strerror(errno) : NULL;
}

short_text shapes_read(FILE *in, workload *list) {
    fault why = NULL;
    char line[MAX_LINE_BYTES] = "";
    size_t number = 0;
    while (!why && !feof(in)) {
        why = ++number > MAX_LINES ? "too many lines" : read_line(in, line);
        if (!why) why = read_tensor(list, line);
    }
    if (!why && list->tensor_count == 0) why = "no tensors: give one a line, such as 64x3x7x7";
    if (!why) return (short_text){""};
    return text_format(*line ? "%zu: %s: \"%.100s\"" : "%zu: %s", number, why, line);
}
