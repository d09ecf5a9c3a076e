#include "units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static amount with_unit(double number, const char *unit) {
    amount written = {"-"};
    if (!isfinite(number)) return written;
    /* The factor counts 9.996 as the 10.0 that it rounds to. */
    int decimals = number > 0 ? 2 - (int)floor(log10(number * 1.0005)) : 0;
    snprintf(written.text, sizeof written.text, "%.*f%s", decimals > 0 ? decimals : 0, number,
             unit);
    return written;
}

static amount scaled(double value, double step, const char *const *units) {
    for (; units[1] && value >= 999.5; units++) value /= step;
    return with_unit(value, *units);
}

amount units_number(double number) { return with_unit(number, ""); }

amount units_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

amount units_seconds(double seconds) {
    return scaled(seconds * 1e9, 1000, (const char *const[]){" ns", " µs", " ms", " s", NULL});
}

amount units_size(uint64_t params) {
    const char *const *unit = (const char *const[]){"", "K", "M", "G", NULL};
    for (; unit[1] && params % 1024 == 0; unit++) params /= 1024;
    amount written;
    snprintf(written.text, sizeof written.text, "%" PRIu64 "%s", params, *unit);
    return written;
}
