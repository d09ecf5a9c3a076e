/* Stochastic rounding: add uniform noise to the 16 bits that will be dropped, then truncate. The
 * mean is then exact, so changes far below one unit in the last place still add up.
 *
 * Hashing every element would cost more than the rule. A tile gets one scalar hash, which holds a
 * key for each array, and an element's noise is that key times its own multiplier, modulo 2^16. */
#ifndef GRADSTEP_LOOPS_NOISE_H
#define GRADSTEP_LOOPS_NOISE_H

#include "loops/strip.h"

/* Odd, so that the noise is exactly uniform. No two have a simple ratio modulo 2^16, which keeps
 * the correlation between any two elements' noise under 0.003. */
static const uint32_t noise_multipliers[TILE] = {
    0x4567, 0x23c7, 0xdc51, 0x5cff, 0x944b, 0x58ed, 0x1f29, 0x58bb, 0x41f3, 0x1efb, 0xa9e3,
    0xe147, 0x007d, 0x0855, 0x27f9, 0x231b, 0x5d33, 0xba31, 0xbdab, 0x2455, 0x8611, 0x8ddd,
    0xd4a1, 0xc241, 0x2367, 0x585d, 0x42ed, 0x06fb, 0x1b19, 0xf005, 0x26bb, 0x7fd1, 0x2111,
    0x016f, 0x821b, 0x55b5, 0xe74f, 0x1299, 0x8277, 0xfa2b, 0x64d5, 0x5ded, 0xdfa1, 0x1691,
    0x172f, 0x83f3, 0x80c9, 0x1333, 0x76ef, 0x1183, 0xc6c1, 0xbf85, 0x72bb, 0x501f, 0x2fa9,
    0x7e41, 0x62b9, 0xf749, 0xc95f, 0x2edf, 0xbec9, 0x8e9b, 0x3eff, 0x8ccf};

typedef struct {
    uint32_t key; /* only the lower half counts */
    bool nearest; /* half a unit in place of the noise */
} rounding;

typedef struct {
    rounding m, v, weights;
} tile_roundings;

INLINE uint64_t tensor_noise_key(const coefficients *c, const piece *p) {
    return scramble(c->noise_key + p->id);
}

/* `offset` is the tile's place in its whole tensor. */
INLINE tile_roundings roundings_at(uint64_t tensor_key, uint64_t offset) {
    uint64_t keys = scramble(tensor_key + offset * GOLDEN_RATIO_BITS);
    return (tile_roundings){.m.key = (uint32_t)keys,
                            .v.key = (uint32_t)(keys >> 16),
                            .weights.key = (uint32_t)(keys >> 32)};
}

/* The bits of the vector that starts at element `in_tile`, ready to lose their lower half. */
INLINE ivec add_noise(ivec bits, rounding how, size_t in_tile) {
    if (how.nearest) return ivec_add(bits, ivec_splat(0x8000));
    return ivec_add(bits, ivec_mul16(ivec_splat(how.key), ivec_load(noise_multipliers + in_tile)));
}

#endif
