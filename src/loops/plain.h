/* The loop for a bare rule on f32. */
#ifndef GRADSTEP_LOOPS_PLAIN_H
#define GRADSTEP_LOOPS_PLAIN_H

#include "loops/kind.h"

/* Takes `count` parameters from `at` on, whose weights and gradients are in `x`. */
INLINE void plain_vector(rule_update *update, unsigned traits, const coefficients *c,
                         const piece *p, size_t at, size_t count, lanes x) {
    float *weights = p->weights, *m = p->m, *v = p->v;
    /* gcc would load a moment once for each of its two uses. That is slower in cache, and at some
     * addresses of the code it halves a Zen 5's speed in DRAM. */
    if (traits & KEEPS_M) x.m = vec_in_register(vec_load(m + at, count));
    if (traits & KEEPS_V) x.v = vec_in_register(vec_load(v + at, count));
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
                 (lanes){.w = vec_load((const float *)p->weights + at, count),
                         .g = vec_zero_unless(good, g),
                         .good = good});
    return good;
}

/* The last few vectors, or everything after a bad gradient. All forms of a loop share it. */
INLINE bool guarded_loop(rule_update *update, unsigned traits, const coefficients *shared,
                         const piece *whole, size_t at) {
    const coefficients c = *shared;
    const piece p = *whole;
    mask good = mask_full();
    for (; at + LANES <= p.count; at += LANES)
        good = mask_and(good, guarded_vector(update, traits, &c, &p, at, LANES));
    if (at < p.count)
        good = mask_and(good, guarded_vector(update, traits, &c, &p, at, (p.count - at) % LANES));
    return mask_is_full(good);
}

/* A rule with a root has time to spare for this. Whether it helps in DRAM depends on the CPU, so
 * one form has it and the trial decides. */
INLINE void prefetch_round(unsigned traits, const piece *p, size_t at, size_t width) {
    prefetch((const float *)p->grads + at, GRADSTEP_FORMAT_F32, width);
    prefetch((const float *)p->weights + at, GRADSTEP_FORMAT_F32, width);
    prefetch((const float *)p->v + at, GRADSTEP_FORMAT_F32, width);
    if (traits & KEEPS_M) prefetch((const float *)p->m + at, GRADSTEP_FORMAT_F32, width);
}

/* Returns where it stopped: near the end, or before a gradient that may be bad or an element that
 * has no average yet. */
INLINE size_t unguarded_loop(loop_kind kind, unsigned extras, const coefficients *shared,
                             const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = with_extras(*shared, extras);
    const piece p = *whole;
    const size_t vectors = kind.form == GRADSTEP_LOOP_X1   ? 1
                           : kind.form == GRADSTEP_LOOP_X2 ? 2
                                                           : 4;
    const size_t width = vectors * LANES;
    const float *grads = p.grads, *weights = p.weights;
    if (p.count < 2 * width) return 0;
    vec g[4], w[4];
    FOR_EACH_OF(i, vectors) g[i] = vec_load(grads + i * LANES, LANES);
    size_t at = 0;
    for (; at + 2 * width <= p.count; at += width) {
        mask usual = surely_good(g, vectors);
        if (kind.traits & ONLY_AVERAGES) {
            FOR_EACH_OF(i, vectors)
                w[i] = vec_in_register(vec_load(weights + at + i * LANES, LANES));
            if (c.may_lack_averages) usual = mask_and(usual, all_have_averages(w, vectors));
        }
        if (!as_expected(usual)) break;
        if (kind.form == GRADSTEP_LOOP_X2 && kind.traits & KEEPS_V)
            prefetch_round(kind.traits, &p, at, width);
        FOR_EACH_OF(i, vectors) {
            lanes x = {.w = kind.traits & ONLY_AVERAGES ? w[i]
                                                        : vec_load(weights + at + i * LANES, LANES),
                       .g = g[i],
                       .good = mask_full(),
                       .root_is_by_fma = takes_root_by_fma(kind.form, i),
                       .surely_has_average = true};
            /* The next round's. Loaded here, the arrays take turns by the cache line. */
            g[i] = vec_load(grads + at + width + i * LANES, LANES);
            plain_vector(kind.update, kind.traits, &c, &p, at + i * LANES, LANES, x);
        }
    }
    return at;
}

#endif
