/* Seeded random numbers (SplitMix64) without libm, so that every machine draws the same ones. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t counter;
} random_stream;

#define RANDOM_STRIDE UINT64_C(0x9e3779b97f4a7c15)

/* Scrambles a number, one to one. */
static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* One seed gives an unrelated stream for each `purpose`. */
static inline random_stream random_start(uint64_t seed, uint64_t purpose) {
    return (random_stream){random_mix(random_mix(seed + RANDOM_STRIDE) + purpose)};
}

static inline uint64_t random_bits(random_stream *stream) {
    stream->counter += RANDOM_STRIDE;
    return random_mix(stream->counter);
}

/* From 0 to bound - 1. The bias is bound / 2^64. */
static inline uint64_t random_below(random_stream *stream, uint64_t bound) {
    return random_bits(stream) % bound;
}

/* Uniform, from `lowest` to `highest`. */
static inline double random_between(random_stream *stream, double lowest, double highest) {
    return lowest + (highest - lowest) * 0x1p-53 * (double)(random_bits(stream) >> 11);
}

/* Mean 0, variance 1, and nearly normal: a sum of four uniform numbers, so within 3.47 of 0. */
static inline double random_bell(random_stream *stream) {
    uint64_t bits = random_bits(stream), sum = 0;
    for (int shift = 0; shift < 64; shift += 16) sum += bits >> shift & UINT16_MAX;
    const double root_of_3 = 1.7320508075688772;
    return ((double)sum - 2.0 * UINT16_MAX) * 0x1p-16 * root_of_3;
}

#endif
