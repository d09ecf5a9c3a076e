/* The weights' 16-bit copy. */
#ifndef GRADSTEP_LOOPS_COPY_H
#define GRADSTEP_LOOPS_COPY_H

#include "loops/strip.h"

#define LARGEST_F16 65504.0F
#define LARGEST_BF16 0x1.fep127F

/* Readies a float for truncation to the nearest bf16, ties to even. */
INLINE vec round_for_bf16(vec a) {
    ivec odd = ivec_and(ivec_shift_right(vec_bits(a), BF16_DROPPED_BITS), ivec_splat(1));
    return vec_from_bits(ivec_add(ivec_add(vec_bits(a), ivec_splat(0x7fff)), odd));
}

/* Lowers finite weights to the format's largest number. Returns whether none would have been
 * rounded to infinity. */
INLINE bool fit_weights(strip *w, gradstep_format format) {
    const bool is_f16 = format == GRADSTEP_FORMAT_F16;
    const vec largest = vec_splat(is_f16 ? LARGEST_F16 : LARGEST_BF16);
    const float halfway_to_infinity = is_f16 ? 65520.0F : 0x1.ffp127F;
    mask all_fit = mask_full();
    FOR_EACH_VECTOR(i) {
        vec a = w->at[i];
        mask finite = vec_within(a, INFINITY);
        mask fits = vec_within(vec_zero_unless(finite, a), halfway_to_infinity);
        /* A carry could turn a NaN into a number. Doubled, it has its quiet bit in the half we
         * keep. */
        vec not_finite = vec_keep_bits(vec_add(a, a), UINT32_MAX << BF16_DROPPED_BITS);
        w->at[i] = vec_select(fits, vec_select(finite, a, not_finite), vec_with_sign(largest, a));
        all_fit = mask_and(all_fit, fits);
    }
    return mask_is_full(all_fit);
}

/* Returns whether every weight was in the format's range. */
INLINE bool store_copy(void *copy, gradstep_format format, size_t at, size_t count, strip *w) {
    /* Weights in f16's range are in bf16's too. */
    bool all_fit =
        as_expected(squares_sum_below(w->at, STRIP_VECTORS, LARGEST_F16 * LARGEST_F16)) ||
        fit_weights(w, format);
    if (format == GRADSTEP_FORMAT_F16) {
        strip_store(copy, GRADSTEP_FORMAT_F16, at, count, w);
    } else {
        FOR_EACH_VECTOR(i) w->at[i] = round_for_bf16(w->at[i]);
        strip_store(copy, GRADSTEP_FORMAT_BF16, at, count, w);
    }
    return all_fit;
}

#endif
