/* The loop for a bare rule on f32. */
#ifndef GRADSTEP_LOOPS_PLAIN_H
#define GRADSTEP_LOOPS_PLAIN_H

#include "rules/lanes.h"

/* Takes `count` parameters from `at` on, and returns where their gradients were good. */
INLINE mask plain_vector(rule_update *update, unsigned traits, const coefficients *c,
                         const piece *p, size_t at, size_t count, unsigned turn) {
    float *weights = p->weights, *m = p->m, *v = p->v;
    vec g = vec_load((const float *)p->grads + at, count);
    lanes x = {
        .w = vec_load(weights + at, count), .good = vec_within(g, BAD_GRADIENT), .turn = turn};
    x.g = vec_zero_unless(x.good, g);
    if (traits & KEEPS_M) x.m = vec_load(m + at, count);
    if (traits & KEEPS_V) x.v = vec_load(v + at, count);
    update(c, &x);
    if (traits & KEEPS_M) vec_store(m + at, x.m, count);
    if (traits & KEEPS_V) vec_store(v + at, x.v, count);
    vec_store(weights + at, x.w, count);
    return x.good;
}

INLINE bool plain_loop(rule_update *update, unsigned traits, const coefficients *shared,
                       const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = *shared;
    const piece p = *whole;
    const size_t stride = (size_t)UNROLL * LANES;
    mask good = mask_full();
    size_t at = 0;
    for (; at + stride <= p.count; at += stride) {
#pragma GCC unroll 8
        for (unsigned turn = 0; turn < UNROLL; turn++) {
            size_t here = at + (size_t)turn * LANES;
            good = mask_and(good, plain_vector(update, traits, &c, &p, here, LANES, turn));
        }
    }
    for (; at + LANES <= p.count; at += LANES)
        good = mask_and(good, plain_vector(update, traits, &c, &p, at, LANES, 0));
    if (at < p.count)
        good = mask_and(good, plain_vector(update, traits, &c, &p, at, (p.count - at) % LANES, 0));
    return mask_is_full(good);
}

#endif
