/* gradstep_convert, against the reference's rounding. */
#include "../emulator.h"
#include "model.h"

#define FOR_EACH_FORMAT(format)                                                                    \
    for (gradstep_format format = GRADSTEP_FORMAT_F32; (format) <= GRADSTEP_FORMAT_F16; (format)++)

static void expect_nearest(gradstep_format to_format, const void *from, gradstep_format from_format,
                           size_t count) {
    const float largest = to_format == GRADSTEP_FORMAT_F16 ? 65504 : 0x1.fep127F;
    void *to = allocate(count * reference_element_bytes(to_format));
    gradstep_status status = gradstep_convert(to, to_format, from, from_format, count);
    bool overflows = false;
    for (size_t i = 0; i < count; i++) {
        float value = reference_read(from_format, from, i), rounded[1];
        reference_write(to_format, rounded, 0, value);
        float expected = reference_read(to_format, rounded, 0),
              got = reference_read(to_format, to, i);
        if (isinf(expected) && isfinite(value)) {
            overflows = true;
            expected = copysignf(largest, value);
        }
        REQUIRE(isnan(value) ? isnan(got) : got == expected && !signbit(got) == !signbit(expected),
                "%a in format %d became %a in format %d", value, from_format, got, to_format);
    }
    assert_int_equal(status, overflows ? GRADSTEP_NONFINITE : GRADSTEP_OK);
    free(to);
}

/* Every 16-bit pattern, and every upper half of an f32. */
TEST(any_value_goes_to_the_nearest_in_any_format) {
    if (emulator_flushes_f16(GRADSTEP_VARIANT_AUTO)) skip();
    enum { COUNT = 1 << 16 };
    static uint16_t halves[COUNT];
    static uint32_t words[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        halves[i] = (uint16_t)i;
        words[i] = i << 16 | (i % 3 ? (uint16_t)random_mix(i) : 0x8000); /* a third are ties */
    }
    FOR_EACH_FORMAT(from) {
        FOR_EACH_FORMAT(to)
        expect_nearest(to, from == GRADSTEP_FORMAT_F32 ? (void *)words : (void *)halves, from,
                       COUNT);
    }
}

TEST(any_count_is_converted_within_its_arrays) {
    for (size_t count = 0; count <= 70; count++) {
        FOR_EACH_FORMAT(from) {
            void *values = allocate(count * reference_element_bytes(from));
            for (size_t i = 0; i < count; i++)
                reference_write(from, values, i, (float)i / 7 - 3.5F);
            FOR_EACH_FORMAT(to) expect_nearest(to, values, from, count);
            free(values);
        }
    }
}

TEST(bad_arrays_are_refused) {
    const gradstep_format f32 = GRADSTEP_FORMAT_F32, bf16 = GRADSTEP_FORMAT_BF16;
    float a[4] = {0}, b[4] = {0};
    ASSERT_INVALID(gradstep_convert(a, GRADSTEP_FORMAT_INT8, b, f32, 1), "format of to");
    ASSERT_INVALID(gradstep_convert(a, f32, b, GRADSTEP_FORMAT_NONE, 1), "format of from");
    ASSERT_INVALID(gradstep_convert(NULL, bf16, b, f32, 1), "to is NULL");
    ASSERT_INVALID(gradstep_convert(a, bf16, (char *)b + 2, f32, 1), "aligned");
    ASSERT_INVALID(gradstep_convert(a, f32, a + 1, bf16, 2), "overlap");
    ASSERT_INVALID(gradstep_convert(a, f32, b, bf16, SIZE_MAX), "overflows");
}

int run_convert(void) {
    const struct CMUnitTest convert[] = {
        cmocka_unit_test(any_value_goes_to_the_nearest_in_any_format),
        cmocka_unit_test(any_count_is_converted_within_its_arrays),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(convert, NULL, NULL);
}
