/* Small changes, which must add up over a long run, and roundings, which must not. Variants have
 * the same bits, so one serves. */
#include "model.h"

typedef enum { WEIGHTS, FIRST_MOMENT, SECOND_MOMENT, AVERAGE } averaged_array;

/* The RMS relative error of one array against float64, after samples that vary by `noise`. */
static double error_of_average(const char *spec, averaged_array array, double noise) {
    enum { COUNT = 32, STEPS = 30000 };
    model *m = model_open_flat(spec, COUNT);
    reference_element x[COUNT] = {0};
    random_stream random = random_start(0, 0);
    for (uint64_t t = 1; t <= STEPS; t++) {
        for (size_t i = 0; i < COUNT; i++) {
            float sample =
                (float)((1 + (double)i / (double)COUNT) * (1 + noise * random_bell(&random)));
            model_set_grad(m, 0, i, sample);
            reference_update(m->configs, &(reference_step){t, m->configs->lr, 1}, sample, &x[i]);
        }
        ASSERT_OK(gradstep_step(m->optimizer));
    }
    gradstep_state state = model_export(m, 0);
    const float *got[] = {m->tensors->weights, state.m, state.v, state.average};
    double squares = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const double wanted[] = {x[i].w, x[i].m, x[i].v, x[i].average};
        squares += pow(got[array][i] / wanted[array] - 1, 2);
    }
    state_free(&state);
    model_close(m);
    return sqrt(squares / (double)COUNT);
}

/* One unbiased rounding a step leaves about 2e-6. */
TEST(long_averages_do_not_drift) {
    if (is_emulated()) skip(); /* the pinned digests show that this CPU has the same bits */
    static const struct {
        const char *spec;
        averaged_array array;
    } rows[] = {{"ema:beta=0.9999", WEIGHTS},
                {"ema:beta=0.9999,start=first", WEIGHTS},
                {"ema:beta=0,average=0.9999", AVERAGE},
                {"momentum:beta=0.9999", FIRST_MOMENT},
                {"heavy_ball:beta=0.9999", FIRST_MOMENT},
                {"lion:beta2=0.9999", FIRST_MOMENT},
                {"rmsprop:beta=0.9999", SECOND_MOMENT},
                {"adam:beta1=0.9999,beta2=0", FIRST_MOMENT},
                {"adam:beta1=0,beta2=0.9999", SECOND_MOMENT}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double error = error_of_average(rows[i].spec, rows[i].array, 0.001);
        REQUIRE(error <= 3e-6, "%s errs by %g", rows[i].spec, error);
    }
}

TEST(the_average_of_a_constant_is_that_constant) {
    static const char *const specs[] = {"ema:beta=0.9999,average=0.999", "ema:average=0.9",
                                        "ema:beta=0.3,average=0.1,start=first"};
    for (size_t s = 0; s < COUNT_OF(specs); s++) {
        model *m = model_open_flat(specs[s], 100);
        model_draw_grads(m, 0);
        for (int step = 0; step < 1000; step++) ASSERT_OK(gradstep_step(m->optimizer));
        for (size_t i = 0; i < 100; i++) {
            ASSERT_EXACTLY(model_weight(m, 0, i), model_grad(m, 0, i));
            ASSERT_EXACTLY(gradstep_get_average(m->optimizer, 0)[i], model_grad(m, 0, i));
        }
        model_close(m);
    }
}

TEST(a_short_average_keeps_the_digits_of_a_small_sample_and_of_a_small_beta) {
    static const char *const specs[] = {"ema:start=first,beta=0", "ema:start=first,beta=1e-6",
                                        "ema:start=first,beta=1e-6,zero_grads=1"};
    for (size_t s = 0; s < COUNT_OF(specs); s++) {
        model *m = model_open_flat(specs[s], 70);
        model_fill_grads(m, 1e9F);
        ASSERT_OK(gradstep_step(m->optimizer));
        model_fill_grads(m, 1);
        ASSERT_OK(gradstep_step(m->optimizer));
        for (size_t i = 0; i < 70; i++)
            ASSERT_NEAR(model_weight(m, 0, i) / (1 + m->configs->beta1 * (1e9 - 1)), 1, 2e-7);
        model_close(m);
    }
}

typedef struct {
    double least, mean, most;
} applied_decay;

/* How far weights end below those of a run without decay, as shares of what the formula takes off.
 */
static applied_decay run_with_decay(const char *rule, const char *options, double noise,
                                    size_t count) {
    enum { STEPS = 20000, DRAWS = 1 << 14 };
    gradstep_config config = config_from(rule);
    add_options(&config, options);
    config.threads = 1;
    config.weight_decay = 0;
    model *without = model_open(&config, &count, 1);
    config.weight_decay = 0.01;
    model *with = model_open(&config, &count, 1);

    random_stream random = random_start(0, 0);
    for (size_t i = 0; i < count; i++) {
        float weight = (float)random_between(&random, 2, 4);
        reference_write(config.weights, with->tensors->weights, i, weight);
        reference_write(config.weights, without->tensors->weights, i, weight);
    }
    float *grads = allocate((count + DRAWS) * sizeof *grads);
    for (size_t i = 0; i < count + DRAWS; i++) grads[i] = (float)(noise * random_bell(&random));
    double *due = allocate(count * sizeof *due), decay = 0;
    for (uint64_t t = 1; t <= STEPS; t++) {
        float *drawn = grads + random_below(&random, DRAWS);
        ASSERT_OK(gradstep_set_grads(with->optimizer, 0, drawn));
        ASSERT_OK(gradstep_set_grads(without->optimizer, 0, drawn));
        ASSERT_OK(gradstep_step(with->optimizer));
        ASSERT_OK(gradstep_step(without->optimizer));
        decay += reference_lr(&config, t) * config.weight_decay;
        if (t % 100 != 0) continue; /* the weights change slowly */
        for (size_t i = 0; i < count; i++) due[i] += decay * model_weight(with, 0, i);
        decay = 0;
    }

    applied_decay applied = {INFINITY, 0, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        double share = (model_weight(without, 0, i) - model_weight(with, 0, i)) / due[i];
        applied = (applied_decay){fmin(applied.least, share), applied.mean + share / (double)count,
                                  fmax(applied.most, share)};
    }
    free(due);
    free(grads);
    model_close(with);
    model_close(without);
    return applied;
}

static const char *const decoupling_rules[] = {"adamw", "lion"};

TEST(a_small_decay_reaches_every_weight_in_full) {
    if (is_emulated()) skip();
    static const char *const options[] = {"lr=1e-6", "lr=1e-5", "lr=3e-5", "lr=1e-4,state=int8",
                                          "lr=1e-5,schedule=cosine,decay_steps=20000"};
    for (size_t r = 0; r < COUNT_OF(decoupling_rules); r++) {
        for (size_t o = 0; o < COUNT_OF(options); o++) {
            for (int noise = 0; noise <= 1; noise++) {
                applied_decay applied = run_with_decay(decoupling_rules[r], options[o], noise, 128);
                /* Noisy steps have roundings of their own, which differ between the two runs. */
                double each = noise ? 0.1 : 0.02;
                REQUIRE(fabs(applied.mean - 1) <= 0.01 && applied.least >= 1 - each &&
                            applied.most <= 1 + each,
                        "%s:%s with noise %d applies %g of its decay, from %g to %g",
                        decoupling_rules[r], options[o], noise, applied.mean, applied.least,
                        applied.most);
            }
        }
    }
}

/* One weight in ten drops by a unit, so their mean is known only roughly. */
TEST(a_small_decay_reaches_bf16_weights) {
    if (is_emulated()) skip();
    for (size_t r = 0; r < COUNT_OF(decoupling_rules); r++)
        ASSERT_NEAR(run_with_decay(decoupling_rules[r], "lr=2.5e-6,weights=bf16", 0, 1 << 14).mean,
                    1, 0.2);
}

int run_drift(void) {
    const struct CMUnitTest drift[] = {
        cmocka_unit_test(long_averages_do_not_drift),
        cmocka_unit_test(the_average_of_a_constant_is_that_constant),
        cmocka_unit_test(a_short_average_keeps_the_digits_of_a_small_sample_and_of_a_small_beta),
        cmocka_unit_test(a_small_decay_reaches_every_weight_in_full),
        cmocka_unit_test(a_small_decay_reaches_bf16_weights),
    };
    return cmocka_run_group_tests(drift, NULL, NULL);
}
