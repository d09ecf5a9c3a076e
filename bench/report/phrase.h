/* Figures and names as the report prints them. A phrase is returned by value, so that
 * `phrase_times(n).text` can be an argument. A missing figure (NaN) comes out as "-". */
#ifndef PHRASE_H
#define PHRASE_H

#include "results.h"
#include "units.h"

typedef struct {
    char text[512];
} phrase;

/* Text that is too long is cut, between characters. */
phrase phrase_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds an item to a list parted by commas, unless it is there; a long list ends in "...". */
void phrase_list_add(phrase *list, const char *item);
bool phrase_list_is_full(const phrase *list);

/* At most `characters` long, with the middle left out if need be. */
phrase phrase_shortened(const char *text, size_t characters);

phrase phrase_times(double ratio); /* 2.41× */
phrase phrase_percent(double fraction);
phrase phrase_count(uint64_t count, const char *noun); /* 1 core, 2 cores */

/* "RULE:options", and whether the caches were cold. */
phrase phrase_spec(const result_row *row);

/* A model's name, or a size as --size takes it; then any "+subnormal" or the like. */
phrase phrase_workload(const result_row *row);

/* Both: "adam, 64M". */
phrase phrase_job(const result_row *row);

#endif
