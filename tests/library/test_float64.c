/* Against the float64 reference. */
#include "judge.h"

#include <float.h>

static void judge_draws(model *m, uint64_t steps) {
    for (uint64_t draw = 1; draw <= steps; draw++) {
        model_draw_grads(m, draw);
        judged_step(m);
    }
}

/* One variant is judged, and the others must have its bits: as strict, and far quicker. */
TEST(every_rule_format_and_variant_is_right_at_every_length) {
    enum { SHORT_LENGTHS = 258, STEPS = 3 };
    size_t counts[SHORT_LENGTHS + 2] = {[SHORT_LENGTHS] = 1025, 4999};
    for (size_t i = 0; i < SHORT_LENGTHS; i++) counts[i] = i;
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        uint64_t judged = 0;
        config.threads = 1;
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, counts, COUNT_OF(counts));
            if (variant == GRADSTEP_VARIANT_SCALAR) {
                judge_draws(m, STEPS);
                judged = model_digest(m);
            } else {
                model_run(m, 1, STEPS);
                REQUIRE(model_digest(m) == judged, "%s differs from scalar", spec_of(&config));
            }
            model_close(m);
        }
    }
}

/* Each row is drawn from, or left out. Keys that the rule doesn't take are dropped. */
static const char *const group_choices[][5] = {
    {"lr=0.5", "lr=0.1", "lr=0.01"},
    {"beta1=0", "beta1=0.5", "beta1=0.99"},
    {"beta2=0", "beta2=0.7", "beta2=0.9999"},
    {"eps=0.5", "eps=0.01", "eps=1e-18"},
    {"eps_inside=1"},
    {"nesterov=1"},
    {"dampening=0.3", "dampening=1"},
    {"weight_decay=0", "weight_decay=0.3"},
    {"state=bf16", "state=int8"},
    {"weights=bf16"},
    {"grads=bf16", "grads=f16"},
    {"copy=bf16", "copy=f16"},
    {"grad_scale=-1", "grad_scale=0.1", "grad_scale=3"},
    {"zero_grads=1"},
    {"average=0.5", "average=0.999"},
    {"start=zero", "start=first"},
    {"warmup_steps=1", "warmup_steps=3"},
    {"seed=1", "seed=18446744073709551615"},
    {"schedule=inverse_time,decay_rate=0.5,decay_steps=2",
     "schedule=exponential,decay_rate=0.5,decay_steps=1", "schedule=inverse_sqrt,decay_steps=2",
     "schedule=linear,decay_steps=3,min_lr=0.0005", "schedule=cosine,decay_steps=4"},
};

static gradstep_config random_config(random_stream *random) {
    size_t rules = 1;
    while (gradstep_rule_name((gradstep_rule)rules)) rules++;
    gradstep_config config;
    ASSERT_OK(gradstep_config_init(&config, (gradstep_rule)random_below(random, rules)));
    for (size_t row = 0; row < COUNT_OF(group_choices); row++) {
        size_t choices = 1;
        while (choices < COUNT_OF(*group_choices) && group_choices[row][choices]) choices++;
        size_t pick = random_below(random, choices + 1);
        if (pick < choices) add_options(&config, group_choices[row][pick]);
    }
    return config;
}

static model *random_model(random_stream *random, gradstep_variant variant, bool large) {
    static const double clip_norms[] = {0, 0, 1, 30};
    gradstep_config configs[3];
    size_t groups = 1 + random_below(random, COUNT_OF(configs));
    uint32_t threads = 1 + (uint32_t)random_below(random, 7);
    double clip_norm = clip_norms[random_below(random, COUNT_OF(clip_norms))];
    bool skip_nonfinite = random_below(random, 4) == 0;
    for (size_t i = 0; i < groups; i++) {
        configs[i] = random_config(random);
        configs[i].variant = variant;
        configs[i].threads = threads;
        configs[i].clip_norm = clip_norm;
        configs[i].skip_nonfinite = skip_nonfinite;
    }
    size_t counts[8], tensors = 1 + random_below(random, COUNT_OF(counts));
    for (size_t i = 0; i < tensors; i++)
        counts[i] = random_below(random, (uint64_t)1 << random_below(random, 12));
    if (large) counts[random_below(random, tensors)] += 2 * (size_t)PARAMETERS_A_THREAD;
    return model_open_groups(configs, groups, counts, tensors);
}

/* New gradients, and now and then a bad one or a tensor that sits out. */
static void prepare_random_step(model *m, random_stream *random) {
    static const float bad[] = {NAN, -INFINITY, 1e30F};
    model_draw_grads(m, random_bits(random));
    for (size_t i = 0; i < m->tensor_count; i++) model_rest(m, i, random_below(random, 6) == 0);
    size_t tensor = random_below(random, 24);
    if (tensor >= m->tensor_count || m->tensors[tensor].count == 0) return;
    size_t index = random_below(random, m->tensors[tensor].count);
    model_set_grad(m, tensor, index, bad[random_below(random, COUNT_OF(bad))]);
}

TEST(random_specs_tensors_and_threads_are_right) {
    size_t outcomes[GRADSTEP_SKIPPED + 1] = {0}, threaded = 0;
    gradstep_variant variant = GRADSTEP_VARIANT_AUTO;
    for (uint64_t seed = 0; seed < (is_emulated() ? 400 : 1000); seed++) {
        random_stream random = random_start(seed, 0);
        variant = next_variant(variant);
        model *m = random_model(&random, variant, seed % 47 == 0);
        for (int step = 0; step < 6; step++) {
            prepare_random_step(m, &random);
            threaded += model_info(m).threads > 1;
            outcomes[judged_step(m)]++;
        }
        model_close(m);
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) assert_true(outcomes[i] >= 50);
    assert_true(threaded >= 12 || threads_granted(2) == 1);
}

static void run_beside_the_reference(const gradstep_config *config, uint64_t steps) {
    enum { COUNT = 19 };
    model *m = model_open(config, &(size_t){COUNT}, 1);
    reference_element x[COUNT];
    for (size_t i = 0; i < COUNT; i++) x[i] = (reference_element){.w = model_weight(m, 0, i)};
    for (uint64_t t = 1; t <= steps; t++) {
        model_run(m, t, t);
        reference_step step = {t, reference_lr(config, t),
                               reference_clip(config, reference_norm(m))};
        for (size_t i = 0; i < COUNT; i++)
            reference_update(config, &step, model_grad(m, 0, i), &x[i]);
    }
    const float *average = gradstep_get_average(m->optimizer, 0);
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT_NEAR(model_weight(m, 0, i), x[i].w, 1e-4);
        if (config->average != 0) ASSERT_NEAR(average[i], x[i].average, 1e-4);
    }
    model_close(m);
}

TEST(ten_thousand_steps_stay_within_1e_4) {
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        gradstep_config config = config_from(gradstep_rule_name(rule));
        run_beside_the_reference(&config, 10000);
        add_options(&config, "lr=0.01,weight_decay=0.05,clip_norm=2,average=0.999,"
                             "schedule=cosine,decay_steps=9000,warmup_steps=500,min_lr=0.001");
        run_beside_the_reference(&config, 10000);
    }
}

TEST(one_minus_beta_is_taken_before_rounding) {
    model *m = model_open_flat("adam:beta1=0.9999,beta2=0.9999", 1);
    model_fill_grads(m, 1);
    ASSERT_OK(gradstep_step(m->optimizer));
    gradstep_state state = model_export(m, 0);
    const double ulp = 0x1p-14 * FLT_EPSILON;
    ASSERT_NEAR(*(float *)state.m, 1e-4, 2 * ulp);
    ASSERT_NEAR(*(float *)state.v, 1e-4, 2 * ulp);
    state_free(&state);
    model_close(m);
}

TEST(a_small_gradient_after_a_large_one_is_not_cancelled) {
    static const char *const specs[] = {"rmsprop:lr=1,beta2=0,eps=1e-12",
                                        "adam:lr=1,beta1=0,beta2=0,eps=1e-12"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        model *m = model_open_flat(specs[i], 1);
        model_fill_weights(m, 0);
        model_fill_grads(m, 1);
        ASSERT_OK(gradstep_step(m->optimizer));
        model_fill_grads(m, 1e-4F);
        ASSERT_OK(gradstep_step(m->optimizer));
        ASSERT_NEAR(model_weight(m, 0, 0), -2, 1e-6);
        model_close(m);
    }
}

TEST(schedules_match_the_formulas_over_long_runs) {
    static const char *const specs[] = {
        "sgd:lr=1,schedule=cosine,decay_steps=5000000000,min_lr=0.01,warmup_steps=1000",
        "sgd:lr=1,schedule=linear,decay_steps=5000000000",
        "sgd:lr=1,schedule=exponential,decay_rate=0.999,decay_steps=1000000",
        "sgd:lr=1,schedule=inverse_time,decay_rate=0.001,decay_steps=1000",
        "sgd:lr=1,schedule=inverse_sqrt,decay_steps=1",
        "sgd:lr=1,warmup_steps=5000000000"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gradstep_config config = config_from(specs[i]);
        for (uint64_t step = 1; step < UINT64_MAX / 2; step += 1 + step / 16)
            ASSERT_NEAR(gradstep_config_lr(&config, step), reference_lr(&config, step), 1e-13);
    }
}

int run_float64(void) {
    const struct CMUnitTest float64[] = {
        cmocka_unit_test(every_rule_format_and_variant_is_right_at_every_length),
        cmocka_unit_test(random_specs_tensors_and_threads_are_right),
        cmocka_unit_test(ten_thousand_steps_stay_within_1e_4),
        cmocka_unit_test(one_minus_beta_is_taken_before_rounding),
        cmocka_unit_test(a_small_gradient_after_a_large_one_is_not_cancelled),
        cmocka_unit_test(schedules_match_the_formulas_over_long_runs),
    };
    return cmocka_run_group_tests(float64, NULL, NULL);
}
