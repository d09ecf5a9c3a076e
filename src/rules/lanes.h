/* What the rules are written in. Like them, it follows one of the headers in simd/. */
#ifndef GRADSTEP_RULES_LANES_H
#define GRADSTEP_RULES_LANES_H

#include "kernel.h"

#include <float.h>
#include <math.h>

/* One vector of parameters: weight, gradient and the two moments. */
typedef struct {
    vec w, g, m, v;
    mask good;               /* where the gradient was usable; elsewhere g is zero */
    unsigned in_strip;       /* which of four vectors this is, for vec_sqrt */
    bool surely_has_average; /* ema: the loop has seen to that, for every lane */
} lanes;

typedef void rule_update(const coefficients *c, lanes *x);

#define SIGN_BIT 0x80000000U

/* The smallest gradient whose square overflows. */
#define BAD_GRADIENT 0x1p64F

INLINE vec vec_keep_bits(vec a, uint32_t bits) {
    return vec_from_bits(ivec_and(vec_bits(a), ivec_splat(bits)));
}

INLINE vec vec_abs(vec a) { return vec_keep_bits(a, ~SIGN_BIT); }

/* For a magnitude whose own sign bit is clear. */
INLINE vec vec_with_sign(vec magnitude, vec sign) {
    return vec_from_bits(ivec_or(vec_bits(magnitude), vec_bits(vec_keep_bits(sign, SIGN_BIT))));
}

INLINE vec moving_average(vec average, vec sample, averaging how) {
    vec gap = vec_sub(sample, average);
    return vec_fma(vec_splat(how.gap_share), gap, how.from_sample ? sample : average);
}

/* The same for the sample a * b, which then costs no operation of its own. */
INLINE vec moving_average_of_product(vec average, vec a, vec b, averaging how) {
    vec gap = vec_fms(a, b, average);
    return vec_fma(vec_splat(how.gap_share), gap, how.from_sample ? vec_mul(a, b) : average);
}

/* As a signed integer, NO_AVERAGE is the lowest of all. */
INLINE mask has_average(ivec w) { return ivec_less_signed(vec_bits(vec_splat(NO_AVERAGE)), w); }

INLINE void descend(const coefficients *c, lanes *x, vec direction) {
    x->w = vec_fma(vec_splat(c->minus_lr), direction, x->w);
}

INLINE vec root_plus_eps(const coefficients *c, const lanes *x) {
    return vec_add(vec_sqrt(x->v, x->in_strip), vec_splat(c->eps));
}

#endif
