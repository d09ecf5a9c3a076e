#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LIST = 100 };

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

short_text text_format(const char *format, ...) {
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    if (bytes >= (int)sizeof result.text) {
        char *end = result.text + sizeof result.text - sizeof "...";
        while (continues_character(*end)) end--;
        memcpy(end, "...", sizeof "...");
    }
    return result;
}

bool text_list_is_full(const short_text *list) {
    size_t bytes = strlen(list->text);
    return bytes > LONGEST_LIST && strcmp(list->text + bytes - strlen("..."), "...") == 0;
}

void text_list_add(short_text *list, const char *item) {
    size_t bytes = strlen(list->text);
    if (text_list_is_full(list)) return;
    if (strstr(text_format(", %s, ", list->text).text, text_format(", %s, ", item).text)) return;
    *list =
        text_format("%s%s%s", list->text, bytes ? ", " : "", bytes > LONGEST_LIST ? "..." : item);
}

size_t text_set_add(const char **names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(names[i], name) == 0) return count;
    names[count] = name;
    return count + 1;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count > 0 && *text; count--)
        for (text++; continues_character(*text);) text++;
    return text;
}

short_text text_shortened(const char *text, size_t characters) {
    size_t length = 0;
    for (const char *c = text; *c; c++) length += !continues_character(*c);
    if (length <= characters) return text_format("%s", text);
    size_t head = characters / 2, tail = characters - head - 1;
    return text_format("%.*s…%s", (int)(skip_characters(text, head) - text), text,
                       skip_characters(text, length - tail));
}

short_text text_times(double ratio) {
    if (!isfinite(ratio)) return text_format("-");
    return text_format("%.*f×", ratio < 0.1 ? 3 : ratio < 9.995 ? 2 : ratio < 99.95, ratio);
}

short_text text_percent(double fraction) {
    return isfinite(fraction) ? text_format("%.0f%%", 100 * fraction) : text_format("-");
}

short_text text_count(uint64_t count, const char *noun) {
    if (!noun) return text_format("%" PRIu64, count);
    return text_format("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static short_text scaled(double value, double step, const char *const *units) {
    if (!isfinite(value)) return text_format("-");
    for (; units[1] && value >= 999.5; units++) value /= step;
    /* The factor counts 9.996 as the 10.0 that it rounds to. */
    int decimals = value > 0 ? 2 - (int)floor(log10(value * 1.0005)) : 0;
    return text_format("%.*f%s", decimals > 0 ? decimals : 0, value, *units);
}

short_text text_number(double number) { return scaled(number, 1, (const char *const[]){"", NULL}); }

short_text text_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

short_text text_seconds(double seconds) {
    return scaled(seconds * 1e9, 1000, (const char *const[]){" ns", " µs", " ms", " s", NULL});
}

short_text text_size(uint64_t params) {
    const char *const *unit = (const char *const[]){"", "K", "M", "G", NULL};
    for (; unit[1] && params % 1024 == 0; unit++) params /= 1024;
    return text_format("%" PRIu64 "%s", params, *unit);
}
