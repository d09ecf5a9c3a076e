/* Stands in for the compiler's header under -Dsimde=PREFIX, so that the AVX-512 kernels run on
 * AVX2. SIMDe has most of their intrinsics. Here are those that it lacks or gets wrong. */
#ifndef GRADSTEP_TESTS_SIMDE_IMMINTRIN_H
#define GRADSTEP_TESTS_SIMDE_IMMINTRIN_H

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_INLINE /* or the kernels take minutes to compile */
#include <simde/x86/avx512.h>
#include <stdio.h>

#define EMULATED static __attribute__((noinline, unused))

/* The tests pass over a variant that is not available, so a program that ran this one says so at
 * its end. Every kernel broadcasts a constant. */
static _Atomic int emulation_ran;

#undef _mm512_set1_ps
#define _mm512_set1_ps emulated_broadcast
EMULATED __m512 emulated_broadcast(float a) {
    if (!emulation_ran) emulation_ran = 1;
    return simde_mm512_set1_ps(a);
}

static __attribute__((destructor)) void report_emulation(void) {
    if (emulation_ran) fputs("AVX-512 ran on SIMDe\n", stderr);
}

/* SIMDe's masked load and store touch the memory of all sixteen lanes. */
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps emulated_masked_load
EMULATED __m512 emulated_masked_load(__mmask16 where, const float *from) {
    __m512 a = {0};
    for (int i = 0; i < 16; i++)
        if (where >> i & 1) a[i] = from[i];
    return a;
}

#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps emulated_masked_store
EMULATED void emulated_masked_store(float *to, __mmask16 where, __m512 a) {
    for (int i = 0; i < 16; i++)
        if (where >> i & 1) to[i] = a[i];
}

/* Within the instruction's error of 2^-14 and, like it, short of a float's last bits. */
#undef _mm512_rsqrt14_ps
#define _mm512_rsqrt14_ps emulated_inverse_root
EMULATED __m512 emulated_inverse_root(__m512 a) {
    __m512 exact = _mm512_div_ps(_mm512_set1_ps(1), _mm512_sqrt_ps(a));
    return _mm512_and_ps(exact, _mm512_castsi512_ps(_mm512_set1_epi32(~0xff)));
}

#undef _mm512_zextsi256_si512
#define _mm512_zextsi256_si512(a) _mm512_inserti64x4(_mm512_setzero_si512(), a, 0)

#undef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32(a) _mm512_cvtepi16_epi32(_mm256_cvtepi8_epi16(a))

#undef _mm512_maskz_cvtps_ph
#define _mm512_maskz_cvtps_ph(where, a, rounding)                                                  \
    _mm256_maskz_mov_epi16(                                                                        \
        where, _mm256_set_m128i(_mm256_cvtps_ph(_mm512_extractf32x8_ps(a, 1), rounding),           \
                                _mm256_cvtps_ph(_mm512_castps512_ps256(a), rounding)))

#undef _mm512_cmplt_epi32_mask
#define _mm512_cmplt_epi32_mask(a, b) _mm512_cmpgt_epi32_mask(b, a)

#undef _kand_mask16
#define _kand_mask16(a, b) ((__mmask16)((a) & (b)))

#undef _kortestc_mask16_u8
#define _kortestc_mask16_u8(a, b) (((a) | (b)) == 0xffff)

#endif
