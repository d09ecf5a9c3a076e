/* The loop for a rule with any extras and formats, all in one pass over memory. In a general
 * kernel, each extra is a branch that always goes the same way. A special kernel has nearly all of
 * them decided at compile time. */
#ifndef GRADSTEP_LOOPS_GENERAL_H
#define GRADSTEP_LOOPS_GENERAL_H

#include "loops/copy.h"
#include "loops/kind.h"
#include "loops/weights.h"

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
    if (as_expected(surely_good(g->at, STRIP_VECTORS))) return;
    FOR_EACH_VECTOR(i) g->at[i] = vec_zero_unless(vec_within(g->at[i], BAD_GRADIENT), g->at[i]);
}

INLINE void update_average(const coefficients *c, const piece *p, size_t at, size_t count,
                           const strip *w) {
    strip average;
    strip_load(&average, p->average, GRADSTEP_FORMAT_F32, at, count);
    FOR_EACH_VECTOR(i) average.at[i] = moving_average(average.at[i], w->at[i], c->average);
    strip_store(p->average, GRADSTEP_FORMAT_F32, at, count, &average);
}

/* The gradients of one or two strips, which one check clears. */
typedef struct {
    vec at[2 * STRIP_VECTORS];
    mask good[2 * STRIP_VECTORS];
} gradients;

INLINE void load_gradients(loop_kind kind, const coefficients *c, const piece *p,
                           strip_position where, vec to[STRIP_VECTORS]) {
    strip g;
    strip_load(&g, p->grads, c->grads, first_of(where), where.count);
    if (__builtin_expect(c->zero_grads, false)) clear_gradients(c, p, first_of(where), where.count);
    if (!kind.is_general || c->grad_scale != 1) strip_scale(&g, c->grad_scale);
    if (__builtin_expect(c->clip != 1, false)) strip_scale(&g, c->clip);
    FOR_EACH_VECTOR(i) to[i] = g.at[i];
}

/* Returns whether there were none. */
INLINE bool zero_bad_gradients(gradients *g, size_t vectors) {
    mask all_good = mask_full();
    FOR_EACH_OF(i, vectors) g->good[i] = all_good;
    if (as_expected(surely_good(g->at, vectors))) return true;
    FOR_EACH_OF(i, vectors) {
        g->good[i] = vec_within(g->at[i], BAD_GRADIENT);
        all_good = mask_and(all_good, g->good[i]);
        g->at[i] = vec_zero_unless(g->good[i], g->at[i]);
    }
    return mask_is_full(all_good);
}

/* int8 moments on their way through the loop. Each stage holds another tile's m and v. */
typedef struct {
    moment_tile decoded[2], updated[2];
    magnitude_tile ready[2];
    uint32_t largest; /* the upper half of the largest ready m, then that of v */
} int8_stages;

INLINE void decode_strip(loop_kind kind, const piece *p, size_t tile, size_t in_tile,
                         int8_stages *stages) {
    if (kind.state != GRADSTEP_FORMAT_INT8) return;
    if (kind.traits & KEEPS_M)
        load_codes(first_moment(kind.traits), &stages->decoded[MOMENT_M], p->m, tile, in_tile);
    if (kind.traits & KEEPS_V)
        load_codes(MOMENT_V, &stages->decoded[MOMENT_V], p->v, tile, in_tile);
}

/* Only the upper half of a magnitude counts, so one search across the lanes serves m and v. */
INLINE void find_largest(loop_kind kind, int8_stages *stages) {
    if (kind.state != GRADSTEP_FORMAT_INT8) return;
    magnitude_tile *m = &stages->ready[MOMENT_M], *v = &stages->ready[MOMENT_V];
    ivec of_m = ivec_splat(0), of_v = of_m;
    if (kind.traits & KEEPS_M) of_m = take_magnitudes(MOMENT_M, m, &stages->updated[MOMENT_M]);
    if (kind.traits & KEEPS_V) of_v = take_magnitudes(MOMENT_V, v, &stages->updated[MOMENT_V]);
    stages->largest = ivec_largest_halves(ivec_upper_halves(of_m, of_v));
}

INLINE void general_strip(loop_kind kind, const coefficients *c, const piece *p,
                          strip_position where, const gradients *grads, size_t nth,
                          tile_roundings how, int8_stages *stages) {
    size_t at = first_of(where), count = where.count;
    strip w, g, m = {0}, v = {0};
    FOR_EACH_VECTOR(i) g.at[i] = grads->at[nth * STRIP_VECTORS + i];
    load_weights(c, p, at, count, &w);
    if (!(kind.traits & (DECOUPLES_DECAY | ONLY_AVERAGES)) && c->coupled_decay != 0)
        add_decay(c, &g, &w);
    if (kind.traits & KEEPS_M) moment_load(&m, p->m, kind.state, where, &stages->decoded[MOMENT_M]);
    if (kind.traits & KEEPS_V) moment_load(&v, p->v, kind.state, where, &stages->decoded[MOMENT_V]);

    bool has_averages = kind.traits & ONLY_AVERAGES && c->may_lack_averages && !c->is_first_step &&
                        as_expected(all_have_averages(w.at, STRIP_VECTORS));
    FOR_EACH_VECTOR(i) {
        if (i * LANES >= count && kind.state != GRADSTEP_FORMAT_INT8) continue;
        lanes x = {w.at[i],
                   g.at[i],
                   m.at[i],
                   v.at[i],
                   grads->good[nth * STRIP_VECTORS + i],
                   .root_is_by_fma = takes_root_by_fma(kind.form, nth * STRIP_VECTORS + i),
                   .surely_has_average = has_averages};
        kind.update(c, &x);
        w.at[i] = x.w, m.at[i] = x.m, v.at[i] = x.v;
    }

    if (kind.traits & KEEPS_M)
        moment_store(first_moment(kind.traits), p->m, kind.state, where, &m, how.m,
                     &stages->updated[MOMENT_M]);
    if (kind.traits & KEEPS_V)
        moment_store(MOMENT_V, p->v, kind.state, where, &v, how.v, &stages->updated[MOMENT_V]);
    store_weights(c, p, where, &w, how.weights);
}

INLINE void prefetch_array(const void *array, gradstep_format format, size_t tile) {
    prefetch((const char *)array + tile * format_bytes(format, TILE), format, TILE);
}

/* With compact formats, a tile takes so many instructions that the core looks too few bytes ahead
 * to keep DRAM busy. Loops on f32 alone measure slower with a prefetch. */
INLINE void prefetch_tile(loop_kind kind, const coefficients *c, const piece *p, size_t tile) {
    if (kind.state == GRADSTEP_FORMAT_F32 && c->grads == GRADSTEP_FORMAT_F32 &&
        c->weights == GRADSTEP_FORMAT_F32)
        return;
    prefetch_array(p->grads, c->grads, tile);
    prefetch_array(p->weights, c->weights, tile);
    if (kind.traits & KEEPS_M) prefetch_array(p->m, kind.state, tile);
    if (kind.traits & KEEPS_V) prefetch_array(p->v, kind.state, tile);
    if (c->splits_master) prefetch_array(p->remainder, GRADSTEP_FORMAT_BF16, tile);
    if (c->copy != GRADSTEP_FORMAT_NONE) prefetch_array(p->copy, c->copy, tile);
}

/* In a tile of `count` values. The test for a whole one makes its strips' counts constants. */
INLINE strip_position strip_of_tile(size_t tile, size_t count, size_t in_tile) {
    return (strip_position){tile, in_tile,
                            count == TILE ? STRIP : count_within(count, in_tile, STRIP)};
}

INLINE bool update_tile(loop_kind kind, const coefficients *c, const piece *p, tensor_noise noise,
                        size_t tile, size_t count, bool decodes_next, int8_stages *stages) {
    tile_roundings how = roundings_at(noise, p->offset + tile * TILE);
    bool good = true;
    /* An int8 tile is stored whole, so its padding is updated too. */
    size_t end = kind.state == GRADSTEP_FORMAT_INT8 ? TILE : count;
    /* A special kernel takes two strips at a time, so that it knows which roots go where. So does
     * a whole int8 tile, so that its stages can stay in registers. */
    bool is_whole_int8 = kind.state == GRADSTEP_FORMAT_INT8 && count == TILE && LANES > 1;
    const size_t strips = !kind.is_general || is_whole_int8 ? 2 : 1;
    for (size_t first = 0; first < end; first += strips * STRIP) {
        gradients g;
        FOR_EACH_STRIP(s, strips)
            load_gradients(kind, c, p, strip_of_tile(tile, count, first + s * STRIP),
                           g.at + s * STRIP_VECTORS);
        good &= zero_bad_gradients(&g, strips * STRIP_VECTORS);
        FOR_EACH_STRIP(s, strips) {
            strip_position where = strip_of_tile(tile, count, first + s * STRIP);
            general_strip(kind, c, p, where, &g, s, how, stages);
            if (__builtin_expect(decodes_next, true))
                decode_strip(kind, p, tile + 1, where.in_tile, stages);
        }
    }
    return good;
}

/* All that waits for a slow result: the codes for their scale, and the average and the copy for
 * the quotient. Returns whether the copy was in range. */
INLINE bool finish_tile(loop_kind kind, const coefficients *c, const piece *p, tensor_noise noise,
                        size_t tile, size_t count, const int8_stages *stages) {
    tile_roundings how = roundings_at(noise, p->offset + tile * TILE);
    if (kind.state == GRADSTEP_FORMAT_INT8) {
        uint32_t v_scale = scale_for(MOMENT_V, stages->largest << 16);
        uint32_t m_scale = scale_for(MOMENT_M, stages->largest);
        if (kind.traits & KEEPS_M)
            store_codes(first_moment(kind.traits), p->m, tile, &stages->ready[MOMENT_M], m_scale,
                        how.m);
        if (kind.traits & KEEPS_V)
            store_codes(MOMENT_V, p->v, tile, &stages->ready[MOMENT_V], v_scale, how.v);
    }
    if (!c->keeps_average && c->copy == GRADSTEP_FORMAT_NONE) return true;
    bool all_fit = true;
    _Pragma("GCC unroll 2") for (size_t in_tile = 0; in_tile < count; in_tile += STRIP) {
        size_t at = tile * TILE + in_tile, filled = strip_of_tile(tile, count, in_tile).count;
        strip w;
        load_weights(c, p, at, filled, &w);
        if (c->keeps_average) update_average(c, p, at, filled, &w);
        if (c->copy != GRADSTEP_FORMAT_NONE)
            all_fit &= store_copy(p->copy, c->copy, at, filled, &w);
    }
    return all_fit;
}

INLINE bool general_tail(loop_kind kind, const coefficients *c, const piece *p) {
    size_t count = p->count % TILE, tile = p->count / TILE;
    int8_stages stages;
    for (size_t in_tile = 0; in_tile < TILE; in_tile += STRIP)
        decode_strip(kind, p, tile, in_tile, &stages);
    uint32_t ring[RING_LENGTH];
    const tensor_noise noise = noise_for(kind.state, c, p, ring);
    bool good = update_tile(kind, c, p, noise, tile, count, false, &stages);
    find_largest(kind, &stages);
    return finish_tile(kind, c, p, noise, tile, count, &stages) && good;
}

/* One copy serves every rule with compact state, which is for large tensors, to keep the code
 * small. */
static __attribute__((noinline)) bool ISA_NAME(shared_tail)(rule_update *update, unsigned traits,
                                                            gradstep_format state,
                                                            const coefficients *c, const piece *p) {
    return general_tail((loop_kind){update, traits, state, GRADSTEP_LOOP_X4, true}, c, p);
}

/* Each tile is finished after the next one's update, and for int8 decoded during the last one's, so
 * that the core has work while it waits. */
INLINE bool whole_tiles(loop_kind kind, const coefficients *c, const piece *p) {
    uint32_t ring[RING_LENGTH];
    const tensor_noise noise = noise_for(kind.state, c, p, ring);
    const size_t tiles = p->count / TILE;
    int8_stages stages;
    memset(stages.ready, 0, sizeof stages.ready);
    stages.largest = 0;
    FOR_EACH_STRIP(s, TILE_STRIPS) decode_strip(kind, p, 0, s * STRIP, &stages);
    bool good = true;
    for (size_t tile = 0; tile < tiles; tile++) {
        bool decodes_next = kind.state == GRADSTEP_FORMAT_INT8 && tile + 1 < tiles;
        if (LANES > 1) prefetch_tile(kind, c, p, tile);
        good &= update_tile(kind, c, p, noise, tile, TILE, decodes_next, &stages);
        if (__builtin_expect(tile > 0, true))
            good &= finish_tile(kind, c, p, noise, tile - 1, TILE, &stages);
        find_largest(kind, &stages);
    }
    return finish_tile(kind, c, p, noise, tiles - 1, TILE, &stages) && good;
}

/* The usual steps have their own copy of the loop, in which no average has a choice to make.
 * The int8 loops are too large for a second copy to pay. */
INLINE bool general_tiles(loop_kind kind, const coefficients *shared, const piece *whole) {
    /* No store can alias these copies, so they stay in registers. */
    const coefficients c = *shared;
    const piece p = *whole;
    coefficients usual = c;
    usual.by_beta1.from_sample = usual.by_beta2.from_sample = false;
    bool is_usual =
        LANES > 1 && kind.state != GRADSTEP_FORMAT_INT8 && !favours_sample(kind.traits, &c);
    return __builtin_expect(is_usual, true) ? whole_tiles(kind, &usual, &p)
                                            : whole_tiles(kind, &c, &p);
}

INLINE bool special_tiles(loop_kind kind, unsigned extras, const coefficients *shared,
                          const piece *whole) {
    const coefficients c = with_extras(*shared, extras);
    const piece p = *whole;
    return whole_tiles(kind, &c, &p);
}

#endif
