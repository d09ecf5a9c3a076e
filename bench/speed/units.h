/* Amounts as people read them. */
#ifndef UNITS_H
#define UNITS_H

#include <stdint.h>

typedef struct {
    char text[32];
} amount;

/* "1.5 MiB", "62.5 ns", and a bare number; all to three digits or the whole part. */
amount units_bytes(double bytes);
amount units_seconds(double seconds);
amount units_number(double number);

static inline const char *units_plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif
