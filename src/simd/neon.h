/* NEON on AArch64: four floats at a time. */
#ifndef GRADSTEP_SIMD_NEON_H
#define GRADSTEP_SIMD_NEON_H

#include "vector.h"

#include <arm_neon.h>

#define ISA_NAME(name) name##_neon
enum { LANES = 4 };

typedef float32x4_t vec;
typedef uint32x4_t ivec;
typedef uint32x4_t mask;

INLINE vec vec_load(const float *from, size_t count) {
    if (count == LANES) return vld1q_f32(from);
    vec a = vdupq_n_f32(0);
    if (count > 0) a = vld1q_lane_f32(from, a, 0);
    if (count > 1) a = vld1q_lane_f32(from + 1, a, 1);
    if (count > 2) a = vld1q_lane_f32(from + 2, a, 2);
    return a;
}
INLINE void vec_store(float *to, vec a, size_t count) {
    if (count == LANES) {
        vst1q_f32(to, a);
        return;
    }
    if (count > 0) vst1q_lane_f32(to, a, 0);
    if (count > 1) vst1q_lane_f32(to + 1, a, 1);
    if (count > 2) vst1q_lane_f32(to + 2, a, 2);
}

INLINE vec vec_in_register(vec a) { return a; }

INLINE vec vec_splat(float a) { return vdupq_n_f32(a); }
INLINE vec vec_add(vec a, vec b) { return vaddq_f32(a, b); }
INLINE vec vec_sub(vec a, vec b) { return vsubq_f32(a, b); }
INLINE vec vec_mul(vec a, vec b) { return vmulq_f32(a, b); }
INLINE vec vec_div(vec a, vec b) { return vdivq_f32(a, b); }
INLINE vec vec_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
INLINE vec vec_fms(vec a, vec b, vec c) { return vfmaq_f32(vnegq_f32(c), a, b); }
INLINE vec vec_fnma(vec a, vec b, vec c) { return vfmsq_f32(c, a, b); }
INLINE vec vec_min(vec a, vec b) { return vminnmq_f32(a, b); }

INLINE vec vec_times_sign(vec size, vec a) {
    return vbslq_f32(vceqzq_f32(a), a, vbslq_f32(vdupq_n_u32(0x80000000), a, size));
}

INLINE vec vec_sqrt(vec a) { return vsqrtq_f32(a); }

/* The architecture fixes every bit of it. */
enum { ESTIMATE_BITS = 8 };
INLINE vec vec_inverse_root_estimate(vec a) { return vrsqrteq_f32(a); }

INLINE float vec_sum(vec a) { return vaddv_f32(vadd_f32(vget_low_f32(a), vget_high_f32(a))); }

INLINE mask vec_is_nonzero(vec a) { return vcagtq_f32(a, vec_splat(0)); }
INLINE mask vec_less(vec a, vec b) { return vcltq_f32(a, b); }
INLINE mask vec_within(vec a, float limit) { return vcaltq_f32(a, vec_splat(limit)); }
INLINE vec vec_select(mask where, vec a, vec otherwise) { return vbslq_f32(where, a, otherwise); }
INLINE vec vec_zero_unless(mask where, vec a) {
    return vreinterpretq_f32_u32(vandq_u32(where, vreinterpretq_u32_f32(a)));
}
INLINE mask mask_full(void) { return vdupq_n_u32(UINT32_MAX); }
INLINE mask mask_and(mask a, mask b) { return vandq_u32(a, b); }
INLINE bool mask_is_full(mask a) { return vminvq_u32(a) != 0; }

INLINE ivec vec_bits(vec a) { return vreinterpretq_u32_f32(a); }
INLINE vec vec_from_bits(ivec bits) { return vreinterpretq_f32_u32(bits); }

INLINE ivec ivec_load(const uint32_t *from) { return vld1q_u32(from); }
INLINE ivec ivec_splat(uint32_t a) { return vdupq_n_u32(a); }
INLINE ivec ivec_add(ivec a, ivec b) { return vaddq_u32(a, b); }
INLINE ivec ivec_mul16(ivec a, ivec b) {
    return vreinterpretq_u32_u16(vmulq_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b)));
}
INLINE ivec ivec_and(ivec a, ivec b) { return vandq_u32(a, b); }
INLINE ivec ivec_or(ivec a, ivec b) { return vorrq_u32(a, b); }
INLINE ivec ivec_min(ivec a, ivec b) { return vminq_u32(a, b); }
INLINE ivec ivec_max(ivec a, ivec b) { return vmaxq_u32(a, b); }
INLINE ivec ivec_min_signed(ivec a, ivec b) {
    return vreinterpretq_u32_s32(vminq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b)));
}
INLINE mask ivec_equal(ivec a, ivec b) { return vceqq_u32(a, b); }
INLINE mask ivec_less_signed(ivec a, ivec b) {
    return vcltq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b));
}
INLINE ivec ivec_upper_halves(ivec a, ivec b) { return vsriq_n_u32(a, b, 16); }
INLINE uint32_t ivec_largest_halves(ivec a) {
    uint16x4_t two =
        vmax_u16(vreinterpret_u16_u32(vget_low_u32(a)), vreinterpret_u16_u32(vget_high_u32(a)));
    return vget_lane_u32(vreinterpret_u32_u16(vmax_u16(two, vext_u16(two, two, 2))), 0);
}

/* Operators, because the intrinsics for these take only a literal count. */
INLINE ivec ivec_shift_left(ivec a, int bits) { return a << bits; }
INLINE ivec ivec_shift_right(ivec a, int bits) { return a >> bits; }

INLINE vec vec_load_bf16(const uint16_t *from) {
    return vec_from_bits(vshll_n_u16(vld1_u16(from), 16));
}
INLINE void vec_store_bf16(uint16_t *to, const vec a[2]) {
    vst1q_u16(to, vuzp2q_u16(vreinterpretq_u16_f32(a[0]), vreinterpretq_u16_f32(a[1])));
}

INLINE ivec ivec_load_int16(const int16_t *from) {
    return vreinterpretq_u32_s32(vmovl_s16(vld1_s16(from)));
}
INLINE void ivec_store_int16(int16_t *to, const ivec a[2]) {
    vst1q_s16(to, vuzp1q_s16(vreinterpretq_s16_u32(a[0]), vreinterpretq_s16_u32(a[1])));
}

INLINE ivec ivec_load_int8(const int8_t *from) {
    uint32_t four;
    memcpy(&four, from, sizeof four);
    int16x8_t widened = vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(four)));
    return vreinterpretq_u32_s32(vmovl_s16(vget_low_s16(widened)));
}
INLINE int16x8_t pack_upper_halves(ivec a, ivec b) {
    return vuzp2q_s16(vreinterpretq_s16_u32(a), vreinterpretq_s16_u32(b));
}
INLINE ivec ivec_pack_int8(const ivec a[4], uint32_t base) {
    int16x8_t less = vdupq_n_s16((int16_t)(base >> 16));
    int16x8_t low = vqsubq_s16(pack_upper_halves(a[0], a[1]), less);
    int16x8_t high = vqsubq_s16(pack_upper_halves(a[2], a[3]), less);
    return vreinterpretq_u32_s8(
        vqshrn_high_n_s16(vqshrn_n_s16(low, INT8_DROPPED_BITS - 16), high, INT8_DROPPED_BITS - 16));
}
INLINE ivec ivec_pack_signs(const ivec a[4]) {
    return vreinterpretq_u32_s8(vuzp2q_s8(vreinterpretq_s8_s16(pack_upper_halves(a[0], a[1])),
                                          vreinterpretq_s8_s16(pack_upper_halves(a[2], a[3]))));
}
INLINE void ivec_store_int8(int8_t *to, ivec packed) { vst1q_s8(to, vreinterpretq_s8_u32(packed)); }

INLINE vec vec_load_f16(const uint16_t *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
INLINE void vec_store_f16(uint16_t *to, vec a) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(a)));
}

#endif
