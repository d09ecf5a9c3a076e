/* A root from the FMA units must have the bits of the instruction. Built once for each instruction
 * set. With an argument, it tries every float. */
#include INSTRUCTION_SET_HEADER

#include "rules/root.h"
#include "simd/float_mode.h"

#include <gradstep.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { OCTAVE = 1 << 23, ONE = 127 * OCTAVE, INFINITE = 255 * OCTAVE };

static vec floats_from(uint32_t bits) {
    static const uint32_t ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_from_bits(ivec_add(ivec_splat(bits), ivec_load(ramp)));
}

static bool is_root(vec root, vec a) {
    vec instruction = vec_sqrt(a);
    uint32_t got[LANES], exact[LANES];
    memcpy(got, &root, sizeof got);
    memcpy(exact, &instruction, sizeof exact);
    return memcmp(got, exact, sizeof got) == 0;
}

/* An estimate of 0 stands for the CPU's own. */
static void check_roots(uint32_t first, uint32_t end, uint32_t stride, uint32_t estimate) {
    volatile uint32_t bits = first; /* keeps the arithmetic inside the mode */
    float_mode host = float_mode_enter();
    for (; bits < end; bits += stride) {
        vec a = floats_from(bits);
        vec root =
            estimate ? root_from_estimate(a, vec_from_bits(ivec_splat(estimate))) : root_by_fma(a);
        if (!is_root(root, a)) break;
    }
    float_mode_leave(host);
    if (bits < end) fail_msg("a wrong root from 0x%08x on, with estimate 0x%08x", bits, estimate);
}

static void roots_are_right_where_most_at_risk(void **unused) {
    (void)unused;
    /* Every significand, with both parities of exponent, at both ends of the range. */
    check_roots(0, 3 * OCTAVE, LANES, 0);
    check_roots(INFINITE - 2 * OCTAVE, INFINITE, LANES, 0);
    check_roots(0, INFINITE, 1009 * LANES, 0);
}

static void roots_are_right_for_all_floats(void **unused) {
    (void)unused;
    check_roots(0, INFINITE, LANES, 0);
}

static uint32_t bits_of(double value) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    return bits;
}

/* Of AVX2's estimate, the manuals promise only a relative error within 1.5 * 2^-12. */
static void roots_are_right_from_any_estimate_that_avx2_may_give(void **unused) {
    (void)unused;
    enum { CUT = 0xfff };
    const double error = 0x1.8p-12;
    for (uint32_t first = ONE; first < ONE + 2 * OCTAVE; first += LANES) {
        float ends[2];
        memcpy(ends, (uint32_t[]){first, first + LANES - 1}, sizeof ends);
        uint32_t lowest = bits_of((1 - error) / sqrt((double)ends[1])) & ~(uint32_t)CUT;
        uint32_t highest = bits_of((1 + error) / sqrt((double)ends[0]));
        for (uint32_t estimate = lowest; estimate <= highest; estimate += CUT + 1)
            check_roots(first, first + LANES, LANES, estimate);
    }
}

/* Kept apart, so that main runs no vector instruction before it has asked. */
static __attribute__((noinline)) int run_groups(bool tries_all) {
    const struct CMUnitTest quick[] = {cmocka_unit_test(roots_are_right_where_most_at_risk)};
    const struct CMUnitTest all[] = {cmocka_unit_test(roots_are_right_for_all_floats)};
    const struct CMUnitTest avx2[] = {
        cmocka_unit_test(roots_are_right_from_any_estimate_that_avx2_may_give)};
    bool is_avx2 = strcmp(gradstep_variant_name(VARIANT), "avx2") == 0;
    if (!tries_all) return cmocka_run_group_tests(quick, NULL, NULL);
    return cmocka_run_group_tests(all, NULL, NULL) +
           (is_avx2 ? cmocka_run_group_tests(avx2, NULL, NULL) : 0);
}

int main(int argc, char **argv) {
    (void)argv;
    enum { SKIPPED = 77 };
    return gradstep_variant_available(VARIANT) ? run_groups(argc > 1) : SKIPPED;
}
