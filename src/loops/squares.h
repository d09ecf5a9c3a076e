/* The sum of squared gradients, for the norm. A block is summed in f32, in one order on every
 * instruction set: down the TILE columns, then by halves. That is 22 roundings at most, so the norm
 * is within 7e-7. Blocks are then added exactly. */
#ifndef GRADSTEP_LOOPS_SQUARES_H
#define GRADSTEP_LOOPS_SQUARES_H

#include "loops/strip.h"

typedef struct {
    const void *grads;
    gradstep_format format;
    float scale;
} scaled_gradients;

INLINE void add_strip_squares(strip *columns, mask *good, scaled_gradients from, float rescale,
                              size_t at, size_t count) {
    strip g;
    strip_load(&g, from.grads, from.format, at, count);
    FOR_EACH_VECTOR(i) {
        vec scaled = vec_mul(g.at[i], vec_splat(from.scale));
        if (rescale != 1) {
            *good = mask_and(*good, vec_within(scaled, BAD_GRADIENT));
            scaled = vec_mul(scaled, vec_splat(rescale));
        }
        columns->at[i] = vec_fma(scaled, scaled, columns->at[i]);
    }
}

INLINE float sum_by_halves(strip columns[TILE_STRIPS]) {
#pragma GCC unroll 8
    for (size_t half = TILE_STRIPS / 2; half > 0; half /= 2) {
        FOR_EACH_STRIP(s, half) {
            FOR_EACH_VECTOR(i)
                columns[s].at[i] = vec_add(columns[s].at[i], columns[s + half].at[i]);
        }
    }
    return vec_sum(vec_add(columns->at[0], columns->at[1]));
}

/* Not finite if a gradient is bad. With a `rescale` of 1 it may also just have overflowed. */
INLINE float block_squares(scaled_gradients from, float rescale, size_t at, size_t end) {
    strip columns[TILE_STRIPS] = {0};
    mask good = mask_full();
    for (; at + TILE <= end; at += TILE) {
        FOR_EACH_STRIP(s, TILE_STRIPS)
            add_strip_squares(&columns[s], &good, from, rescale, at + s * STRIP, STRIP);
    }
    FOR_EACH_STRIP(s, TILE_STRIPS) {
        size_t count = count_within(end, at + s * STRIP, STRIP);
        if (count) add_strip_squares(&columns[s], &good, from, rescale, at + s * STRIP, count);
    }
    return mask_is_full(good) ? sum_by_halves(columns) : NAN;
}

/* The usual gradients have loops of their own, with no branch on the format and no scaling. */
INLINE float usual_squares(scaled_gradients from, size_t at, size_t end) {
    const scaled_gradients f32 = {from.grads, GRADSTEP_FORMAT_F32, 1},
                           bf16 = {from.grads, GRADSTEP_FORMAT_BF16, 1};
    if (from.scale == 1 && from.format == f32.format) return block_squares(f32, 1, at, end);
    if (from.scale == 1 && from.format == bf16.format) return block_squares(bf16, 1, at, end);
    return block_squares(from, 1, at, end);
}

/* For the rare block whose squares leave a float's range: the same sum at another magnitude. */
static __attribute__((noinline)) double
ISA_NAME(rescaled_squares)(scaled_gradients from, bool is_tiny, size_t at, size_t end) {
    float rescale = is_tiny ? 0x1p80F : 0x1p-16F;
    return block_squares(from, rescale, at, end) / ((double)rescale * rescale);
}

/* Only subnormal gradients give less. They count as zero, even where the CPU doesn't flush them. */
#define SMALLEST_SUM ((double)FLT_MIN * FLT_MIN)

/* `sum`, from SMALLEST_SUM up, has a float's 24 significant bits: at most two digits' worth. */
INLINE void add_exactly(norm_accumulator *norm, double sum) {
    enum { FRACTION_BITS = 52, KEPT_BITS = 23, BIAS = 1023 };
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    uint64_t one = 1U << KEPT_BITS;
    uint64_t significand = one | ((bits >> (FRACTION_BITS - KEPT_BITS)) & (one - 1));
    uint64_t shift = (bits >> FRACTION_BITS) - (BIAS + KEPT_BITS + NORM_LOWEST_EXPONENT);
    uint64_t shifted = significand << (shift % 32);
    norm->sums[shift / 32] += shifted & UINT32_MAX;
    norm->sums[shift / 32 + 1] += shifted >> 32;
}

static void ISA_NAME(add_squares)(norm_accumulator *norm, const void *grads, gradstep_format format,
                                  float scale, size_t count) {
    const scaled_gradients from = {grads, format, scale};
    for (size_t at = 0; at < count; at += GRADSTEP_BLOCK) {
        size_t end = smaller(at + GRADSTEP_BLOCK, count);
        double sum = usual_squares(from, at, end);
        if (sum < 0x1p-80 || !isfinite(sum))
            sum = ISA_NAME(rescaled_squares)(from, sum < 1, at, end);

        if (isnan(sum))
            norm->sums[NORM_BAD_BLOCKS]++;
        else if (sum >= SMALLEST_SUM)
            add_exactly(norm, sum);
    }
}

#endif
