/* AVX-512 takes some square roots on the FMA units, and must get the instruction's bits. */
#include "simd/avx512.h"
#include "simd/float_mode.h"

#include <gradstep.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void check_roots(uint32_t first_bits, uint32_t end_bits, uint32_t stride) {
    const ivec ramp = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    volatile uint32_t bits = first_bits; /* keeps the arithmetic inside the mode */
    float_mode host = float_mode_enter();
    for (; bits < end_bits; bits += stride) {
        vec a = vec_from_bits(ivec_add(ivec_splat(bits), ramp));
        if (_mm512_cmpneq_epi32_mask(vec_bits(sqrt_by_fma(a)), vec_bits(_mm512_sqrt_ps(a)))) break;
    }
    float_mode_leave(host);
    if (bits < end_bits) fail_msg("a root is wrong among the 16 floats from 0x%08x", bits);
}

static void fma_roots_are_correctly_rounded(void **unused) {
    (void)unused;
    enum { OCTAVE = 1 << 23, SCALED_BELOW = 127 - 96 };
    /* Every significand, with both parities of exponent, where the sequence is most at risk. */
    check_roots(0, 3 * OCTAVE, LANES);
    check_roots((SCALED_BELOW - 2) * OCTAVE, (SCALED_BELOW + 2) * OCTAVE, LANES);
    check_roots(253 * OCTAVE, 255 * OCTAVE, LANES);
    check_roots(0, 255 * OCTAVE, 101 * LANES);
}

/* Kept apart, so that main runs no AVX-512 instruction before it has asked. */
static __attribute__((noinline)) int test_all(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fma_roots_are_correctly_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void) {
    enum { SKIPPED = 77 };
    return gradstep_variant_available(GRADSTEP_VARIANT_AVX512) ? test_all() : SKIPPED;
}
