/* AVX-512 takes some square roots on the FMA units, and on Intel's cores all of them. This checks
 * that sequence, and runs both builds, whoever made this CPU. */
#include "recipe.h"
#include "simd/avx512.h"
#include "simd/float_mode.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern const kernel_set gradstep_kernels_avx512, gradstep_kernels_avx512_intel;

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

enum { COUNT = 1000 };
typedef struct {
    float w[COUNT], g[COUNT], m[COUNT], v[COUNT];
} arrays;

static void run(const kernel_set *kernels, const gradstep_config *config, arrays *a) {
    for (uint64_t step = 1; step <= 3; step++) {
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t random = scramble(step * COUNT + i);
            a->g[i] = ldexpf((float)(int16_t)random, (int)(i % 100) - 80);
        }
        recipe next;
        float_mode host = float_mode_enter();
        gradstep_recipe_prepare(&next, kernels, config, (step_number){step, step}, 1);
        bool good = next.run(
            &next.coefficients,
            &(piece){.weights = a->w, .grads = a->g, .m = a->m, .v = a->v, .count = COUNT});
        float_mode_leave(host);
        assert_true(good);
    }
}

static void both_builds_give_the_scalar_bits(void **unused) {
    (void)unused;
    const char *specs[] = {"adam:eps=1e-18",       "adagrad",          "rmsprop:eps_inside=1",
                           "rmsprop:grad_scale=2", "adamw:state=bf16", "adamw:state=int8"};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        gradstep_config config;
        assert_int_equal(gradstep_config_parse(&config, specs[i]), GRADSTEP_OK);
        arrays scalar = {0}, amd = {0}, intel = {0};
        run(gradstep_kernels(GRADSTEP_VARIANT_SCALAR), &config, &scalar);
        run(&gradstep_kernels_avx512, &config, &amd);
        run(&gradstep_kernels_avx512_intel, &config, &intel);
        assert_true(scalar.w[COUNT - 1] != 0);
        assert_memory_equal(&amd, &scalar, sizeof scalar);
        assert_memory_equal(&intel, &scalar, sizeof scalar);
    }
}

/* Kept apart, so that main runs no AVX-512 instruction before it has asked. */
static __attribute__((noinline)) int test_all(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fma_roots_are_correctly_rounded),
        cmocka_unit_test(both_builds_give_the_scalar_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void) {
    enum { SKIPPED = 77 };
    return gradstep_variant_available(GRADSTEP_VARIANT_AVX512) ? test_all() : SKIPPED;
}
