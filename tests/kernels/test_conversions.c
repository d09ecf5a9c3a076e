/* The 16-bit conversions of every variant, on every value, against bench/common/reference.c. */
#include "../emulator.h"
#include "reference.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { ALL = 1 << 16 };

static const gradstep_format formats[] = {GRADSTEP_FORMAT_BF16, GRADSTEP_FORMAT_F16};
static float floats[ALL];
static uint16_t halves[ALL];

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float widen(gradstep_format format, uint32_t half) {
    uint16_t narrow = (uint16_t)half;
    return reference_read(format, &narrow, 0);
}

static gradstep_status step_once(const gradstep_config *config, gradstep_tensor tensor) {
    gradstep_state state;
    tensor.count = ALL;
    assert_int_equal(gradstep_state_init(&state, config, ALL), GRADSTEP_OK);
    state.steps = state.optimizer_steps = 1;
    return gradstep_update(config, &tensor, &state, 0, ALL);
}

/* After its first step, this keeps a weight's bits where the sample is bad, and else takes the
 * sample. */
static gradstep_config ema_on(gradstep_variant variant) {
    gradstep_config config;
    assert_int_equal(gradstep_config_parse(&config, "ema:beta=0"), GRADSTEP_OK);
    config.variant = variant;
    return config;
}

static bool lost_in_emulation(const gradstep_config *config, gradstep_format format, float value) {
    return format == GRADSTEP_FORMAT_F16 && fabsf(value) < 0x1p-14F &&
           emulator_flushes_f16(config->variant);
}

static void for_each_variant_and_format(void (*check)(gradstep_config, gradstep_format)) {
    for (gradstep_variant v = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(v); v++)
        for (size_t f = 0; f < 2 && gradstep_variant_available(v); f++)
            check(ema_on(v), formats[f]);
}

static void check_loads(gradstep_config config, gradstep_format format) {
    const float untouched = 7;
    config.grads = format;
    for (uint32_t i = 0; i < ALL; i++) halves[i] = (uint16_t)i, floats[i] = untouched;
    assert_int_equal(step_once(&config, (gradstep_tensor){.weights = floats, .grads = halves}),
                     GRADSTEP_NONFINITE);
    for (uint32_t i = 0; i < ALL; i++) {
        float expected = widen(format, i);
        if (lost_in_emulation(&config, format, expected)) continue;
        if (fpclassify(expected) == FP_SUBNORMAL) expected = 0;
        if (reference_is_bad(&config, expected)) expected = untouched;
        if (floats[i] != expected)
            fail_msg("%s loads 0x%04x as %a, not %a", gradstep_variant_name(config.variant), i,
                     (double)floats[i], (double)expected);
    }
}

static void every_16_bit_gradient_loads_exactly(void **unused) {
    (void)unused;
    for_each_variant_and_format(check_loads);
}

static void make_all_bad(float *samples) {
    for (size_t i = 0; i < ALL; i++) samples[i] = NAN;
}

static void check_copy_of_floats(gradstep_config config, gradstep_format format) {
    static float bad[ALL];
    make_all_bad(bad);
    config.copy = format;
    assert_int_equal(
        step_once(&config, (gradstep_tensor){.weights = floats, .grads = bad, .copy = halves}),
        GRADSTEP_NONFINITE);
    for (size_t i = 0; i < ALL; i++) {
        if (lost_in_emulation(&config, format, floats[i])) continue;
        uint16_t expected;
        reference_write(format, &expected, 0, floats[i]);
        /* The largest finite number comes just before infinity. */
        if (isfinite(floats[i]) && isinf(widen(format, expected))) expected--;
        if (isnan(floats[i]) ? !isnan(widen(format, halves[i])) : halves[i] != expected)
            fail_msg("%s copies %a as 0x%04x, not 0x%04x", gradstep_variant_name(config.variant),
                     (double)floats[i], halves[i], expected);
    }
}

static void check_rounding(gradstep_config config, gradstep_format format) {
    for (uint32_t i = 0; i < ALL; i++) floats[i] = widen(format, i);
    check_copy_of_floats(config, format);

    /* Halfway to the next value, and one float to each side of that. */
    for (uint32_t side = 0; side < 3; side++) {
        for (uint32_t i = 0; i < ALL; i++) {
            double here = widen(format, i), next = widen(format, i + 1);
            if (isinf(next)) next = 2 * here - widen(format, i - 1);
            floats[i] = float_of(bits_of((float)((here + next) / 2)) + side - 1);
        }
        check_copy_of_floats(config, format);
    }

    /* Every exponent, and NaNs whose payload a carry or a truncation would lose. */
    const uint32_t lower_halves[] = {0x0001, 0xffff};
    for (size_t l = 0; l < 2; l++) {
        for (uint32_t i = 0; i < ALL; i++) floats[i] = float_of(i << 16 | lower_halves[l]);
        check_copy_of_floats(config, format);
    }
}

static void copies_round_to_nearest_even_and_keep_infinities_and_nans(void **unused) {
    (void)unused;
    for_each_variant_and_format(check_rounding);
}

static void check_weights_round_trip(gradstep_config config, gradstep_format format) {
    if (format != GRADSTEP_FORMAT_BF16) return;
    config.weights = format;
    make_all_bad(floats);
    for (uint32_t i = 0; i < ALL; i++) halves[i] = (uint16_t)i;
    assert_int_equal(
        step_once(&config, (gradstep_tensor){.weights = halves, .grads = floats, .id = 1}),
        GRADSTEP_NONFINITE);
    for (uint32_t i = 0; i < ALL; i++) assert_int_equal(halves[i], i);
}

static void stochastic_rounding_leaves_every_bf16_value_alone(void **unused) {
    (void)unused;
    for_each_variant_and_format(check_weights_round_trip);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_16_bit_gradient_loads_exactly),
        cmocka_unit_test(copies_round_to_nearest_even_and_keep_infinities_and_nans),
        cmocka_unit_test(stochastic_rounding_leaves_every_bf16_value_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
