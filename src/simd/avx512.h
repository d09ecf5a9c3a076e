/* AVX-512 (F, DQ, BW and VL): sixteen floats at a time, with masked tails. */
#ifndef GRADSTEP_SIMD_AVX512_H
#define GRADSTEP_SIMD_AVX512_H

#include "vector.h"

#include <immintrin.h>

#define ISA_NAME(name) name##_avx512
enum { LANES = 16 };

typedef __m512 vec;
typedef __m512i ivec;
typedef __mmask16 mask;

INLINE mask first_lanes(size_t count) { return (mask)((1U << count) - 1); }
INLINE vec vec_load(const float *from, size_t count) {
    return count == LANES ? _mm512_loadu_ps(from) : _mm512_maskz_loadu_ps(first_lanes(count), from);
}
INLINE void vec_store(float *to, vec a, size_t count) {
    if (count == LANES)
        _mm512_storeu_ps(to, a);
    else
        _mm512_mask_storeu_ps(to, first_lanes(count), a);
}

INLINE vec vec_in_register(vec a) {
#ifdef __AVX512F__ /* the tests' emulation has no such register */
    __asm__("" : "+v"(a));
#endif
    return a;
}

INLINE vec vec_splat(float a) { return _mm512_set1_ps(a); }
INLINE vec vec_add(vec a, vec b) { return _mm512_add_ps(a, b); }
INLINE vec vec_sub(vec a, vec b) { return _mm512_sub_ps(a, b); }
INLINE vec vec_mul(vec a, vec b) { return _mm512_mul_ps(a, b); }
INLINE vec vec_div(vec a, vec b) { return _mm512_div_ps(a, b); }
INLINE vec vec_fma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vec vec_fms(vec a, vec b, vec c) { return _mm512_fmsub_ps(a, b, c); }
INLINE vec vec_fnma(vec a, vec b, vec c) { return _mm512_fnmadd_ps(a, b, c); }
INLINE vec vec_min(vec a, vec b) { return _mm512_min_ps(a, b); }

INLINE vec vec_times_sign(vec size, vec a) {
    /* A digit for each class of number: A gives 1, 9 gives -1, and 1 gives the number itself. */
    const uint32_t answers = 0xA9A9A111;
    return vec_mul(size, _mm512_fixupimm_ps(a, a, _mm512_set1_epi32((int)answers), 0));
}

INLINE float vec_sum(vec a) {
    __m256 eight = _mm256_add_ps(_mm512_castps512_ps256(a), _mm512_extractf32x8_ps(a, 1));
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

INLINE mask vec_is_nonzero(vec a) { return _mm512_cmp_ps_mask(a, vec_splat(0), _CMP_NEQ_OQ); }
INLINE mask vec_less(vec a, vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE mask vec_within(vec a, float limit) { return vec_less(_mm512_abs_ps(a), vec_splat(limit)); }
INLINE vec vec_select(mask where, vec a, vec otherwise) {
    return _mm512_mask_blend_ps(where, otherwise, a);
}
INLINE vec vec_zero_unless(mask where, vec a) { return _mm512_maskz_mov_ps(where, a); }
INLINE mask mask_full(void) { return first_lanes(LANES); }
INLINE mask mask_and(mask a, mask b) { return _kand_mask16(a, b); }
INLINE bool mask_is_full(mask a) { return _kortestc_mask16_u8(a, a); }

INLINE ivec vec_bits(vec a) { return _mm512_castps_si512(a); }
INLINE vec vec_from_bits(ivec bits) { return _mm512_castsi512_ps(bits); }

INLINE ivec ivec_load(const uint32_t *from) { return _mm512_loadu_si512(from); }
INLINE ivec ivec_splat(uint32_t a) { return _mm512_set1_epi32((int)a); }
INLINE ivec ivec_add(ivec a, ivec b) { return _mm512_add_epi32(a, b); }
INLINE ivec ivec_mul16(ivec a, ivec b) { return _mm512_mullo_epi16(a, b); }
INLINE ivec ivec_and(ivec a, ivec b) { return _mm512_and_si512(a, b); }
INLINE ivec ivec_or(ivec a, ivec b) { return _mm512_or_si512(a, b); }
INLINE ivec ivec_min(ivec a, ivec b) { return _mm512_min_epu32(a, b); }
INLINE ivec ivec_max(ivec a, ivec b) { return _mm512_max_epu32(a, b); }
INLINE ivec ivec_min_signed(ivec a, ivec b) { return _mm512_min_epi32(a, b); }
INLINE mask ivec_equal(ivec a, ivec b) { return _mm512_cmpeq_epi32_mask(a, b); }
INLINE mask ivec_less_signed(ivec a, ivec b) { return _mm512_cmplt_epi32_mask(a, b); }
INLINE ivec ivec_upper_halves(ivec a, ivec b) {
    ivec upper_to_lower = _mm512_set4_epi32(0x0f0e, 0x0b0a, 0x0706, 0x0302);
    return _mm512_mask_shuffle_epi8(a, 0x3333333333333333, b, upper_to_lower);
}
INLINE uint32_t ivec_largest_halves(ivec a) {
    __m256i eight = _mm256_max_epu16(_mm512_castsi512_si256(a), _mm512_extracti64x4_epi64(a, 1));
    __m128i four = _mm_max_epu16(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_max_epu16(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu16(two, _mm_srli_epi64(two, 32)));
}
INLINE ivec ivec_shift_left(ivec a, int bits) { return _mm512_slli_epi32(a, (unsigned)bits); }
INLINE ivec ivec_shift_right(ivec a, int bits) { return _mm512_srli_epi32(a, (unsigned)bits); }

INLINE vec vec_sqrt(vec a) { return _mm512_sqrt_ps(a); }

enum { ESTIMATE_BITS = 14 };
INLINE vec vec_inverse_root_estimate(vec a) { return _mm512_rsqrt14_ps(a); }

INLINE vec vec_load_bf16(const uint16_t *from) {
    ivec halves = _mm512_zextsi256_si512(_mm256_loadu_si256((const void *)from));
    /* Half number 16 is a zero. */
    static const uint16_t order[] = {16, 0, 16, 1, 16, 2,  16, 3,  16, 4,  16, 5,  16, 6,  16, 7,
                                     16, 8, 16, 9, 16, 10, 16, 11, 16, 12, 16, 13, 16, 14, 16, 15};
    return vec_from_bits(_mm512_permutexvar_epi16(_mm512_loadu_si512(order), halves));
}
INLINE void vec_store_bf16(uint16_t *to, const vec a[2]) {
    static const uint16_t order[] = {1,  3,  5,  7,  9,  11, 13, 15, 17, 19, 21,
                                     23, 25, 27, 29, 31, 33, 35, 37, 39, 41, 43,
                                     45, 47, 49, 51, 53, 55, 57, 59, 61, 63};
    _mm512_storeu_si512(
        to, _mm512_permutex2var_epi16(vec_bits(a[0]), _mm512_loadu_si512(order), vec_bits(a[1])));
}

INLINE ivec ivec_load_int16(const int16_t *from) {
    return _mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)from));
}
INLINE void ivec_store_int16(int16_t *to, const ivec a[2]) {
    static const uint16_t order[] = {0,  2,  4,  6,  8,  10, 12, 14, 16, 18, 20,
                                     22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42,
                                     44, 46, 48, 50, 52, 54, 56, 58, 60, 62};
    _mm512_storeu_si512(to, _mm512_permutex2var_epi16(a[0], _mm512_loadu_si512(order), a[1]));
}

INLINE ivec ivec_load_int8(const int8_t *from) {
    return _mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from));
}
/* Packing works within 128 bits, and so interleaves the vectors. */
INLINE ivec ivec_pack_signs(const ivec a[4]) {
    return _mm512_packs_epi16(_mm512_packs_epi32(a[0], a[1]), _mm512_packs_epi32(a[2], a[3]));
}
INLINE ivec interleave_codes(ivec a, ivec b) {
    static const uint16_t order[] = {1,  3,  5,  7,  33, 35, 37, 39, 9,  11, 13,
                                     15, 41, 43, 45, 47, 17, 19, 21, 23, 49, 51,
                                     53, 55, 25, 27, 29, 31, 57, 59, 61, 63};
    return _mm512_srai_epi16(_mm512_permutex2var_epi16(a, _mm512_loadu_si512(order), b),
                             INT8_DROPPED_BITS - 16);
}
INLINE ivec ivec_pack_int8(const ivec a[4], uint32_t base) {
    ivec less = _mm512_set1_epi16((int16_t)(base >> INT8_DROPPED_BITS));
    return _mm512_packs_epi16(_mm512_sub_epi16(interleave_codes(a[0], a[1]), less),
                              _mm512_sub_epi16(interleave_codes(a[2], a[3]), less));
}
INLINE void ivec_store_int8(int8_t *to, ivec packed) {
    ivec order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, packed));
}

INLINE vec vec_load_f16(const uint16_t *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}
INLINE void vec_store_f16(uint16_t *to, vec a) {
    _mm256_storeu_si256((void *)to,
                        _mm512_maskz_cvtps_ph(mask_full(), a, _MM_FROUND_TO_NEAREST_INT));
}

#endif
