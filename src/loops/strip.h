/* Two vectors, which is as much of each array as sixteen registers hold, and their way in and out
 * of the f32 and 16-bit formats. */
#ifndef GRADSTEP_LOOPS_STRIP_H
#define GRADSTEP_LOOPS_STRIP_H

#include "rules/lanes.h"

enum {
    STRIP_VECTORS = 2,
    STRIP = STRIP_VECTORS * LANES,
    TILE_STRIPS = TILE / STRIP,
    BF16_DROPPED_BITS = 16
};

typedef struct {
    vec at[STRIP_VECTORS];
} strip;

#define FOR_EACH_OF(i, vectors) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < (vectors); (i)++)
#define FOR_EACH_VECTOR(i) FOR_EACH_OF(i, STRIP_VECTORS)

#define FOR_EACH_STRIP(s, count) _Pragma("GCC unroll 8") for (size_t s = 0; (s) < (count); (s)++)

/* Of `count` values, how many lie in the `width` that start at `from`. */
INLINE size_t count_within(size_t count, size_t from, size_t width) {
    return count > from ? smaller(count - from, width) : 0;
}

/* A whole strip of 16-bit values: `from` itself, or its `count` values and zeros in `padded`. */
INLINE const void *whole_strip(const void *from, size_t count, uint16_t padded[STRIP]) {
    if (count >= STRIP) return from;
    return memcpy(memset(padded, 0, STRIP * sizeof *padded), from, count * sizeof *padded);
}

/* Reads `count` values from element `at` on; the rest of the strip is zero. */
INLINE void strip_load(strip *to, const void *array, gradstep_format format, size_t at,
                       size_t count) {
    if (format == GRADSTEP_FORMAT_F32) {
        const float *from = (const float *)array + at;
        FOR_EACH_VECTOR(i)
            to->at[i] = vec_load(from + i * LANES, count_within(count, i * LANES, LANES));
        return;
    }
    uint16_t padded[STRIP];
    const uint16_t *from = whole_strip((const uint16_t *)array + at, count, padded);
    if (format == GRADSTEP_FORMAT_BF16) {
        FOR_EACH_VECTOR(i) to->at[i] = vec_load_bf16(from + i * LANES);
    } else {
        FOR_EACH_VECTOR(i) to->at[i] = vec_load_f16(from + i * LANES);
    }
}

/* To f16 this rounds to nearest. To bf16 it truncates, so round the strip first. */
INLINE void strip_store(void *array, gradstep_format format, size_t at, size_t count,
                        const strip *from) {
    if (format == GRADSTEP_FORMAT_F32) {
        float *to = (float *)array + at;
        FOR_EACH_VECTOR(i)
            vec_store(to + i * LANES, from->at[i], count_within(count, i * LANES, LANES));
        return;
    }
    uint16_t padded[STRIP];
    uint16_t *to = count < STRIP ? padded : (uint16_t *)array + at;
    if (format == GRADSTEP_FORMAT_BF16) {
        vec_store_bf16(to, from->at);
    } else {
        FOR_EACH_VECTOR(i) vec_store_f16(to + i * LANES, from->at[i]);
    }
    if (count < STRIP) memcpy((uint16_t *)array + at, padded, count * sizeof *padded);
}

/* Asks for the `count` values that a loop, now at `place`, will come to later. Those may lie past
 * the array's end, where a prefetch does nothing. */
INLINE void prefetch(const void *place, gradstep_format format, size_t count) {
    enum { ELEMENTS_AHEAD = 1024 };
    const char *from = (const char *)place + format_bytes(format, ELEMENTS_AHEAD);
    __builtin_prefetch(from);
    for (size_t line = 1; line < format_bytes(format, count) / CACHE_LINE_BYTES; line++)
        __builtin_prefetch(from + line * CACHE_LINE_BYTES);
}

INLINE void strip_scale(strip *values, float factor) {
    FOR_EACH_VECTOR(i) values->at[i] = vec_mul(values->at[i], vec_splat(factor));
}

/* The checks below each clear up to four vectors at once, if this holds for their result. */
INLINE bool as_expected(mask check) { return __builtin_expect(mask_is_full(check), true); }

/* Then no value is NaN, and no square reaches the limit. */
INLINE mask squares_sum_below(const vec *a, size_t vectors, float limit) {
    vec sum = vec_mul(a[0], a[0]);
    FOR_EACH_OF(i, vectors)
        if (i > 0) sum = vec_fma(a[i], a[i], sum);
    return vec_less(sum, vec_splat(limit));
}

INLINE mask surely_good(const vec *g, size_t vectors) {
    return squares_sum_below(g, vectors, INFINITY);
}

/* As signed integers, only -0 and a few subnormals are as low as NO_AVERAGE. */
INLINE mask all_have_averages(const vec *w, size_t vectors) {
    ivec lowest = vec_bits(w[0]);
    FOR_EACH_OF(i, vectors)
        if (i > 0) lowest = ivec_min_signed(lowest, vec_bits(w[i]));
    /* With a limit that it knows, gcc takes two operations for this. */
    return ivec_less_signed(vec_bits(vec_in_register(vec_splat(NO_AVERAGE))), lowest);
}

#endif
