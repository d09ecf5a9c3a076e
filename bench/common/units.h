/* Amounts as people read them. They are returned by value, so that `units_bytes(n).text` can be an
 * argument. A missing figure (NaN) comes out as "-". */
#ifndef UNITS_H
#define UNITS_H

#include <stdint.h>

typedef struct {
    char text[48];
} amount;

/* To three significant digits, or the whole part: "0.0625", "1.50 MiB", "62.5 µs". */
amount units_number(double number);
amount units_bytes(double bytes);
amount units_seconds(double seconds);

/* A count of parameters as --size takes it: "64K", "1000". */
amount units_size(uint64_t params);

static inline const char *units_plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif
