#include "units.h"

#include <stdio.h>

static int decimals(double number) { return number < 1 ? 3 : number < 10 ? 2 : number < 100; }

static amount scaled(double value, double step, const char *const *units) {
    for (; value >= step && units[1]; units++) value /= step;
    amount written;
    int digits = value == (double)(uint64_t)value ? 0 : decimals(value);
    snprintf(written.text, sizeof written.text, "%.*f %s", digits, value, *units);
    return written;
}

amount units_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

amount units_seconds(double seconds) {
    return scaled(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

amount units_number(double number) {
    amount written;
    snprintf(written.text, sizeof written.text, "%.*f", decimals(number), number);
    return written;
}
