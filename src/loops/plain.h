/* The loop for a bare rule on f32. */
#ifndef GRADSTEP_LOOPS_PLAIN_H
#define GRADSTEP_LOOPS_PLAIN_H

#include "loops/strip.h"

/* Takes `count` parameters from `at` on. */
INLINE void plain_vector(rule_update *update, unsigned traits, const coefficients *c,
                         const piece *p, size_t at, size_t count, lanes x) {
    float *weights = p->weights, *m = p->m, *v = p->v;
    x.w = vec_load(weights + at, count);
    if (traits & KEEPS_M) x.m = vec_load(m + at, count);
    if (traits & KEEPS_V) x.v = vec_load(v + at, count);
    update(c, &x);
    if (traits & KEEPS_M) vec_store(m + at, x.m, count);
    if (traits & KEEPS_V) vec_store(v + at, x.v, count);
    vec_store(weights + at, x.w, count);
}

/* The same for gradients that may be bad. Returns where they were good. */
INLINE mask guarded_vector(rule_update *update, unsigned traits, const coefficients *c,
                           const piece *p, size_t at, size_t count) {
    vec g = vec_load((const float *)p->grads + at, count);
    mask good = vec_within(g, BAD_GRADIENT);
    plain_vector(update, traits, c, p, at, count,
                 (lanes){.g = vec_zero_unless(good, g), .good = good});
    return good;
}

/* Takes `stride` parameters at a time, a strip at most. Returns where it stopped: near the end, or
 * before a gradient that may be bad or an element that has no average yet. */
INLINE size_t unguarded_loop(rule_update *update, unsigned traits, const coefficients *c,
                             const piece *p, size_t stride) {
    if (traits & ONLY_AVERAGES && c->is_first_step) return 0;
    size_t at = 0;
    for (; at + stride <= p->count; at += stride) {
        strip g, w;
        strip_load(&g, p->grads, GRADSTEP_FORMAT_F32, at, stride);
        mask usual = surely_good(&g, stride / LANES);
        if (traits & ONLY_AVERAGES) {
            strip_load(&w, p->weights, GRADSTEP_FORMAT_F32, at, stride);
            usual = mask_and(usual, all_have_averages(&w, stride / LANES));
        }
        if (!as_expected(usual)) break;
        FOR_EACH_VECTOR(i) {
            lanes x = {.g = g.at[i],
                       .good = mask_full(),
                       .in_strip = (unsigned)i,
                       .surely_has_average = true};
            if (i * LANES < stride) plain_vector(update, traits, c, p, at + i * LANES, LANES, x);
        }
    }
    return at;
}

INLINE bool plain_loop(rule_update *update, unsigned traits, const coefficients *shared,
                       const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = *shared;
    const piece p = *whole;
    /* With only two streams, and past any L1, a cache line at a time measures up to 9% faster.
     * ema has too much to check for that. */
    enum { FLOATS_IN_L1 = 8192 };
    bool by_lines = (size_t)STRIP > FLOATS_PER_LINE &&
                    !(traits & (KEEPS_M | KEEPS_V | ONLY_AVERAGES)) && p.count > FLOATS_IN_L1;
    const coefficients usual = with_small_shares(c);
    size_t at = !shares_are_small(&c, traits) ? unguarded_loop(update, traits, &c, &p, STRIP)
                : by_lines ? unguarded_loop(update, traits, &usual, &p, FLOATS_PER_LINE)
                           : unguarded_loop(update, traits, &usual, &p, STRIP);
    /* The last few vectors, or everything after a bad gradient. */
    mask good = mask_full();
    for (; at + LANES <= p.count; at += LANES)
        good = mask_and(good, guarded_vector(update, traits, &c, &p, at, LANES));
    if (at < p.count)
        good = mask_and(good, guarded_vector(update, traits, &c, &p, at, (p.count - at) % LANES));
    return mask_is_full(good);
}

#endif
