/* Elements of ema that have had no good sample yet. */
#include "model.h"

#include <float.h>

enum { EMA_COUNT = 163 };

/* Element `late` has bad samples for two steps. All good ones are 4. */
static void expect_late_start(const gradstep_config *config, float old_contents, size_t late) {
    bool from_zero = config->start == GRADSTEP_START_ZERO;
    model *m = model_open(config, &(size_t){EMA_COUNT}, 1);
    model_fill_weights(m, old_contents);
    model_fill_grads(m, 4);
    model_set_grad(m, 0, late, NAN);
    for (int step = 0; step < 2; step++) {
        assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_NONFINITE);
        ASSERT_EXACTLY(model_weight(m, 0, late), from_zero ? 0 : -0x1p-133F);
    }
    model_fill_grads(m, 4);
    ASSERT_OK(gradstep_step(m->optimizer));
    for (size_t i = 0; i < EMA_COUNT; i++)
        ASSERT_EXACTLY(model_weight(m, 0, i), !from_zero ? 4 : i == late ? 1 : 2.3125);
    model_close(m);
}

TEST(ema_starts_each_element_from_its_first_good_sample) {
    static const char *const specs[] = {"ema",
                                        "ema:beta=0.25",
                                        "ema:start=first",
                                        "ema:start=zero,beta=0.75",
                                        "ema:weights=bf16",
                                        "ema:weights=bf16,master=split",
                                        "ema:grads=bf16,start=first"};
    for (size_t s = 0; s < COUNT_OF(specs); s++) {
        gradstep_config config = config_from(specs[s]);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            for (size_t late = 0; late < EMA_COUNT; late += 3)
                expect_late_start(&config, late % 2 ? NAN : 1000, late);
        }
    }
}

/* A bad sample in the last element makes each step look for elements without an average. */
static void expect_no_second_start(const gradstep_config *config, float first, bool last_is_bad) {
    model *m = model_open(config, &(size_t){EMA_COUNT}, 1);
    const float samples[] = {first, -0.0F, 4};
    for (size_t step = 0; step < COUNT_OF(samples); step++) {
        model_fill_grads(m, samples[step]);
        if (last_is_bad) model_set_grad(m, 0, EMA_COUNT - 1, NAN);
        assert_int_equal(gradstep_step(m->optimizer),
                         last_is_bad ? GRADSTEP_NONFINITE : GRADSTEP_OK);
    }
    size_t good_count = last_is_bad ? EMA_COUNT - 1 : EMA_COUNT;
    for (size_t i = 0; i < good_count; i++) ASSERT_EXACTLY(model_weight(m, 0, i), 1);
    model_close(m);
}

TEST(an_ema_that_reaches_zero_does_not_start_again) {
    static const float first_samples[] = {0, -0.0F, -FLT_MIN};
    gradstep_config config = config_from("ema:beta=0.75,start=first");
    FOR_EACH_VARIANT(variant) {
        config.variant = variant;
        for (size_t s = 0; s < COUNT_OF(first_samples); s++) {
            expect_no_second_start(&config, first_samples[s], false);
            expect_no_second_start(&config, first_samples[s], true);
        }
    }
}

/* The optimizer stops looking for such elements after a step of good samples. Each of these leaves
 * element 0 of the last tensor without an average, behind such a step. */
typedef void detour(model *m);

static void take_good_steps(const model *m) {
    for (int step = 0; step < 3; step++) ASSERT_OK(gradstep_step(m->optimizer));
}

static void take_step_with_bad_sample(model *m) {
    model_set_grad(m, 1, 0, NAN);
    assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_NONFINITE);
    model_set_grad(m, 1, 0, 4);
}

static void return_from_rest(model *m) {
    take_step_with_bad_sample(m);
    model_rest(m, 1, true);
    take_good_steps(m);
    model_rest(m, 1, false);
}

static void return_in_a_part(model *m) {
    return_from_rest(m);
    ASSERT_OK(gradstep_step_part(m->optimizer, &(size_t){1}, 1));
}

static void return_with_other_kernels(model *m) {
    return_from_rest(m);
    m->configs->variant = GRADSTEP_VARIANT_SCALAR;
    ASSERT_OK(gradstep_change(m->optimizer, m->configs, 1, NULL, 0));
}

static void roll_back(model *m) {
    take_step_with_bad_sample(m);
    gradstep_state saved[] = {model_export(m, 0), model_export(m, 1)};
    float weight = model_weight(m, 1, 0);
    take_good_steps(m);
    *(float *)m->tensors[1].weights = weight;
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        ASSERT_OK(gradstep_import(m->optimizer, i, &saved[i]));
}

static void start_late(model *m) {
    model_rest(m, 1, true);
    take_good_steps(m);
    model_rest(m, 1, false);
    take_step_with_bad_sample(m);
}

TEST(good_steps_in_between_do_not_hide_a_missing_average) {
    static detour *const detours[] = {return_from_rest, return_in_a_part, return_with_other_kernels,
                                      roll_back, start_late};
    gradstep_config config = config_from("ema:start=first");
    for (size_t i = 0; i < COUNT_OF(detours); i++) {
        model *m = model_open(&config, (size_t[]){EMA_COUNT, EMA_COUNT}, 2);
        model_fill_grads(m, 4);
        detours[i](m);
        ASSERT_OK(gradstep_step(m->optimizer));
        REQUIRE(model_weight(m, 1, 0) == 4, "detour %zu gives %g", i,
                (double)model_weight(m, 1, 0));
        model_close(m);
    }
}

int run_ema(void) {
    const struct CMUnitTest ema[] = {
        cmocka_unit_test(ema_starts_each_element_from_its_first_good_sample),
        cmocka_unit_test(an_ema_that_reaches_zero_does_not_start_again),
        cmocka_unit_test(good_steps_in_between_do_not_hide_a_missing_average),
    };
    return cmocka_run_group_tests(ema, NULL, NULL);
}
