#include "shapes.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_LINES = 4 * SHAPES_MAX_TENSORS };

#define DIGITS "0123456789"
#define SPACES " \t"
#define PUNCTUATION SPACES ",;:|\"'"

__attribute__((format(printf, 2, 3))) static bool refuse(shape_list *list, const char *format,
                                                         ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(list->error, sizeof list->error, format, values);
    va_end(values);
    return false;
}

static bool skip_word(const char **at, const char *word) {
    if (strncasecmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

/* "fc1.weight" and "0.bias" are names; "4K", "1.5" and "-3" are mistyped sizes. */
static void skip_name(const char **at) {
    const char *start = *at + strspn(*at, DIGITS "._-");
    bool is_indexed = start > *at && start[-1] == '.';
    bool is_letter = isalpha((unsigned char)*start) || (unsigned char)*start > 127;
    if (is_letter && (is_indexed || !strpbrk(*at, DIGITS) || strpbrk(*at, DIGITS) > start))
        *at += strcspn(*at, PUNCTUATION "([");
    *at += strspn(*at, PUNCTUATION);
    skip_word(at, "torch.Size");
}

/* Multiplies `product` by the number at `at`. */
static bool read_factor(shape_list *list, const char **at, uint64_t *product) {
    int digits = (int)strspn(*at, DIGITS);
    if (digits == 0)
        return refuse(list, "expected a shape such as 64x3x7x7, not \"%.40s\" (# starts a comment)",
                      *at);
    if (**at == '0')
        return refuse(list, "a size can't be %.*s: write it without thousands marks, and above 0",
                      digits < 20 ? digits : 20, *at);
    uint64_t factor = strtoull(*at, NULL, 10);
    if (factor > SHAPES_MAX_PARAMS / *product) return refuse(list, "more than 2^44 parameters");
    *product *= factor;
    *at += digits;
    return true;
}

/* Moves to the next dimension and returns what stood before it; 0 if there is none. */
static char next_dimension(const char **at) {
    const char *next = *at + strspn(*at, SPACES);
    char separator = ' ';
    if (skip_word(&next, "x") || skip_word(&next, "*") || skip_word(&next, "\xc3\x97"))
        separator = 'x';
    else if (*next == ',' || *next == ';')
        separator = *next++;
    next += strspn(next, SPACES);
    if (!isdigit((unsigned char)*next)) return 0;
    *at = next;
    return separator;
}

/* As in 50,257. */
static bool may_be_one_number(const char *at) {
    size_t digits = strspn(at, DIGITS), groups = 0;
    if (digits > 3) return false;
    for (at += digits; *at == ',' && strspn(at + 1, DIGITS) == 3; at += 4) groups++;
    return groups > 0 && !next_dimension(&at);
}

/* As in "GPT 2" or "ResNet 50". */
static bool may_be_title(const char *at) {
    const char *number = at + strcspn(at, SPACES "._");
    number += strspn(number, SPACES);
    size_t digits = strspn(number, DIGITS);
    return isupper((unsigned char)*at) && digits > 0 &&
           number[digits + strspn(number + digits, PUNCTUATION)] == '\0';
}

static bool read_shape(shape_list *list, const char **at, uint64_t *count) {
    size_t brackets = strspn(*at, "([");
    *at += brackets + strspn(*at + brackets, SPACES);
    if (brackets && strspn(*at, ")]")) return true; /* a scalar */
    if (!brackets && may_be_one_number(*at))
        return refuse(list, "\"%.20s\" may have thousands marks: write it as 784x128, or as 50257",
                      *at);
    for (char first = 0;;) {
        if (!read_factor(list, at, count)) return false;
        char separator = next_dimension(at);
        if (!separator) return true;
        if (!first) first = separator;
        if (separator != first)
            return refuse(list, "the separators differ, so one may be a thousands mark or start "
                                "another column: write the shape as 50257x768");
    }
}

static bool append(shape_list *list, uint64_t count, uint64_t repeats) {
    if (repeats > SHAPES_MAX_TENSORS - list->tensor_count)
        return refuse(list, "more than %d tensors", SHAPES_MAX_TENSORS);
    if (count > (SHAPES_MAX_PARAMS - list->params) / repeats)
        return refuse(list, "more than 2^44 parameters");
    for (; repeats > 0; repeats--) {
        size_t used = list->tensor_count;
        if ((used & (used - 1)) == 0) { /* full at each power of two */
            uint64_t *grown = realloc(list->counts, (used ? 2 * used : 1) * sizeof *grown);
            if (!grown) return refuse(list, "out of memory");
            list->counts = grown;
        }
        list->counts[list->tensor_count++] = count;
        list->params += count;
    }
    return true;
}

static bool read_tensor(shape_list *list, char *line) {
    line[strcspn(line, "#")] = '\0';
    const char *at = line;
    skip_word(&at, "\xef\xbb\xbf");
    at += strspn(at, PUNCTUATION);
    bool is_heading = !strpbrk(at, DIGITS) && !strstr(at, "()") && !strstr(at, "[]");
    if (*at == '\0' || (is_heading && list->tensor_count == 0)) return true;
    if (list->tensor_count == 0 && may_be_title(at))
        return refuse(
            list, "\"%.40s\" may be a title: start it with #, or put its shape in brackets", at);

    uint64_t count = 1, repeats = 1;
    if (!skip_word(&at, "torch.Size")) skip_name(&at);
    if (!read_shape(list, &at, &count)) return false;
    at += strspn(at, PUNCTUATION ")]");
    if (skip_word(&at, "repeat")) {
        at += strspn(at, PUNCTUATION);
        if (!read_factor(list, &at, &repeats)) return false;
        at += strspn(at, PUNCTUATION);
    }
    if (*at) return refuse(list, "\"%.40s\" follows the shape (# starts a comment)", at);
    return append(list, count, repeats);
}

/* Takes any line ending. */
static bool read_line(FILE *in, shape_list *list, char line[SHAPES_MAX_LINE_BYTES]) {
    size_t length = 0;
    int byte = 0;
    while ((byte = getc(in)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == '\0') return refuse(list, "this is not UTF-8 text: it has a zero byte");
        if (length == SHAPES_MAX_LINE_BYTES - 1)
            return refuse(list, "the line has %d bytes or more", SHAPES_MAX_LINE_BYTES);
        line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (byte == '\r' && (byte = getc(in)) != '\n') ungetc(byte, in);
    return !ferror(in) || refuse(list, "%s", strerror(errno));
}

bool shapes_read(FILE *in, shape_list *list) {
    *list = (shape_list){0};
    char line[SHAPES_MAX_LINE_BYTES] = "";
    while (!feof(in)) {
        if (++list->line > MAX_LINES) return refuse(list, "more than %d lines", MAX_LINES);
        if (!read_line(in, list, line) || !read_tensor(list, line)) return false;
    }
    return list->tensor_count > 0 || refuse(list, "no tensors: give one a line, such as 64x3x7x7");
}
