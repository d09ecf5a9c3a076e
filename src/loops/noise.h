/* Stochastic rounding: add uniform noise to the bits that will be dropped, then truncate. The mean
 * is then exact, so changes far below one unit in the last place still add up.
 *
 * Hashing every element would cost more than the rule. A tile gets one scalar hash for each array,
 * and an element's noise is the top of that key times its own odd multiplier: exactly uniform, and
 * uncorrelated with its neighbours'. */
#ifndef GRADSTEP_LOOPS_NOISE_H
#define GRADSTEP_LOOPS_NOISE_H

#include "loops/tile.h"

/* Odd, and otherwise random. */
static const uint32_t noise_multipliers[TILE] = {
    0x3b5f6c81, 0xe02e13f9, 0x0d77f09b, 0x25c7b74f, 0x1925038d, 0xa235d9ad, 0xdf0aecb7, 0x59d36037,
    0x8b1ea787, 0x9c0e5e45, 0xcec97ac5, 0x7f3ad48d, 0x4a71216f, 0x50ee7301, 0x0c3b1a79, 0xaeb45b81,
    0xdb44ae8f, 0x7444226f, 0x7976309b, 0x47f47fc9, 0x777df079, 0x145a3827, 0x775f4799, 0x595674cb,
    0x25839fd9, 0x3137eca7, 0x206fc6f3, 0x2d384967, 0x751a77ad, 0xbde7dc3f, 0xb95707e1, 0xfc57d361,
    0xc043f551, 0xfe6c9bcb, 0xf6e19731, 0x32149b7b, 0xf24b7be1, 0xf4303c9f, 0x98b9acf5, 0xcb0198a3,
    0xccac54e3, 0x637da4a5, 0x4477d6a9, 0x94f9f385, 0x9334df61, 0x77e8eb99, 0xab23564f, 0x9fdef0cd,
    0x6b63fbe1, 0xd61efeef, 0x96218451, 0xd46e2e13, 0x651141f7, 0x86f48ced, 0xd78526b5, 0x2f33faa3,
    0xfd4de8b9, 0x90ba2695, 0xd7d5b1c3, 0x9cd5cfb9, 0x9f5fe245, 0x578c4a07, 0x9ee4323b, 0xd8d6eba3};

typedef struct {
    uint32_t key;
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
    uint64_t first = scramble(tensor_key + offset * 0x9e3779b97f4a7c15U);
    uint64_t second = scramble(first);
    return (tile_roundings){.m.key = (uint32_t)first,
                            .v.key = (uint32_t)(first >> 32),
                            .weights.key = (uint32_t)second};
}

/* The bits of vector i of a tile, ready to lose the lowest `dropped_bits`. */
INLINE ivec add_noise(ivec bits, rounding how, size_t i, int dropped_bits) {
    ivec noise = how.nearest
                     ? ivec_splat(SIGN_BIT)
                     : ivec_mul(ivec_splat(how.key), ivec_load(noise_multipliers + i * LANES));
    return ivec_add(bits, ivec_shift_right(noise, 32 - dropped_bits));
}

#endif
