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
    uint32_t key;
    bool nearest;         /* half a unit in place of the noise */
    const uint32_t *ring; /* for int8 */
} rounding;

typedef struct {
    rounding m, v, weights;
} tile_roundings;

/* The bits of the vector that starts at element `in_tile`, ready to lose their lower half. */
INLINE ivec add_noise(ivec bits, rounding how, size_t in_tile) {
    if (how.nearest) return ivec_add(bits, ivec_splat(0x8000));
    return ivec_add(bits, ivec_mul16(ivec_splat(how.key), ivec_load(noise_multipliers + in_tile)));
}

/* int8 drops 20 bits, and a product would have to be shifted into place. So the upper eight come
 * from this ring of all 256 values, which a tile enters at a random place. In this order, any two
 * elements' noise has a correlation under 0.013. */
#define RING_START                                                                                 \
    0xc1000, 0xc8000, 0x1e000, 0xf4000, 0x95000, 0x9c000, 0x3e000, 0x7a000, 0xf5000, 0x97000,      \
        0xa7000, 0x5f000, 0x4d000, 0x17000, 0x20000, 0x8c000, 0xe1000, 0xb2000, 0xdd000, 0x81000,  \
        0x10000, 0x3c000, 0x49000, 0x37000, 0xd8000, 0xae000, 0x5d000, 0xa3000, 0xbd000, 0xb4000,  \
        0x12000, 0xed000, 0x60000, 0xa9000, 0x38000, 0xdb000, 0xe4000, 0x58000, 0x8b000, 0xfb000,  \
        0xe7000, 0x9e000, 0xe8000, 0x70000, 0x2d000, 0xc0000, 0xd2000, 0xee000, 0x76000, 0xe5000,  \
        0x0f000, 0xf8000, 0x47000, 0xb1000, 0x0b000, 0x27000, 0x48000, 0x66000, 0xfe000, 0xb8000,  \
        0x0d000, 0x1f000, 0x86000, 0x05000
enum { RING_LENGTH = 256 + TILE };
static const uint32_t noise_ring[RING_LENGTH] = {
    RING_START, 0xbf000, 0x63000, 0x23000,   0x62000, 0xba000, 0xa1000, 0x4a000, 0x4e000, 0xf0000,
    0x39000,    0x8f000, 0x92000, 0xc3000,   0xad000, 0xf6000, 0x9a000, 0xda000, 0x84000, 0x65000,
    0x93000,    0x98000, 0x28000, 0x15000,   0x9f000, 0x31000, 0xcb000, 0x52000, 0x4f000, 0x69000,
    0xca000,    0x94000, 0xa0000, 0xf1000,   0xe9000, 0xd5000, 0xf2000, 0x43000, 0xb3000, 0xa5000,
    0x89000,    0x7c000, 0x00000, 0xd0000,   0x3d000, 0xde000, 0xb0000, 0x02000, 0xf3000, 0x7f000,
    0xff000,    0xb7000, 0x54000, 0xfd000,   0x6d000, 0x26000, 0xce000, 0x14000, 0x4b000, 0xc2000,
    0xef000,    0x34000, 0xcd000, 0xe0000,   0x96000, 0x1b000, 0x72000, 0x87000, 0x56000, 0x41000,
    0x2e000,    0xc6000, 0xcf000, 0x21000,   0x55000, 0x2a000, 0xe3000, 0xb5000, 0xd9000, 0x91000,
    0x50000,    0x32000, 0x18000, 0x73000,   0x29000, 0xf7000, 0xd6000, 0xd3000, 0x82000, 0x57000,
    0x6c000,    0xc4000, 0x42000, 0x40000,   0x74000, 0x83000, 0x16000, 0xeb000, 0x59000, 0xd7000,
    0x36000,    0x2b000, 0x80000, 0x46000,   0x5c000, 0x5e000, 0x3f000, 0x53000, 0xd4000, 0x9b000,
    0x6e000,    0x1c000, 0x7d000, 0x8a000,   0x7b000, 0xac000, 0x77000, 0x8d000, 0x03000, 0xfc000,
    0xbb000,    0xd1000, 0x90000, 0x6a000,   0x35000, 0xec000, 0x88000, 0x45000, 0xa8000, 0x6b000,
    0xaa000,    0xc5000, 0x9d000, 0x1a000,   0x7e000, 0xbc000, 0x8e000, 0x51000, 0x85000, 0x5b000,
    0x11000,    0x67000, 0x79000, 0x68000,   0x22000, 0x5a000, 0x3b000, 0xb6000, 0x2c000, 0x06000,
    0xdc000,    0xe2000, 0x08000, 0xa4000,   0x04000, 0xea000, 0xfa000, 0x99000, 0x07000, 0x78000,
    0x0e000,    0x3a000, 0x33000, 0x0c000,   0x61000, 0xb9000, 0x0a000, 0x25000, 0x44000, 0xdf000,
    0xa6000,    0x6f000, 0xe6000, 0x75000,   0x4c000, 0xc7000, 0x71000, 0xc9000, 0x09000, 0x19000,
    0xcc000,    0x2f000, 0xa2000, 0xbe000,   0x64000, 0xab000, 0xaf000, 0x1d000, 0x30000, 0xf9000,
    0x01000,    0x13000, 0x24000, RING_START};

/* The same for int8's 20 bits. */
INLINE ivec add_wide_noise(ivec bits, rounding how, size_t in_tile) {
    if (how.nearest) return ivec_add(bits, ivec_splat(0x80000));
    const uint32_t *noise = how.ring + (uint8_t)how.key;
    __asm__("" : "+r"(noise)); /* or gcc gives each vector's address a register of its own */
    return ivec_add(bits, ivec_load(noise + in_tile));
}

/* Adds the step's lower twelve bits to the ring once, which saves each vector an addition. */
static __attribute__((noinline)) void ISA_NAME(fill_ring)(uint32_t ring[RING_LENGTH],
                                                          uint32_t fine_noise) {
    for (size_t i = 0; i < RING_LENGTH; i++) ring[i] = noise_ring[i] + fine_noise;
}

typedef struct {
    uint64_t key;
    const uint32_t *ring;
} tensor_noise;

/* For int8, the result points to `ring`. */
INLINE tensor_noise noise_for(gradstep_format state, const coefficients *c, const piece *p,
                              uint32_t ring[RING_LENGTH]) {
    bool has_ring = state == GRADSTEP_FORMAT_INT8;
    if (has_ring) ISA_NAME(fill_ring)(ring, c->fine_noise);
    return (tensor_noise){scramble(c->noise_key + p->id), has_ring ? ring : NULL};
}

/* `offset` is the tile's place in its whole tensor. */
INLINE tile_roundings roundings_at(tensor_noise noise, uint64_t offset) {
    uint64_t place = noise.key + offset * GOLDEN_RATIO_BITS;
    /* The key is random already, so one product's upper bits would do. Only int8 gains by that. */
    uint64_t keys = noise.ring ? (place ^ place >> 32) * GOLDEN_RATIO_BITS >> 16 : scramble(place);
    return (tile_roundings){.m = {.key = (uint32_t)keys, .ring = noise.ring},
                            .v = {.key = (uint32_t)(keys >> 16), .ring = noise.ring},
                            .weights.key = (uint32_t)(keys >> 32)};
}

#endif
