/* The norm's sums where subnormals are not flushed, as under valgrind: the kernel is called without
 * the float mode of a step. */
#include "kernel.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static double sum_of_squares(const kernel_set *kernels, float grad, float scale) {
    norm_accumulator norm = {0};
    kernels->add_squares(&norm, &grad, GRADSTEP_FORMAT_F32, scale, 1);
    assert_int_equal(norm.sums[NORM_BAD_BLOCKS], 0);
    double sum = 0;
    for (int i = 0; i < NORM_DIGITS; i++)
        sum += ldexp((double)norm.sums[i], 32 * i + NORM_LOWEST_EXPONENT);
    return sum;
}

static void a_subnormal_gradient_adds_nothing_and_a_normal_one_its_square(void **unused) {
    (void)unused;
    for (gradstep_variant v = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(v); v++) {
        const kernel_set *kernels = gradstep_kernels(v);
        for (int exponent = -149; kernels && exponent < 64; exponent++) {
            float grad = ldexpf(1, exponent);
            double square = grad < FLT_MIN ? 0 : (double)grad * grad;
            assert_true(sum_of_squares(kernels, grad, 1) == square);
            assert_true(sum_of_squares(kernels, grad * 0x1p40F, 0x1p-40F) == square);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_subnormal_gradient_adds_nothing_and_a_normal_one_its_square),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
