/* Figures and names as people read them. They are returned by value, so that `text_bytes(n).text`
 * can be an argument. A missing figure (NaN) comes out as "-". */
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[512];
} short_text;

/* Text that is too long is cut, between characters. */
short_text text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds an item to a list parted by commas, unless it is there; a long list ends in "...". */
void text_list_add(short_text *list, const char *item);
bool text_list_is_full(const short_text *list);

/* Adds a name to the `count` in an array, unless it is there in any letter case. Returns the new
 * count. */
size_t text_set_add(const char **names, size_t count, const char *name);

/* At most `characters` long, with the middle left out if need be. */
short_text text_shortened(const char *text, size_t characters);

/* To three significant digits, or the whole part: "0.0625", "1.50 MiB", "62.5 µs", "2.41×". */
short_text text_number(double number);
short_text text_bytes(double bytes);
short_text text_seconds(double seconds);
short_text text_times(double ratio);
short_text text_percent(double fraction);

/* A count of parameters as --size takes it: "64K", "1000". */
short_text text_size(uint64_t params);

/* "1 core", "2 cores"; or with no noun, just the number. */
short_text text_count(uint64_t count, const char *noun);

#endif
