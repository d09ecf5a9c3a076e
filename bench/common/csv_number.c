#include "csv_number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char typeset_minus[] = "−"; /* which spreadsheets save in Nordic locales */

static const char *copy_digits(const char *text, char **out) {
    while (isdigit((unsigned char)*text)) *(*out)++ = *text++;
    return text;
}

/* Returns what follows the digits, or NULL if the marks don't part them in thousands. */
static const char *copy_whole_part(const char *text, char group_mark, char **out) {
    const char *end = copy_digits(text, out);
    if (*end == group_mark && (end == text || end - text > 3 || *text == '0')) return NULL;
    while (*end == group_mark) {
        const char *group = end + 1;
        end = copy_digits(group, out);
        if (end - group != 3) return NULL;
    }
    return end;
}

bool csv_number_parse(const char *cell, char decimal_mark, csv_number *number) {
    char *out = number->plain;
    if (strlen(cell) >= CSV_NUMBER_BYTES) return false;
    if (strncmp(cell, typeset_minus, strlen(typeset_minus)) == 0) {
        *out++ = '-';
        cell += strlen(typeset_minus);
    } else if (*cell == '-' || *cell == '+') {
        *out++ = *cell++;
    }
    cell = copy_whole_part(cell, decimal_mark == '.' ? ',' : '.', &out);
    if (!cell) return false;
    if (*cell == decimal_mark) {
        *out++ = '.';
        cell = copy_digits(cell + 1, &out);
    }
    if (*cell != '\0' && *cell != 'e' && *cell != 'E') return false;
    memcpy(out, cell, strlen(cell) + 1);

    char *end = NULL;
    number->value = strtod(number->plain, &end);
    return end != number->plain && *end == '\0' && isfinite(number->value);
}

char csv_number_mark(const char *cell) {
    csv_number number;
    bool with_point = csv_number_parse(cell, '.', &number);
    if (with_point == csv_number_parse(cell, ',', &number)) return 0;
    return with_point ? '.' : ',';
}
