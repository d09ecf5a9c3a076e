/* One float at a time. The build keeps the compiler from vectorizing it. */
#ifndef GRADSTEP_SIMD_SCALAR_H
#define GRADSTEP_SIMD_SCALAR_H

#include "vector.h"

#include <math.h>

#ifdef SCALAR_WITH_FMA
#define ISA_NAME(name) name##_scalar_fma
#else
#define ISA_NAME(name) name##_scalar
#endif
enum { LANES = 1 };

typedef float vec;
typedef uint32_t ivec;
typedef bool mask;

/* `count` is 0 to LANES. Lanes past it load as zero, and their memory is never touched. */
INLINE vec vec_load(const float *from, size_t count) { return count ? *from : 0; }
INLINE void vec_store(float *to, vec a, size_t count) {
    if (count) *to = a;
}

/* Gives a itself. Where it pays, this keeps the compiler from loading a again for each use. */
INLINE vec vec_in_register(vec a) { return a; }

INLINE vec vec_splat(float a) { return a; }
INLINE vec vec_add(vec a, vec b) { return a + b; }
INLINE vec vec_sub(vec a, vec b) { return a - b; }
INLINE vec vec_mul(vec a, vec b) { return a * b; }
INLINE vec vec_div(vec a, vec b) { return a / b; }
INLINE vec vec_fma(vec a, vec b, vec c) { return fmaf(a, b, c); }
INLINE vec vec_fms(vec a, vec b, vec c) { return fmaf(a, b, -c); }
INLINE vec vec_fnma(vec a, vec b, vec c) { return fmaf(-a, b, c); }

/* Gives b when a is NaN. */
INLINE vec vec_min(vec a, vec b) { return a < b ? a : b; }

/* `size`, from +0 up, times the sign of a, which is neither NaN nor subnormal. The sign of a zero
 * is that zero. */
INLINE vec vec_times_sign(vec size, vec a) { return a != 0 ? copysignf(size, a) : a; }

/* Correctly rounded. */
INLINE vec vec_sqrt(vec a) { return sqrtf(a); }

/* 1 / sqrt(a) for a normal a above 0, to about ESTIMATE_BITS bits. Unlike all else here, it differs
 * between instruction sets. */
enum { ESTIMATE_BITS = 14 };
INLINE vec vec_inverse_root_estimate(vec a) { return 1 / sqrtf(a); }

/* Adds the upper half of the lanes to the lower, until one is left. */
INLINE float vec_sum(vec a) { return a; }

/* All three are false for NaN. The last compares |a| with a positive limit. */
INLINE mask vec_is_nonzero(vec a) { return a < 0 || a > 0; }
INLINE mask vec_less(vec a, vec b) { return a < b; }
INLINE mask vec_within(vec a, float limit) { return fabsf(a) < limit; }
INLINE vec vec_select(mask where, vec a, vec otherwise) { return where ? a : otherwise; }
INLINE vec vec_zero_unless(mask where, vec a) { return __builtin_expect(where, 1) ? a : 0; }
INLINE mask mask_full(void) { return true; }
INLINE mask mask_and(mask a, mask b) { return a && b; }
INLINE bool mask_is_full(mask a) { return a; }

INLINE ivec vec_bits(vec a) {
    ivec bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}
INLINE vec vec_from_bits(ivec bits) {
    vec a;
    memcpy(&a, &bits, sizeof a);
    return a;
}

INLINE ivec ivec_load(const uint32_t *from) { return *from; }
INLINE ivec ivec_splat(uint32_t a) { return a; }
INLINE ivec ivec_add(ivec a, ivec b) { return a + b; }
INLINE ivec ivec_and(ivec a, ivec b) { return a & b; }
INLINE ivec ivec_or(ivec a, ivec b) { return a | b; }
INLINE ivec ivec_min(ivec a, ivec b) { return a < b ? a : b; }
INLINE ivec ivec_max(ivec a, ivec b) { return a > b ? a : b; }
INLINE ivec ivec_min_signed(ivec a, ivec b) { return (int32_t)a < (int32_t)b ? a : b; }
INLINE mask ivec_equal(ivec a, ivec b) { return a == b; }
INLINE mask ivec_less_signed(ivec a, ivec b) { return (int32_t)a < (int32_t)b; }
INLINE ivec ivec_shift_left(ivec a, int bits) { return a << bits; }
INLINE ivec ivec_shift_right(ivec a, int bits) { return a >> bits; }

/* The upper half of a, above that of b. */
INLINE ivec ivec_upper_halves(ivec a, ivec b) { return (a & 0xffff0000) | b >> 16; }

/* The largest of the lanes' upper halves, beside the largest of their lower halves. */
INLINE uint32_t ivec_largest_halves(ivec a) { return a; }

/* The product modulo 2^16, for a b below that. */
INLINE ivec ivec_mul16(ivec a, ivec b) { return (a * b) & 0xffff; }

/* A bf16 is the upper half of a float. Storing truncates, two vectors at a time. */
INLINE vec vec_load_bf16(const uint16_t *from) { return vec_from_bits((ivec)*from << 16); }
INLINE void vec_store_bf16(uint16_t *to, const vec a[2]) {
    for (int i = 0; i < 2; i++) to[i] = (uint16_t)(vec_bits(a[i]) >> 16);
}

/* Loading extends the sign. Storing takes the lower half of each lane, two vectors at a time. */
INLINE ivec ivec_load_int16(const int16_t *from) { return (ivec)(int32_t)*from; }
INLINE void ivec_store_int16(int16_t *to, const ivec a[2]) {
    for (int i = 0; i < 2; i++) to[i] = (int16_t)a[i];
}

/* Extends the sign. */
INLINE ivec ivec_load_int8(const int8_t *from) { return (ivec)(int32_t)*from; }

/* Packing makes a byte of each lane, in an order that only ivec_store_int8 knows. This saturates
 * what is above the dropped bits, less `base`, whose own dropped bits and sign are zero. */
INLINE ivec ivec_pack_int8(const ivec a[4], uint32_t base) {
    int8_t to[4];
    for (int i = 0; i < 4; i++) {
        int32_t upper = ((int32_t)a[i] >> INT8_DROPPED_BITS) - (int32_t)(base >> INT8_DROPPED_BITS);
        int32_t raised = upper < INT8_MIN ? INT8_MIN : upper;
        to[i] = (int8_t)(raised > INT8_MAX ? INT8_MAX : raised);
    }
    ivec packed;
    memcpy(&packed, to, sizeof packed);
    return packed;
}
/* Only the sign of each byte counts. */
INLINE ivec ivec_pack_signs(const ivec a[4]) { return ivec_pack_int8(a, 0); }
INLINE void ivec_store_int8(int8_t *to, ivec packed) { memcpy(to, &packed, sizeof packed); }

/* IEEE half precision, subnormals included. Storing rounds to nearest, ties to even. */
enum { F16_DROPPED_BITS = 13, F16_REBIAS = (127 - 15) << 23, F16_INFINITY = 0x7c00 };

INLINE vec vec_load_f16(const uint16_t *from) {
    uint32_t magnitude = *from & 0x7fffU;
    uint32_t bits = (magnitude << F16_DROPPED_BITS) + F16_REBIAS;
    if (magnitude >= F16_INFINITY) bits += F16_REBIAS;
    if (magnitude < 0x400) bits = vec_bits((float)magnitude * 0x1p-24F);
    return vec_from_bits(bits | (*from & 0x8000U) << 16);
}

INLINE void vec_store_f16(uint16_t *to, vec a) {
    uint32_t bits = vec_bits(fabsf(a));
    uint32_t odd = (bits >> F16_DROPPED_BITS) & 1;
    uint32_t half = (bits - F16_REBIAS + 0xfff + odd) >> F16_DROPPED_BITS;
    /* Floats near one half are as far apart as subnormal halves, so the sum does the rounding. */
    if (fabsf(a) < 0x1p-14F) half = vec_bits(fabsf(a) + 0.5F) - vec_bits(0.5F);
    if (fabsf(a) >= 0x1p16F) half = F16_INFINITY;
    if (isnan(a)) half = F16_INFINITY | 0x200 | ((bits >> F16_DROPPED_BITS) & 0x3ff);
    *to = (uint16_t)(half | ((vec_bits(a) >> 16) & 0x8000));
}

#endif
