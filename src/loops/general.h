/* The loop for a rule with any extras and formats, all in one pass over memory. Each extra is a
 * branch that is taken once a tile, and always the same way. */
#ifndef GRADSTEP_LOOPS_GENERAL_H
#define GRADSTEP_LOOPS_GENERAL_H

#include "loops/moments.h"

/* What a general loop is specialized for. */
typedef struct {
    rule_update *update;
    unsigned traits;
    gradstep_format state;
} loop_kind;

INLINE void clear_gradients(const coefficients *c, const piece *p, size_t at, size_t count) {
    const tile zeros = {0};
    if (c->grads == GRADSTEP_FORMAT_F32)
        tile_store(p->grads, GRADSTEP_FORMAT_F32, at, count, &zeros);
    else
        tile_store(p->grads, GRADSTEP_FORMAT_BF16, at, count, &zeros);
}

/* Clamped, so that a huge weight can't make a good gradient bad. */
INLINE vec add_decay(const coefficients *c, vec g, vec w) {
    const float largest_good = 0x1.fffffep63F;
    vec sum = vec_fma(vec_splat(c->coupled_decay), w, g);
    return vec_max(vec_min(sum, vec_splat(largest_good)), vec_splat(-largest_good));
}

/* Leaves `w` as it was stored, for the average and the copy. */
INLINE void store_weights(const coefficients *c, const piece *p, size_t at, size_t count, tile *w,
                          rounding how) {
    if (c->weights == GRADSTEP_FORMAT_F32) {
        tile_store(p->weights, GRADSTEP_FORMAT_F32, at, count, w);
        return;
    }
    FOR_EACH_VECTOR(i) {
        vec noisy = vec_from_bits(add_noise(vec_bits(w->at[i]), how, i, BF16_DROPPED_BITS));
        w->at[i] = vec_keep_bits(noisy, UINT32_MAX << BF16_DROPPED_BITS);
    }
    tile_store(p->weights, GRADSTEP_FORMAT_BF16, at, count, w);
}

INLINE void update_average(const coefficients *c, const piece *p, size_t at, size_t count,
                           const tile *w) {
    tile average;
    tile_load(&average, p->average, GRADSTEP_FORMAT_F32, at, count);
    FOR_EACH_VECTOR(i) average.at[i] = moving_average(average.at[i], w->at[i], c->average_share);
    tile_store(p->average, GRADSTEP_FORMAT_F32, at, count, &average);
}

INLINE void store_copy(const coefficients *c, const piece *p, size_t at, size_t count, tile *w) {
    if (c->copy == GRADSTEP_FORMAT_F16) {
        tile_store(p->copy, GRADSTEP_FORMAT_F16, at, count, w);
        return;
    }
    FOR_EACH_VECTOR(i) w->at[i] = round_for_bf16(w->at[i]);
    tile_store(p->copy, GRADSTEP_FORMAT_BF16, at, count, w);
}

/* Takes `count` parameters from `at` on, and returns the lanes whose gradients were all good. */
INLINE mask general_tile(loop_kind kind, const coefficients *c, const piece *p, uint64_t noise_key,
                         size_t at, size_t count) {
    tile w, g, m = {0}, v = {0};
    mask good[TILE_VECTORS];
    mask all_good = mask_full();

    tile_load(&g, p->grads, c->grads, at, count);
    FOR_EACH_VECTOR(i) {
        vec scaled = vec_mul(g.at[i], vec_splat(c->grad_scale));
        good[i] = vec_within(scaled, BAD_GRADIENT);
        all_good = mask_and(all_good, good[i]);
        g.at[i] = vec_zero_unless(good[i], scaled);
    }
    if (c->zero_grads) clear_gradients(c, p, at, count);

    if (c->weights == GRADSTEP_FORMAT_F32)
        tile_load(&w, p->weights, GRADSTEP_FORMAT_F32, at, count);
    else
        tile_load(&w, p->weights, GRADSTEP_FORMAT_BF16, at, count);
    if (!(kind.traits & (DECOUPLES_DECAY | ONLY_AVERAGES)) && c->coupled_decay != 0) {
        FOR_EACH_VECTOR(i) g.at[i] = add_decay(c, g.at[i], w.at[i]);
    }

    if (kind.traits & KEEPS_M) moment_load(&m, MOMENT_M, p->m, kind.state, at, count);
    if (kind.traits & KEEPS_V) moment_load(&v, MOMENT_V, p->v, kind.state, at, count);
    FOR_EACH_VECTOR(i) {
        /* An int8 tile's padding is stored too, and must not depend on the vector width. */
        if (i * LANES >= count && kind.state != GRADSTEP_FORMAT_INT8) continue;
        lanes x = {w.at[i], g.at[i], m.at[i], v.at[i], good[i], .turn = 0};
        kind.update(c, &x);
        w.at[i] = x.w, m.at[i] = x.m, v.at[i] = x.v;
    }

    tile_roundings how = roundings_at(noise_key, p->offset + at);
    if (kind.traits & KEEPS_M) moment_store(MOMENT_M, p->m, kind.state, at, count, &m, how.m);
    if (kind.traits & KEEPS_V) moment_store(MOMENT_V, p->v, kind.state, at, count, &v, how.v);
    store_weights(c, p, at, count, &w, how.weights);
    if (p->average) update_average(c, p, at, count, &w);
    if (p->copy) store_copy(c, p, at, count, &w);
    return all_good;
}

/* A piece's last, partial tile. One copy serves every rule and format, to keep the code small. */
static __attribute__((noinline)) bool ISA_NAME(general_tail)(loop_kind kind, const coefficients *c,
                                                             const piece *p) {
    size_t count = p->count % TILE;
    return mask_is_full(general_tile(kind, c, p, tensor_noise_key(c, p), p->count - count, count));
}

INLINE bool general_loop(loop_kind kind, const coefficients *shared, const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = *shared;
    const piece p = *whole;
    const uint64_t noise_key = tensor_noise_key(&c, &p);
    mask good = mask_full();
    for (size_t at = 0; at + TILE <= p.count; at += TILE)
        good = mask_and(good, general_tile(kind, &c, &p, noise_key, at, TILE));
    bool body_good = mask_is_full(good);
    bool tail_good = p.count % TILE == 0 || ISA_NAME(general_tail)(kind, shared, whole);
    return body_good && tail_good;
}

#endif
