/* How the weights are stored: as f32, as bf16 that is rounded stochastically, or as a split master.
 * That is an f32 in two halves: the caller's bf16, rounded to nearest, and a signed remainder. */
#ifndef GRADSTEP_LOOPS_WEIGHTS_H
#define GRADSTEP_LOOPS_WEIGHTS_H

#include "loops/moments.h"

/* The caller may have replaced a weight. A zero or a NaN ignores its remainder, which could turn
 * either into the other. */
INLINE void add_remainders(strip *w, const int16_t *remainders, size_t count) {
    uint16_t padded[STRIP];
    remainders = whole_strip(remainders, count, padded);
    FOR_EACH_VECTOR(i) {
        vec remainder = vec_zero_unless(vec_is_nonzero(w->at[i]),
                                        vec_from_bits(ivec_load_int16(remainders + i * LANES)));
        w->at[i] = vec_from_bits(ivec_add(vec_bits(w->at[i]), vec_bits(remainder)));
    }
}

INLINE void load_weights(const coefficients *c, const piece *p, size_t at, size_t count, strip *w) {
    if (c->weights == GRADSTEP_FORMAT_F32) {
        strip_load(w, p->weights, GRADSTEP_FORMAT_F32, at, count);
        return;
    }
    strip_load(w, p->weights, GRADSTEP_FORMAT_BF16, at, count);
    if (c->splits_master) add_remainders(w, p->remainder + at, count);
}

/* The lower half of the bits, read as signed, is what rounding half up leaves over. */
INLINE void store_split(const piece *p, size_t at, size_t count, const strip *w) {
    strip rounded;
    ivec bits[STRIP_VECTORS];
    FOR_EACH_VECTOR(i) {
        bits[i] = vec_bits(w->at[i]);
        rounded.at[i] = vec_from_bits(ivec_add(bits[i], ivec_splat(0x8000)));
    }
    strip_store(p->weights, GRADSTEP_FORMAT_BF16, at, count, &rounded);
    int16_t padded[STRIP];
    ivec_store_int16(count < STRIP ? padded : p->remainder + at, bits);
    if (count < STRIP) memcpy(p->remainder + at, padded, count * sizeof *padded);
}

INLINE void store_weights(const coefficients *c, const piece *p, strip_position where, strip *w,
                          rounding how) {
    size_t at = first_of(where);
    if (c->weights == GRADSTEP_FORMAT_F32) {
        strip_store(p->weights, GRADSTEP_FORMAT_F32, at, where.count, w);
        return;
    }
    if (c->splits_master) {
        store_split(p, at, where.count, w);
        return;
    }
    FOR_EACH_VECTOR(i)
        w->at[i] = vec_from_bits(add_noise(vec_bits(w->at[i]), how, where.in_tile + i * LANES));
    strip_store(p->weights, GRADSTEP_FORMAT_BF16, at, where.count, w);
}

#endif
