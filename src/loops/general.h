/* The loop for a rule with any extras and formats, all in one pass over memory. Each extra is a
 * branch that is taken once a strip, and always the same way. */
#ifndef GRADSTEP_LOOPS_GENERAL_H
#define GRADSTEP_LOOPS_GENERAL_H

#include "loops/copy.h"
#include "loops/moments.h"

/* What a general loop is specialized for. */
typedef struct {
    rule_update *update;
    unsigned traits;
    gradstep_format state;
} loop_kind;

INLINE void clear_gradients(const coefficients *c, const piece *p, size_t at, size_t count) {
    const strip zeros = {0};
    if (c->grads == GRADSTEP_FORMAT_F32)
        strip_store(p->grads, GRADSTEP_FORMAT_F32, at, count, &zeros);
    else
        strip_store(p->grads, GRADSTEP_FORMAT_BF16, at, count, &zeros);
}

/* Where a weight is NaN, infinite or so large that the sum would be a bad gradient, the sum counts
 * as zero. It would otherwise set the scale of an int8 tile, and stall the other elements. */
INLINE void add_decay(const coefficients *c, strip *g, const strip *w) {
    FOR_EACH_VECTOR(i) g->at[i] = vec_fma(vec_splat(c->coupled_decay), w->at[i], g->at[i]);
    if (as_expected(surely_good(g, STRIP_VECTORS))) return;
    FOR_EACH_VECTOR(i) g->at[i] = vec_zero_unless(vec_within(g->at[i], BAD_GRADIENT), g->at[i]);
}

/* Leaves `w` as it was stored, for the average and the copy. */
INLINE void store_weights(const coefficients *c, const piece *p, strip_position where, strip *w,
                          rounding how) {
    size_t at = where.tile + where.in_tile;
    if (c->weights == GRADSTEP_FORMAT_F32) {
        strip_store(p->weights, GRADSTEP_FORMAT_F32, at, where.count, w);
        return;
    }
    FOR_EACH_VECTOR(i)
        w->at[i] = vec_from_bits(add_noise(vec_bits(w->at[i]), how, where.in_tile + i * LANES));
    strip_store(p->weights, GRADSTEP_FORMAT_BF16, at, where.count, w);
    if (!p->average && !p->copy) return;
    FOR_EACH_VECTOR(i) w->at[i] = vec_keep_bits(w->at[i], UINT32_MAX << BF16_DROPPED_BITS);
}

INLINE void update_average(const coefficients *c, const piece *p, size_t at, size_t count,
                           const strip *w) {
    strip average;
    strip_load(&average, p->average, GRADSTEP_FORMAT_F32, at, count);
    FOR_EACH_VECTOR(i) average.at[i] = moving_average(average.at[i], w->at[i], c->average);
    strip_store(p->average, GRADSTEP_FORMAT_F32, at, count, &average);
}

/* Scales the gradients and zeroes the bad ones. Returns whether there were none. */
INLINE bool load_gradients(const coefficients *c, const piece *p, size_t at, size_t count, strip *g,
                           mask good[STRIP_VECTORS]) {
    strip_load(g, p->grads, c->grads, at, count);
    if (c->zero_grads) clear_gradients(c, p, at, count);
    if (c->grad_scale != 1) strip_scale(g, c->grad_scale);
    if (__builtin_expect(c->clip != 1, false)) strip_scale(g, c->clip);
    mask all_good = mask_full();
    FOR_EACH_VECTOR(i) good[i] = all_good;
    if (as_expected(surely_good(g, STRIP_VECTORS))) return true;
    FOR_EACH_VECTOR(i) {
        good[i] = vec_within(g->at[i], BAD_GRADIENT);
        all_good = mask_and(all_good, good[i]);
        g->at[i] = vec_zero_unless(good[i], g->at[i]);
    }
    return mask_is_full(all_good);
}

/* Returns whether the strip's gradients were all good, and its copy in range. */
INLINE bool general_strip(loop_kind kind, const coefficients *c, const piece *p,
                          strip_position where, tile_roundings how, moment_tile pending[2]) {
    size_t at = where.tile + where.in_tile, count = where.count;
    strip w, g, m = {0}, v = {0};
    mask good[STRIP_VECTORS];
    bool all_good = load_gradients(c, p, at, count, &g, good);
    if (c->weights == GRADSTEP_FORMAT_F32)
        strip_load(&w, p->weights, GRADSTEP_FORMAT_F32, at, count);
    else
        strip_load(&w, p->weights, GRADSTEP_FORMAT_BF16, at, count);
    if (!(kind.traits & (DECOUPLES_DECAY | ONLY_AVERAGES)) && c->coupled_decay != 0)
        add_decay(c, &g, &w);
    if (kind.traits & KEEPS_M) moment_load(&m, first_moment(kind.traits), p->m, kind.state, where);
    if (kind.traits & KEEPS_V) moment_load(&v, MOMENT_V, p->v, kind.state, where);

    bool has_averages = kind.traits & ONLY_AVERAGES && !c->is_first_step &&
                        as_expected(all_have_averages(&w, STRIP_VECTORS));
    FOR_EACH_VECTOR(i) {
        if (i * LANES >= count && kind.state != GRADSTEP_FORMAT_INT8) continue;
        /* The conversions leave the FMA units no time for roots, so all go to the divider. */
        lanes x = {w.at[i],
                   g.at[i],
                   m.at[i],
                   v.at[i],
                   good[i],
                   .in_strip = 0,
                   .surely_has_average = has_averages};
        kind.update(c, &x);
        w.at[i] = x.w, m.at[i] = x.m, v.at[i] = x.v;
    }

    if (kind.traits & KEEPS_M)
        moment_store(first_moment(kind.traits), p->m, kind.state, where, &m, how.m,
                     &pending[MOMENT_M]);
    if (kind.traits & KEEPS_V)
        moment_store(MOMENT_V, p->v, kind.state, where, &v, how.v, &pending[MOMENT_V]);
    store_weights(c, p, where, &w, how.weights);
    if (p->average) update_average(c, p, at, count, &w);
    if (p->copy) all_good &= store_copy(c, p, at, count, &w);
    return all_good;
}

/* An int8 tile takes so many instructions that the core looks less than two tiles ahead, too little
 * to keep DRAM busy. For the other loops, prefetching measures no faster. */
INLINE void prefetch_tile(const float *array, size_t tile) {
    enum { TILES_AHEAD = 8 };
    for (size_t at = 0; at < TILE; at += FLOATS_PER_LINE)
        __builtin_prefetch(array + tile + TILES_AHEAD * TILE + at);
}

INLINE bool general_tile(loop_kind kind, const coefficients *c, const piece *p, uint64_t noise_key,
                         size_t tile, size_t count, moment_tile pending[2]) {
    tile_roundings how = roundings_at(noise_key, p->offset + tile);
    if (kind.state == GRADSTEP_FORMAT_INT8) {
        if (c->grads == GRADSTEP_FORMAT_F32) prefetch_tile(p->grads, tile);
        if (c->weights == GRADSTEP_FORMAT_F32) prefetch_tile(p->weights, tile);
    }
    bool good = true;
    /* An int8 tile is stored whole, so its padding is updated too. */
    size_t end = kind.state == GRADSTEP_FORMAT_INT8 ? TILE : count;
    for (size_t in_tile = 0; in_tile < end; in_tile += STRIP) {
        strip_position where = {tile, in_tile,
                                count == TILE ? STRIP : count_within(count, in_tile, STRIP)};
        good &= general_strip(kind, c, p, where, how, pending);
    }
    if (kind.traits & KEEPS_M)
        moment_finish_tile(first_moment(kind.traits), p->m, kind.state, tile, &pending[MOMENT_M],
                           how.m);
    if (kind.traits & KEEPS_V)
        moment_finish_tile(MOMENT_V, p->v, kind.state, tile, &pending[MOMENT_V], how.v);
    return good;
}

INLINE bool general_tail(loop_kind kind, const coefficients *c, const piece *p) {
    size_t count = p->count % TILE;
    return general_tile(kind, c, p, tensor_noise_key(c, p), p->count - count, count,
                        (moment_tile[2]){0});
}

/* One copy serves every rule with compact state, which is for large tensors, to keep the code
 * small. */
static __attribute__((noinline)) bool ISA_NAME(shared_tail)(loop_kind kind, const coefficients *c,
                                                            const piece *p) {
    return general_tail(kind, c, p);
}

INLINE bool whole_tiles(loop_kind kind, const coefficients *c, const piece *p) {
    const uint64_t noise_key = tensor_noise_key(c, p);
    moment_tile pending[2];
    bool good = true;
    for (size_t tile = 0; tile + TILE <= p->count; tile += TILE)
        good &= general_tile(kind, c, p, noise_key, tile, TILE, pending);
    return good;
}

INLINE bool general_loop(loop_kind kind, const coefficients *shared, const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = *shared;
    const piece p = *whole;
    const coefficients usual = with_small_shares(c);
    bool good = LANES > 1 && shares_are_small(&c, kind.traits) ? whole_tiles(kind, &usual, &p)
                                                               : whole_tiles(kind, &c, &p);
    if (p.count % TILE == 0) return good;
    bool has_own_tail = kind.state == GRADSTEP_FORMAT_F32 && LANES > 1;
    return (has_own_tail ? general_tail(kind, shared, whole)
                         : ISA_NAME(shared_tail)(kind, shared, whole)) &&
           good;
}

#endif
