#include "phrase.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_LIST = 100 };

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

phrase phrase_format(const char *format, ...) {
    phrase result;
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

bool phrase_list_is_full(const phrase *list) {
    size_t bytes = strlen(list->text);
    return bytes > LONGEST_LIST && strcmp(list->text + bytes - strlen("..."), "...") == 0;
}

void phrase_list_add(phrase *list, const char *item) {
    size_t bytes = strlen(list->text);
    if (phrase_list_is_full(list)) return;
    if (strstr(phrase_format(", %s, ", list->text).text, phrase_format(", %s, ", item).text))
        return;
    *list =
        phrase_format("%s%s%s", list->text, bytes ? ", " : "", bytes > LONGEST_LIST ? "..." : item);
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count > 0 && *text; count--)
        for (text++; continues_character(*text);) text++;
    return text;
}

phrase phrase_shortened(const char *text, size_t characters) {
    size_t length = 0;
    for (const char *c = text; *c; c++) length += !continues_character(*c);
    if (length <= characters) return phrase_format("%s", text);
    size_t head = characters / 2, tail = characters - head - 1;
    return phrase_format("%.*s…%s", (int)(skip_characters(text, head) - text), text,
                         skip_characters(text, length - tail));
}

phrase phrase_times(double ratio) {
    if (!isfinite(ratio)) return phrase_format("-");
    return phrase_format("%.*f×", ratio < 0.1 ? 3 : ratio < 9.995 ? 2 : ratio < 99.95, ratio);
}

phrase phrase_percent(double fraction) {
    return isfinite(fraction) ? phrase_format("%.0f%%", 100 * fraction) : phrase_format("-");
}

phrase phrase_count(uint64_t count, const char *noun) {
    return phrase_format("%" PRIu64 " %s%s", count, noun, units_plural(count));
}

phrase phrase_spec(const result_row *row) {
    return phrase_format("%s%s%s%s", row->rule, *row->options ? ":" : "", row->options,
                         row->cold ? " (cold caches)" : "");
}

phrase phrase_workload(const result_row *row) {
    size_t name_bytes = strcspn(row->workload, "+");
    if (name_bytes != strlen("flat") || strncmp(row->workload, "flat", name_bytes) != 0)
        return phrase_format("%s", row->workload);
    return phrase_format("%s%s", units_size(row->params).text, row->workload + name_bytes);
}

phrase phrase_job(const result_row *row) {
    return phrase_format("%s, %s", phrase_spec(row).text, phrase_workload(row).text);
}
