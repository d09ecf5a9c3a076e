/* Numbers as spreadsheets write them: either decimal mark, with the other between thousands. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "csv_reader.h"

enum { NUMBER_BYTES = 400 }; /* room for the largest double written out in full */

static bool skip(const char **text, const char *start) {
    if (strncmp(*text, start, strlen(start)) != 0) return false;
    *text += strlen(start);
    return true;
}

static size_t copy_digits(const char **text, char **out) {
    size_t count = 0;
    for (; **text >= '0' && **text <= '9'; count++) *(*out)++ = *(*text)++;
    return count;
}

double csv_number(const char *cell, char decimal_mark) {
    char plain[NUMBER_BYTES], *out = plain, *end = NULL;
    if (strlen(cell) >= sizeof plain) return NAN;
    /* Some locales have a typeset minus, and no-break spaces between thousands. */
    if (!skip(&cell, "+") && (skip(&cell, "-") || skip(&cell, "\u2212"))) *out++ = '-';
    const char *group_mark = decimal_mark == '.' ? "," : ".", *first = cell;
    size_t digits = copy_digits(&cell, &out);
    bool may_group = digits >= 1 && digits <= 3 && *first != '0' && !strpbrk(cell, "eE");
    while (skip(&cell, group_mark) || skip(&cell, "\u00a0") || skip(&cell, "\u202f"))
        if (!may_group || copy_digits(&cell, &out) != 3) return NAN;
    if (skip(&cell, decimal_mark == '.' ? "." : ",")) *out++ = '.';
    copy_digits(&cell, &out);
    if (*cell != '\0' && *cell != 'e' && *cell != 'E') return NAN;
    memcpy(out, cell, strlen(cell) + 1);
    double value = strtod(plain, &end);
    return end != plain && *end == '\0' && isfinite(value) ? value : NAN;
}

bool csv_is_number(const char *cell) {
    return !isnan(csv_number(cell, '.')) || !isnan(csv_number(cell, ','));
}

bool csv_is_gap(const char *cell) {
    static const char *const gaps[] = {"",     "na",  "n/a", "#n/a",    "null",
                                       "none", "nan", "inf", "infinity"};
    if ((*cell == '-' || *cell == '+') && cell[1]) cell++;
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
        if (strcasecmp(cell, gaps[i]) == 0) return true;
    return false;
}
