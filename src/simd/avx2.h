/* AVX2 with FMA and F16C: eight floats at a time. */
#ifndef GRADSTEP_SIMD_AVX2_H
#define GRADSTEP_SIMD_AVX2_H

#include "vector.h"

#include <immintrin.h>

#define ISA_NAME(name) name##_avx2
enum { LANES = 8 };

typedef __m256 vec;
typedef __m256i ivec;
typedef __m256 mask;

/* Tails go in pieces of four, two and one: masked stores are microcoded on AMD's cores. */
INLINE __m128 load_under_four(const float *from, size_t count) {
    __m128 odd = count & 1 ? _mm_load_ss(from + count - 1) : _mm_setzero_ps();
    return count & 2 ? _mm_movelh_ps(_mm_castsi128_ps(_mm_loadu_si64(from)), odd) : odd;
}
INLINE void store_under_four(float *to, __m128 a, size_t count) {
    if (count & 2) _mm_storeu_si64(to, _mm_castps_si128(a));
    if (count & 1) _mm_store_ss(to + count - 1, count & 2 ? _mm_movehl_ps(a, a) : a);
}
INLINE vec vec_load(const float *from, size_t count) {
    if (count == LANES) return _mm256_loadu_ps(from);
    __m128 rest = load_under_four(from + (count & 4), count & 3);
    return count & 4 ? _mm256_set_m128(rest, _mm_loadu_ps(from)) : _mm256_zextps128_ps256(rest);
}
INLINE void vec_store(float *to, vec a, size_t count) {
    if (count == LANES) {
        _mm256_storeu_ps(to, a);
        return;
    }
    __m128 low = _mm256_castps256_ps128(a);
    if (count & 4) _mm_storeu_ps(to, low);
    store_under_four(to + (count & 4), count & 4 ? _mm256_extractf128_ps(a, 1) : low, count & 3);
}

INLINE vec vec_in_register(vec a) {
    __asm__("" : "+x"(a));
    return a;
}

INLINE vec vec_splat(float a) { return _mm256_set1_ps(a); }
INLINE vec vec_add(vec a, vec b) { return _mm256_add_ps(a, b); }
INLINE vec vec_sub(vec a, vec b) { return _mm256_sub_ps(a, b); }
INLINE vec vec_mul(vec a, vec b) { return _mm256_mul_ps(a, b); }
INLINE vec vec_div(vec a, vec b) { return _mm256_div_ps(a, b); }
INLINE vec vec_fma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vec vec_fms(vec a, vec b, vec c) { return _mm256_fmsub_ps(a, b, c); }
INLINE vec vec_fnma(vec a, vec b, vec c) { return _mm256_fnmadd_ps(a, b, c); }
INLINE vec vec_min(vec a, vec b) { return _mm256_min_ps(a, b); }

INLINE vec vec_times_sign(vec size, vec a) {
    /* As integers, a magnitude of 1 or more picks the bits of `size`, and zero picks none. */
    ivec magnitude = _mm256_castps_si256(_mm256_andnot_ps(vec_splat(-0.0F), a));
    ivec picked = _mm256_sign_epi32(_mm256_castps_si256(size), magnitude);
    return _mm256_or_ps(_mm256_castsi256_ps(picked), _mm256_and_ps(vec_splat(-0.0F), a));
}

INLINE vec vec_sqrt(vec a) { return _mm256_sqrt_ps(a); }

/* Makers' estimates differ. Cut to 11 bits, there are so few that a test can try them all. */
enum { ESTIMATE_BITS = 10 };
INLINE vec vec_inverse_root_estimate(vec a) {
    return _mm256_and_ps(_mm256_rsqrt_ps(a), _mm256_castsi256_ps(_mm256_set1_epi32(~0xfff)));
}

INLINE float vec_sum(vec a) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

INLINE mask vec_is_nonzero(vec a) { return _mm256_cmp_ps(a, vec_splat(0), _CMP_NEQ_OQ); }
INLINE mask vec_less(vec a, vec b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
INLINE mask vec_within(vec a, float limit) {
    return vec_less(_mm256_andnot_ps(vec_splat(-0.0F), a), vec_splat(limit));
}
INLINE vec vec_select(mask where, vec a, vec otherwise) {
    return _mm256_blendv_ps(otherwise, a, where);
}
INLINE vec vec_zero_unless(mask where, vec a) { return _mm256_and_ps(where, a); }
INLINE mask mask_full(void) { return _mm256_castsi256_ps(_mm256_set1_epi32(-1)); }
INLINE mask mask_and(mask a, mask b) { return _mm256_and_ps(a, b); }
INLINE bool mask_is_full(mask a) { return _mm256_movemask_ps(a) == 0xff; }

INLINE ivec vec_bits(vec a) { return _mm256_castps_si256(a); }
INLINE vec vec_from_bits(ivec bits) { return _mm256_castsi256_ps(bits); }

INLINE ivec ivec_load(const uint32_t *from) { return _mm256_loadu_si256((const void *)from); }
INLINE ivec ivec_splat(uint32_t a) { return _mm256_set1_epi32((int)a); }
INLINE ivec ivec_add(ivec a, ivec b) { return _mm256_add_epi32(a, b); }
INLINE ivec ivec_mul16(ivec a, ivec b) { return _mm256_mullo_epi16(a, b); }
INLINE ivec ivec_and(ivec a, ivec b) { return _mm256_and_si256(a, b); }
INLINE ivec ivec_or(ivec a, ivec b) { return _mm256_or_si256(a, b); }
INLINE ivec ivec_min(ivec a, ivec b) { return _mm256_min_epu32(a, b); }
INLINE ivec ivec_max(ivec a, ivec b) { return _mm256_max_epu32(a, b); }
INLINE ivec ivec_min_signed(ivec a, ivec b) { return _mm256_min_epi32(a, b); }
INLINE mask ivec_equal(ivec a, ivec b) { return vec_from_bits(_mm256_cmpeq_epi32(a, b)); }
INLINE mask ivec_less_signed(ivec a, ivec b) { return vec_from_bits(_mm256_cmpgt_epi32(b, a)); }
INLINE ivec ivec_upper_halves(ivec a, ivec b) {
    return _mm256_blend_epi16(a, _mm256_srli_epi32(b, 16), 0x55);
}
INLINE uint32_t ivec_largest_halves(ivec a) {
    __m128i four = _mm_max_epu16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    __m128i two = _mm_max_epu16(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu16(two, _mm_srli_epi64(two, 32)));
}
INLINE ivec ivec_shift_left(ivec a, int bits) { return _mm256_slli_epi32(a, bits); }
INLINE ivec ivec_shift_right(ivec a, int bits) { return _mm256_srli_epi32(a, bits); }

INLINE vec vec_load_bf16(const uint16_t *from) {
    ivec twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
    ivec to_upper_halves = _mm256_setr_epi32(0x0100ffff, 0x0302ffff, 0x0504ffff, 0x0706ffff,
                                             0x0908ffff, 0x0b0affff, 0x0d0cffff, 0x0f0effff);
    return vec_from_bits(_mm256_shuffle_epi8(twice, to_upper_halves));
}
/* Packing works within 128 bits, and so interleaves the vectors; a permutation undoes that. */
INLINE ivec pack_upper_bits(ivec a, ivec b, int dropped_bits) {
    return _mm256_packs_epi32(_mm256_srai_epi32(a, dropped_bits),
                              _mm256_srai_epi32(b, dropped_bits));
}
INLINE void vec_store_bf16(uint16_t *to, const vec a[2]) {
    ivec packed = pack_upper_bits(vec_bits(a[0]), vec_bits(a[1]), 16);
    _mm256_storeu_si256((void *)to, _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
}

INLINE ivec ivec_load_int16(const int16_t *from) {
    return _mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)from));
}
INLINE void ivec_store_int16(int16_t *to, const ivec a[2]) {
    ivec packed =
        _mm256_packus_epi32(ivec_and(a[0], ivec_splat(0xffff)), ivec_and(a[1], ivec_splat(0xffff)));
    _mm256_storeu_si256((void *)to, _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
}

INLINE ivec ivec_load_int8(const int8_t *from) {
    return _mm256_cvtepi8_epi32(_mm_loadu_si64(from));
}
INLINE ivec ivec_pack_int8(const ivec a[4], uint32_t base) {
    ivec less = _mm256_set1_epi16((int16_t)(base >> INT8_DROPPED_BITS));
    return _mm256_packs_epi16(
        _mm256_sub_epi16(pack_upper_bits(a[0], a[1], INT8_DROPPED_BITS), less),
        _mm256_sub_epi16(pack_upper_bits(a[2], a[3], INT8_DROPPED_BITS), less));
}
INLINE ivec ivec_pack_signs(const ivec a[4]) {
    return _mm256_packs_epi16(_mm256_packs_epi32(a[0], a[1]), _mm256_packs_epi32(a[2], a[3]));
}
INLINE void ivec_store_int8(int8_t *to, ivec packed) {
    ivec order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(packed, order));
}

INLINE vec vec_load_f16(const uint16_t *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}
INLINE void vec_store_f16(uint16_t *to, vec a) {
    _mm_storeu_si128((void *)to, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

#endif
