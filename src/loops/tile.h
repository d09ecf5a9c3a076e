/* A tile's values as f32 vectors, and their way in and out of the f32 and 16-bit formats. */
#ifndef GRADSTEP_LOOPS_TILE_H
#define GRADSTEP_LOOPS_TILE_H

#include "rules/lanes.h"

#include <math.h>

enum { TILE_VECTORS = TILE / LANES, BF16_DROPPED_BITS = 16 };

typedef struct {
    vec at[TILE_VECTORS];
} tile;

/* Unrolled, so that a tile can live in registers. */
#define FOR_EACH_VECTOR(i) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < TILE_VECTORS; (i)++)

/* How many of a tile's first `count` values lie in vector i. */
INLINE size_t lanes_in_vector(size_t i, size_t count) {
    if (count == TILE) return LANES;
    return count > i * LANES ? smaller(count - i * LANES, LANES) : 0;
}

/* Reads `count` values from element `at` on; the rest of the tile is zero. */
INLINE void tile_load(tile *to, const void *array, gradstep_format format, size_t at,
                      size_t count) {
    if (format == GRADSTEP_FORMAT_F32) {
        const float *from = (const float *)array + at;
        FOR_EACH_VECTOR(i) to->at[i] = vec_load(from + i * LANES, lanes_in_vector(i, count));
        return;
    }
    const uint16_t *from = (const uint16_t *)array + at;
    uint16_t padded[TILE];
    if (count < TILE) from = memcpy(memset(padded, 0, sizeof padded), from, count * sizeof *from);
    if (format == GRADSTEP_FORMAT_BF16) {
        FOR_EACH_VECTOR(i) to->at[i] = vec_load_bf16(from + i * LANES);
    } else {
        FOR_EACH_VECTOR(i) to->at[i] = vec_load_f16(from + i * LANES);
    }
}

/* To f16 this rounds to nearest. To bf16 it truncates, so round the tile first. */
INLINE void tile_store(void *array, gradstep_format format, size_t at, size_t count,
                       const tile *from) {
    if (format == GRADSTEP_FORMAT_F32) {
        float *to = (float *)array + at;
        FOR_EACH_VECTOR(i) vec_store(to + i * LANES, from->at[i], lanes_in_vector(i, count));
        return;
    }
    uint16_t padded[TILE];
    uint16_t *to = count < TILE ? padded : (uint16_t *)array + at;
    if (format == GRADSTEP_FORMAT_BF16) {
        FOR_EACH_VECTOR(i)
            if (i % 2 == 0) vec_store_bf16(to + i * LANES, &from->at[i]);
    } else {
        FOR_EACH_VECTOR(i) vec_store_f16(to + i * LANES, from->at[i]);
    }
    if (count < TILE) memcpy((uint16_t *)array + at, padded, count * sizeof *padded);
}

/* Readies a float for truncation to the nearest bf16, ties to even. */
INLINE vec round_for_bf16(vec a) {
    ivec odd = ivec_and(ivec_shift_right(vec_bits(a), BF16_DROPPED_BITS), ivec_splat(1));
    ivec rounded = ivec_add(ivec_add(vec_bits(a), ivec_splat(0x7fff)), odd);
    /* A carry could turn a NaN into a number. Doubled, it has its quiet bit in the half we keep. */
    return vec_select(vec_within(a, INFINITY), vec_from_bits(rounded), vec_add(a, a));
}

#endif
