/* Gradients that are bad, huge, tiny or subnormal, and their norm. */
#include "judge.h"

#include <float.h>

static const float largest_good = 0x1.fffffep63F;

/* The positions reach the unrolled loop, the single vectors and the tail of every variant. */
TEST(a_bad_gradient_counts_as_zero_or_skips_the_step) {
    static const float bad[] = {NAN, INFINITY, -INFINITY, 0x1p65F, -FLT_MAX};
    static const size_t positions[] = {0, 37, 127, 128, 150, 162};
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, (size_t[]){3, 163, 3}, 3);
            for (size_t j = 0; j < COUNT_OF(positions); j++) {
                model_draw_grads(m, j);
                model_set_grad(m, 1, positions[j], bad[(i + j) % COUNT_OF(bad)]);
                assert_int_not_equal(judged_step(m), GRADSTEP_OK);
                model_draw_grads(m, j);
                assert_int_equal(judged_step(m), GRADSTEP_OK);
            }
            model_close(m);
        }
    }
}

TEST(a_bad_gradient_in_any_threads_share_is_reported) {
    static const char *const specs[] = {"adam:threads=3",
                                        "adam:threads=3,clip_norm=1,zero_grads=1"};
    const size_t count = 3 * (size_t)PARAMETERS_A_THREAD;
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        model *m = model_open_flat(specs[i], count);
        assert_int_equal(model_info(m).threads, threads_granted(3));
        for (size_t third = 0; third < 3; third++) {
            model_draw_grads(m, third);
            model_set_grad(m, 0, third * (count - 1) / 2, NAN);
            assert_int_not_equal(judged_step(m), GRADSTEP_OK);
        }
        model_close(m);
    }
}

TEST(a_gradient_is_bad_from_where_its_scaled_square_overflows) {
    const struct {
        const char *spec;
        float grad;
        gradstep_status status;
    } rows[] = {{"adam", largest_good, GRADSTEP_OK},
                {"adam", -0x1p64F, GRADSTEP_NONFINITE},
                {"adam:skip_nonfinite=1", -largest_good, GRADSTEP_OK},
                {"adam:skip_nonfinite=1", 0x1p64F, GRADSTEP_SKIPPED},
                {"adam:grad_scale=1e-25", FLT_MAX, GRADSTEP_OK},
                {"adam:grad_scale=1e-25,clip_norm=1", FLT_MAX, GRADSTEP_OK},
                {"adam:grad_scale=1e10", 1e10F, GRADSTEP_NONFINITE},
                {"adam:grad_scale=1e10,clip_norm=1", 1e10F, GRADSTEP_SKIPPED},
                {"adam:grad_scale=0", INFINITY, GRADSTEP_NONFINITE}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        gradstep_config config = config_from(rows[i].spec);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, &(size_t){70}, 1);
            model_fill_grads(m, rows[i].grad);
            assert_int_equal(judged_step(m), rows[i].status);
            model_close(m);
        }
    }
}

static void expect_finite_under(const gradstep_config *config) {
    enum { COUNT = 67 };
    model *m = model_open(config, &(size_t){COUNT}, 1);
    for (size_t step = 0; step < 40; step++) {
        for (size_t i = 0; i < COUNT; i++)
            model_set_grad(m, 0, i, step & i % 4 ? -largest_good : largest_good);
        ASSERT_OK(gradstep_step(m->optimizer));
    }
    gradstep_state state = model_export_f32(m, 0);
    const float *moments[] = {state.m, state.v};
    for (size_t which = 0; which < COUNT_OF(moments); which++)
        for (size_t i = 0; moments[which] && i < COUNT; i++)
            REQUIRE(isfinite(moments[which][i]), "%s: a moment overflowed", spec_of(config));
    for (size_t i = 0; i < COUNT; i++) assert_true(isfinite(model_weight(m, 0, i)));
    ASSERT_OK(gradstep_import(m->optimizer, 0, &state));
    state_free(&state);
    model_close(m);
}

TEST(the_largest_good_gradients_leave_the_state_finite) {
    static const char *const options[] = {"",
                                          "beta1=0,beta2=0",
                                          "beta2=0.3,weight_decay=0.5,eps_inside=1,eps=1e9",
                                          "beta2=0.3,state=bf16",
                                          "beta2=0.3,state=int8",
                                          "beta1=0,beta2=0,state=int8"};
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        for (size_t i = 0; i < COUNT_OF(options); i++) {
            gradstep_config config = config_from(gradstep_rule_name(rule));
            add_options(&config, options[i]);
            FOR_EACH_VARIANT(variant) {
                config.variant = variant;
                expect_finite_under(&config);
            }
        }
    }
}

TEST(the_norm_is_accurate_at_every_magnitude) {
    enum { COUNT = 2100 };
    gradstep_config config = config_from("sgd:lr=0,skip_nonfinite=1");
    for (int exponent = -125; exponent <= 63; exponent += 4) {
        double scalar = 0;
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, &(size_t){COUNT}, 1);
            random_stream random = random_start(0, 0);
            for (size_t i = 0; i < COUNT; i++)
                model_set_grad(m, 0, i, ldexpf((float)random_between(&random, 1, 1.99), exponent));
            ASSERT_OK(gradstep_step(m->optimizer));
            double norm = model_info(m).grad_norm;
            ASSERT_NEAR(norm / reference_norm(m), 1, 1e-6);
            if (variant == GRADSTEP_VARIANT_SCALAR) scalar = norm;
            ASSERT_EXACTLY(norm, scalar);
            model_close(m);
        }
    }
}

TEST(many_small_gradients_count_beside_a_large_one) {
    model *m = model_open_flat("sgd:skip_nonfinite=1", 1 << 20);
    model_fill_grads(m, 1e-4F);
    model_set_grad(m, 0, 0, 1);
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_NEAR(model_info(m).grad_norm / reference_norm(m), 1, 1e-6);
    model_close(m);
}

TEST(clipping_leaves_a_norm_below_the_limit_alone) {
    model *clipped = model_open_flat("adam:lr=0.1,eps=0.5,clip_norm=1000", 500);
    model *plain = model_open_flat("adam:lr=0.1,eps=0.5", 500);
    model_fill_grads(clipped, 0);
    model_fill_grads(plain, 0);
    ASSERT_OK(gradstep_step(clipped->optimizer));
    ASSERT_OK(gradstep_step(plain->optimizer));
    ASSERT_EXACTLY(model_info(clipped).grad_norm, 0);
    model_run(clipped, 1, 3);
    model_run(plain, 1, 3);
    assert_int_equal(model_digest(clipped), model_digest(plain));
    model_close(clipped);
    model_close(plain);
}

static void expect_zeros(const float *array, size_t count, const gradstep_config *config) {
    for (size_t i = 0; array && i < count; i++)
        REQUIRE(array[i] == 0, "%s: element %zu is stuck at %g", spec_of(config), i, array[i]);
}

/* Rounded to nearest, 0.9 times a small subnormal is the same number again. */
static void expect_decay_to_zero(const gradstep_config *config, size_t count, int steps) {
    model *m = model_open(config, &count, 1);
    assert_int_equal(model_info(m).threads, threads_granted(config->threads));
    gradstep_state state = model_export_f32(m, 0);
    for (size_t i = 0; i < count; i++) ((float *)state.m)[i] = ((float *)state.v)[i] = 2 * FLT_MIN;
    ASSERT_OK(gradstep_import(m->optimizer, 0, &state));
    for (int step = 0; step < steps; step++) ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_OK(gradstep_export(m->optimizer, 0, &state));
    expect_zeros(state.m, count, config);
    expect_zeros(state.v, count, config);
    state_free(&state);
    model_close(m);
}

TEST(state_decays_to_exactly_zero_on_every_thread) {
    gradstep_config config = config_from("adam:beta2=0.9,threads=3");
    expect_decay_to_zero(&config, 3 * (size_t)PARAMETERS_A_THREAD, 10);
}

TEST(state_decays_to_exactly_zero_in_every_format_and_variant) {
    static const char *const specs[] = {"adam:beta2=0.9,threads=1",
                                        "adam:beta2=0.9,threads=1,state=bf16",
                                        "adam:beta2=0.9,threads=1,state=int8"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gradstep_config config = config_from(specs[i]);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            expect_decay_to_zero(&config, 100, 200);
        }
    }
}

TEST(subnormal_gradients_count_as_zero_except_in_f16) {
    const struct {
        const char *spec;
        float grad, weight;
    } rows[] = {{"sgd:lr=1048576", 0x1p-130F, 0},
                {"sgd:lr=1048576,grads=bf16", 0x1p-130F, 0},
                {"sgd:lr=1048576,grads=f16", 0x1p-24F, -0x1p-4F}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        gradstep_config config = config_from(rows[i].spec);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, &(size_t){70}, 1);
            model_fill_weights(m, 0);
            model_fill_grads(m, rows[i].grad);
            ASSERT_OK(gradstep_step(m->optimizer));
            for (size_t j = 0; j < 70; j++) ASSERT_EXACTLY(model_weight(m, 0, j), rows[i].weight);
            model_close(m);
        }
    }
}

int run_gradients(void) {
    const struct CMUnitTest gradients[] = {
        cmocka_unit_test(a_bad_gradient_counts_as_zero_or_skips_the_step),
        cmocka_unit_test(a_bad_gradient_in_any_threads_share_is_reported),
        cmocka_unit_test(a_gradient_is_bad_from_where_its_scaled_square_overflows),
        cmocka_unit_test(the_largest_good_gradients_leave_the_state_finite),
        cmocka_unit_test(the_norm_is_accurate_at_every_magnitude),
        cmocka_unit_test(many_small_gradients_count_beside_a_large_one),
        cmocka_unit_test(clipping_leaves_a_norm_below_the_limit_alone),
        cmocka_unit_test(state_decays_to_exactly_zero_on_every_thread),
        cmocka_unit_test(state_decays_to_exactly_zero_in_every_format_and_variant),
        cmocka_unit_test(subnormal_gradients_count_as_zero_except_in_f16),
    };
    return cmocka_run_group_tests(gradients, NULL, NULL);
}
