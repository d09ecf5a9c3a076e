/* The bits of the square-root instruction, from the FMA units, which stand idle while the divider
 * works. */
#ifndef GRADSTEP_RULES_ROOT_H
#define GRADSTEP_RULES_ROOT_H

#include <float.h>

/* One step refines the estimate of 1 / sqrt(a), and a last one rounds by the exact residual, as
 * Markstein showed. That residual would underflow for a small a, so it is taken times the
 * estimate's power of two, and its factor goes without. Any data then costs the same. */
INLINE vec root_from_estimate(vec a, vec estimate) {
    const uint32_t exponent_bits = 0x7f800000;
    vec power = vec_from_bits(ivec_and(vec_bits(estimate), ivec_splat(exponent_bits)));
    vec half_of_rest = vec_from_bits(ivec_or(
        ivec_and(vec_bits(estimate), ivec_splat(~exponent_bits)), vec_bits(vec_splat(0.5F))));

    vec root = vec_mul(a, estimate);
    vec error = vec_fnma(root, estimate, vec_splat(1));
    /* 1 / sqrt(1 - e) = 1 + e / 2 + 3 e^2 / 8 + ... */
    vec series =
        ESTIMATE_BITS >= 14 ? vec_splat(0.5F) : vec_fma(error, vec_splat(0.375F), vec_splat(0.5F));
    vec correction = vec_mul(error, series);
    root = vec_fma(root, correction, root);
    half_of_rest = vec_fma(half_of_rest, correction, half_of_rest);
    return vec_fma(vec_fnma(vec_mul(root, power), root, vec_mul(a, power)), half_of_rest, root);
}

/* For a finite a from +0 up. Zero borrows the estimate of the smallest normal number, and stays
 * zero. */
INLINE vec root_by_fma(vec a) {
    ivec normal = ivec_max(vec_bits(a), vec_bits(vec_splat(FLT_MIN)));
    return root_from_estimate(a, vec_inverse_root_estimate(vec_from_bits(normal)));
}

#endif
