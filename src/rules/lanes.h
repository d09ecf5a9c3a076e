/* What the rules are written in. Like them, it follows one of the headers in simd/. */
#ifndef GRADSTEP_RULES_LANES_H
#define GRADSTEP_RULES_LANES_H

#include "kernel.h"
#include "rules/root.h"

#include <float.h>
#include <math.h>

/* One vector of parameters: weight, gradient and the two moments. */
typedef struct {
    vec w, g, m, v;
    mask good; /* where the gradient was usable; elsewhere g is zero */
    bool root_is_by_fma;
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

/* kernel.h has the two forms, under `averaging`. */
INLINE vec moving_average(vec average, vec sample, averaging how) {
    vec gap = vec_sub(sample, average);
    return vec_fma(vec_splat(how.gap_share), gap, how.from_sample ? sample : average);
}

/* The same for the sample g * g, which then costs no operation of its own. */
INLINE vec moving_mean_square(vec average, vec g, averaging how) {
    vec gap = vec_fms(g, g, average);
    return vec_fma(vec_splat(how.gap_share), gap, how.from_sample ? vec_mul(g, g) : average);
}

INLINE void descend(const coefficients *c, lanes *x, vec direction) {
    x->w = vec_fma(vec_splat(c->minus_lr), direction, x->w);
}

INLINE vec root_of(const lanes *x, vec a) {
    return x->root_is_by_fma ? root_by_fma(a) : vec_sqrt(a);
}

INLINE vec root_plus_eps(const coefficients *c, const lanes *x) {
    return vec_add(root_of(x, x->v), vec_splat(c->eps));
}

#endif
