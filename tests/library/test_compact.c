/* What bf16 and int8 storage does over many steps. Variants have the same bits, so one serves. */
#include "model.h"

enum { INT8_BLOCK = 64 };

static void import_moments(model *m, size_t tensor, float first, float second) {
    gradstep_state state = model_export_f32(m, tensor);
    for (size_t i = 0; i < state.count; i++) {
        ((float *)state.m)[i] = first;
        ((float *)state.v)[i] = second;
    }
    ASSERT_OK(gradstep_import(m->optimizer, tensor, &state));
    state_free(&state);
}

/* Each step changes m, v and w by less than half a unit in the last place. With `hold`, the first
 * element of each block stays at 1, so that the block's scale can't carry the decay. */
static void expect_true_decay(const char *formats, bool hold) {
    enum { COUNT = 1 << 14, STEPS = 1000 };
    gradstep_config config = config_from("adamw:beta1=0.999,weight_decay=0.1,eps=1e9,threads=1");
    add_options(&config, formats);
    model *m = model_open(&config, &(size_t){COUNT}, 1);
    model_fill_weights(m, 1);
    import_moments(m, 0, 1, 1);
    for (size_t i = 0; hold && i < COUNT; i += INT8_BLOCK) model_set_grad(m, 0, i, 1);
    for (int step = 0; step < STEPS; step++) ASSERT_OK(gradstep_step(m->optimizer));

    gradstep_state state = model_export_f32(m, 0);
    reference_element sum = {0};
    double elements = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (i % INT8_BLOCK == 0) continue;
        sum.w += model_weight(m, 0, i);
        sum.m += ((float *)state.m)[i];
        sum.v += ((float *)state.v)[i];
        elements++;
    }
    ASSERT_NEAR(sum.w / elements / pow(1 - 1e-4, STEPS), 1, 0.01);
    ASSERT_NEAR(sum.m / elements / pow(0.999, STEPS), 1, 0.01);
    ASSERT_NEAR(sum.v / elements / pow(0.999, STEPS), 1, 0.01);
    state_free(&state);
    model_close(m);
}

TEST(changes_below_the_last_place_add_up) {
    if (is_emulated()) skip(); /* the pinned digests show that this CPU has the same bits */
    for (int hold = 0; hold <= 1; hold++) {
        expect_true_decay("state=bf16,weights=bf16", hold);
        expect_true_decay("state=int8,weights=bf16", hold);
    }
}

typedef float gradient_pattern(random_stream *random, size_t step, size_t index);

static float eight_orders(random_stream *random, size_t step, size_t index) {
    (void)step;
    static const double sizes[] = {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8};
    return (float)(100 * sizes[index % COUNT_OF(sizes)] * random_bell(random));
}

static float sparse(random_stream *random, size_t step, size_t index) {
    return random_below(random, 50) == 0 ? eight_orders(random, step, index) : 0;
}

static float spike(random_stream *random, size_t step, size_t index) {
    bool spikes = step % 200 == 100 && index % INT8_BLOCK == 7;
    return (float)((spikes ? 1e4 : 1e-3) * random_bell(random));
}

/* Most gradients stop for good, while one in each block goes on. */
static float dying(random_stream *random, size_t step, size_t index) {
    return step < 20 || index % INT8_BLOCK == 0 ? eight_orders(random, step, index) : 0;
}

static double largest_step(const char *spec, const char *format, gradient_pattern *pattern) {
    enum { COUNT = 512, STEPS = 600 };
    gradstep_config config = config_from(spec);
    add_options(&config, format);
    model *m = model_open(&config, &(size_t){COUNT}, 1);
    float *weights = m->tensors->weights, *grads = m->tensors->grads;
    random_stream random = random_start(0, 0);
    double largest = 0;
    for (size_t step = 0; step < STEPS; step++) {
        memset(weights, 0, COUNT * sizeof *weights);
        for (size_t i = 0; i < COUNT; i++) grads[i] = pattern(&random, step, i);
        ASSERT_OK(gradstep_step(m->optimizer));
        for (size_t i = 0; i < COUNT; i++)
            if (!(fabsf(weights[i]) <= largest))
                largest = isnan(weights[i]) ? INFINITY : fabsf(weights[i]);
    }
    model_close(m);
    return largest;
}

TEST(no_adam_step_is_over_twice_the_largest_in_f32) {
    gradient_pattern *const patterns[] = {eight_orders, sparse, spike, dying};
    static const char *const specs[] = {"adam:lr=1", "adam:lr=1,beta2=0.95,eps=1e-15"};
    static const char *const formats[] = {"state=bf16", "state=int8"};
    for (size_t p = 0; p < COUNT_OF(patterns); p++) {
        for (size_t s = 0; s < COUNT_OF(specs); s++) {
            double in_f32 = largest_step(specs[s], "", patterns[p]);
            for (size_t f = 0; f < COUNT_OF(formats); f++) {
                double ratio = largest_step(specs[s], formats[f], patterns[p]) / in_f32;
                REQUIRE(ratio <= 2, "%s,%s on pattern %zu: %g times f32's largest step", specs[s],
                        formats[f], p, ratio);
            }
        }
    }
}

/* ---- The bounds in docs/library.md ---- */

static const char *const compact_formats[] = {"state=bf16", "state=int8", "weights=bf16"};
enum { FORMATS = COUNT_OF(compact_formats), DRIFT_COUNT = 2048 };

/* Relative to the distance that f32 weights moved. */
typedef struct {
    double bias, rms_error;
} deviation;

static deviation deviation_from(const model *exact, const model *compact) {
    double distance = 0, along = 0, squared = 0;
    for (size_t i = 0; i < DRIFT_COUNT; i++) {
        double moved = model_weight(exact, 0, i), error = model_weight(compact, 0, i) - moved;
        distance += moved * moved;
        along += moved * error;
        squared += error * error;
    }
    return (deviation){along / distance, sqrt(squared / distance)};
}

/* Noisy gradients with a steady part, for each step. One in `rarity` is not zero. */
static float *draw_run(size_t steps, uint64_t rarity) {
    float *grads = allocate(steps * DRIFT_COUNT * sizeof *grads);
    random_stream random = random_start(0, 0);
    for (size_t i = 0; i < steps * DRIFT_COUNT; i++)
        if (rarity == 1 || random_below(&random, rarity) == 0)
            grads[i] = (float)(((double)(i % DRIFT_COUNT % 7) - 3) / 6 + random_bell(&random));
    return grads;
}

/* Where weights end up from zero. */
static model *drift(gradstep_rule rule, const char *format, float *grads, size_t steps) {
    gradstep_config config = config_from(gradstep_rule_name(rule));
    add_options(&config, format);
    model *m = model_open(&config, &(size_t){DRIFT_COUNT}, 1);
    model_fill_weights(m, 0);
    for (size_t step = 0; step < steps; step++) {
        ASSERT_OK(gradstep_set_grads(m->optimizer, 0, grads + step * DRIFT_COUNT));
        ASSERT_OK(gradstep_step(m->optimizer));
    }
    return m;
}

static void expect_within(const deviation bounds[FORMATS], const deviation for_lion[FORMATS],
                          size_t steps, uint64_t rarity) {
    float *grads = draw_run(steps, rarity);
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        model *exact = drift(rule, "", grads, steps);
        for (size_t f = 0; f < FORMATS; f++) {
            model *compact = drift(rule, compact_formats[f], grads, steps);
            deviation found = deviation_from(exact, compact);
            deviation bound = rule == GRADSTEP_LION ? for_lion[f] : bounds[f];
            REQUIRE(fabs(found.bias) <= bound.bias && found.rms_error <= bound.rms_error,
                    "%s, one gradient in %d: bias %g, RMS error %g", spec_of(compact->configs),
                    (int)rarity, found.bias, found.rms_error);
            model_close(compact);
        }
        model_close(exact);
    }
    free(grads);
}

TEST(short_runs_stay_within_their_bounds_on_bias_and_error) {
    static const deviation bounds[FORMATS] = {{0.001, 0.01}, {0.01, 0.08}, {0.002, 0.04}};
    expect_within(bounds, bounds, 300, 1);
}

TEST(long_and_sparse_runs_stay_within_their_bounds_on_bias_and_error) {
    if (is_emulated()) skip();
    static const deviation bounds[FORMATS] = {{0.002, 0.015}, {0.03, 0.09}, {0.01, 0.09}};
    static const deviation for_lion[FORMATS] = {{0.003, 0.05}, {0.03, 0.16}, {0.01, 0.09}};
    static const uint64_t rarities[] = {1, 5, 300, 5000};
    for (size_t i = 0; i < COUNT_OF(rarities); i++)
        expect_within(bounds, for_lion, 10000, rarities[i]);
}

/* ---- The noise, seen as which way each value is rounded ---- */

enum { NOISE_COUNT = 1 << 15 };
typedef enum { WEIGHTS, FIRST_MOMENT, SECOND_MOMENT, ARRAYS } rounded_array;
typedef struct {
    bool up[ARRAYS][NOISE_COUNT];
} roundings;

/* From w = m = v = 1, one step takes each `share` of the way to the bf16 below, or for int8 about
 * as far to the next code. */
static roundings *round_once(const char *options, double share, uint64_t step, uint32_t id) {
    gradstep_config config = config_from("adamw:lr=1,eps=1e9,weights=bf16,threads=1");
    add_options(&config, options);
    config.weight_decay = share * 0x1p-8;
    config.beta1 = config.beta2 =
        1 - share * (config.state == GRADSTEP_FORMAT_INT8 ? 0x1p-4 : 0x1p-8);
    model *m = model_open(&config, &(size_t){NOISE_COUNT}, 1);
    m->tensors->id = id;
    model_restart(m);
    model_fill_weights(m, 1);
    import_moments(m, 0, 1, 1);
    gradstep_state state = model_export_f32(m, 0);
    state.steps = state.optimizer_steps = step - 1;
    ASSERT_OK(gradstep_import(m->optimizer, 0, &state));
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_OK(gradstep_export(m->optimizer, 0, &state));

    roundings *result = allocate(sizeof *result);
    for (size_t i = 0; i < NOISE_COUNT; i++) {
        result->up[WEIGHTS][i] = model_weight(m, 0, i) > 0.999;
        result->up[FIRST_MOMENT][i] = ((float *)state.m)[i] > 0.999;
        result->up[SECOND_MOMENT][i] = ((float *)state.v)[i] > 0.999;
    }
    state_free(&state);
    model_close(m);
    return result;
}

static const char *const noisy_states[] = {"state=bf16", "state=int8"};

/* Five standard deviations of the mean of `count` fair coins. */
static double coin_tolerance(size_t count) { return 2.5 / sqrt((double)count); }

TEST(rounding_is_unbiased) {
    static const double shares[] = {0.02, 0.25, 0.5, 0.9};
    for (size_t f = 0; f < COUNT_OF(noisy_states); f++) {
        for (size_t s = 0; s < COUNT_OF(shares); s++) {
            roundings *r = round_once(noisy_states[f], shares[s], 1 + s, 1);
            for (rounded_array array = 0; array < ARRAYS; array++) {
                double down = 0;
                for (size_t i = 0; i < NOISE_COUNT; i++) down += !r->up[array][i];
                ASSERT_NEAR(down / (double)NOISE_COUNT, shares[s], coin_tolerance(NOISE_COUNT));
            }
            free(r);
        }
    }
}

static void expect_unrelated(const char *what, const bool *a, const bool *b, size_t count,
                             size_t stride) {
    double same = 0;
    for (size_t i = 0; i < count; i++) same += a[i * stride] == b[i * stride];
    REQUIRE(fabs(same / (double)count - 0.5) <= coin_tolerance(count),
            "%s round the same way %g times in %zu", what, same, count);
}

TEST(rounding_is_uncorrelated_between_steps_tensors_seeds_and_arrays) {
    enum { RUNS = 5 };
    static const char *const seeded[] = {"state=bf16,seed=1", "state=int8,seed=1"};
    for (size_t f = 0; f < COUNT_OF(noisy_states); f++) {
        const char *state = noisy_states[f];
        roundings *runs[RUNS] = {round_once(state, 0.5, 1, 1), round_once(state, 0.5, 2, 1),
                                 round_once(state, 0.5, 1 + (UINT64_C(1) << 32), 1),
                                 round_once(state, 0.5, 1, 2), round_once(seeded[f], 0.5, 1, 1)};
        for (size_t a = 0; a < RUNS * ARRAYS; a++)
            for (size_t b = 0; b < a; b++)
                expect_unrelated("two arrays", runs[a / ARRAYS]->up[a % ARRAYS],
                                 runs[b / ARRAYS]->up[b % ARRAYS], NOISE_COUNT, 1);
        for (size_t i = 0; i < RUNS; i++) free(runs[i]);
    }
}

TEST(rounding_is_uncorrelated_between_elements) {
    static const size_t lags[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 1024, 4096};
    roundings *r = round_once("state=int8", 0.5, 1, 1);
    for (rounded_array array = 0; array < ARRAYS; array++)
        for (size_t i = 0; i < COUNT_OF(lags); i++)
            expect_unrelated("elements a lag apart", r->up[array], r->up[array] + lags[i],
                             NOISE_COUNT - lags[i], 1);
    /* A mean over all positions could hide one pair that goes together in every block. */
    for (size_t a = 0; a < INT8_BLOCK; a++)
        for (size_t b = 0; b < a; b++)
            expect_unrelated("two places in a block", r->up[WEIGHTS] + a, r->up[WEIGHTS] + b,
                             NOISE_COUNT / INT8_BLOCK, INT8_BLOCK);
    free(r);
}

TEST(a_bf16_weight_that_does_not_change_keeps_its_bits) {
    model *m = model_open_flat("adam:weights=bf16,state=int8", 1000);
    uint64_t before = model_weights_digest(m);
    for (int step = 0; step < 100; step++) ASSERT_OK(gradstep_step(m->optimizer));
    assert_int_equal(model_weights_digest(m), before);
    model_close(m);
}

/* How far the second weight moves, beside this first one. */
static double move_beside(const gradstep_config *config, float first_weight) {
    model *m = model_open(config, &(size_t){INT8_BLOCK}, 1);
    model_fill_weights(m, 0);
    *(float *)m->tensors->weights = first_weight;
    model_fill_grads(m, 1);
    for (int step = 0; step < 50; step++) ASSERT_OK(gradstep_step(m->optimizer));
    double moved = model_weight(m, 0, 1);
    model_close(m);
    return moved;
}

TEST(a_bad_weight_does_not_stall_the_others_in_its_block) {
    static const float bad[] = {NAN, INFINITY, -INFINITY, 1e30F};
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        gradstep_config config = config_from(gradstep_rule_name(rule));
        add_options(&config, "state=int8,weight_decay=0.1");
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            for (size_t b = 0; b < COUNT_OF(bad); b++)
                ASSERT_NEAR(move_beside(&config, bad[b]) / move_beside(&config, 0), 1, 0.1);
        }
    }
}

/* Beside an element whose gradient is always 1, one has two tiny gradients, and one none. */
TEST(int8_lion_keeps_the_sign_of_a_dwarfed_m_until_the_next_gradient) {
    gradstep_config config = config_from("lion:lr=1,state=int8");
    FOR_EACH_VARIANT(variant) {
        config.variant = variant;
        model *m = model_open(&config, &(size_t){3}, 1);
        model_fill_weights(m, 0);
        model_set_grad(m, 0, 0, 1);
        for (int step = 0; step < 300; step++) {
            model_set_grad(m, 0, 1, step == 0 ? 1e-12F : step == 100 ? -1e-12F : 0);
            ASSERT_OK(gradstep_step(m->optimizer));
            gradstep_state as_f32 = model_export_f32(m, 0);
            if (step % 100 == 50) ASSERT_OK(gradstep_import(m->optimizer, 0, &as_f32));
            state_free(&as_f32);
        }
        ASSERT_EXACTLY(model_weight(m, 0, 1), -100 + 200);
        ASSERT_EXACTLY(model_weight(m, 0, 2), 0);
        model_close(m);
    }
}

int run_compact(void) {
    const struct CMUnitTest compact[] = {
        cmocka_unit_test(changes_below_the_last_place_add_up),
        cmocka_unit_test(no_adam_step_is_over_twice_the_largest_in_f32),
        cmocka_unit_test(short_runs_stay_within_their_bounds_on_bias_and_error),
        cmocka_unit_test(long_and_sparse_runs_stay_within_their_bounds_on_bias_and_error),
        cmocka_unit_test(rounding_is_unbiased),
        cmocka_unit_test(rounding_is_uncorrelated_between_steps_tensors_seeds_and_arrays),
        cmocka_unit_test(rounding_is_uncorrelated_between_elements),
        cmocka_unit_test(a_bf16_weight_that_does_not_change_keeps_its_bits),
        cmocka_unit_test(a_bad_weight_does_not_stall_the_others_in_its_block),
        cmocka_unit_test(int8_lion_keeps_the_sign_of_a_dwarfed_m_until_the_next_gradient),
    };
    return cmocka_run_group_tests(compact, NULL, NULL);
}
