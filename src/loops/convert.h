/* An array from one format of floats to another, rounded as the weights' copy is. */
#ifndef GRADSTEP_LOOPS_CONVERT_H
#define GRADSTEP_LOOPS_CONVERT_H

#include "loops/copy.h"

INLINE bool convert_strip(void *to, gradstep_format to_format, const void *from,
                          gradstep_format from_format, size_t at, size_t count) {
    strip values;
    strip_load(&values, from, from_format, at, count);
    if (to_format != GRADSTEP_FORMAT_F32) return store_copy(to, to_format, at, count, &values);
    strip_store(to, GRADSTEP_FORMAT_F32, at, count, &values);
    return true;
}

static bool ISA_NAME(convert)(void *to, gradstep_format to_format, const void *from,
                              gradstep_format from_format, size_t count) {
    bool all_fit = true;
    size_t at = 0;
    for (; at + STRIP <= count; at += STRIP)
        all_fit &= convert_strip(to, to_format, from, from_format, at, STRIP);
    if (at < count) all_fit &= convert_strip(to, to_format, from, from_format, at, count % STRIP);
    return all_fit;
}

#endif
