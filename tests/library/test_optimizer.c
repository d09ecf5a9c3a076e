/* Groups, what can change between steps, and the read-outs. */
#include "judge.h"

#include <pthread.h>

TEST(each_group_has_its_own_rule_options_and_formats) {
    gradstep_config configs[MAX_GROUPS];
    size_t counts[3 * MAX_GROUPS];
    for (size_t i = 0; i < MAX_GROUPS; i++) {
        assert_true(nth_case(7 * i, &configs[i]));
        configs[i].clip_norm = 5;
        configs[i].skip_nonfinite = false;
    }
    for (size_t i = 0; i < COUNT_OF(counts); i++) counts[i] = 50 + i;
    model *m = model_open_groups(configs, MAX_GROUPS, counts, COUNT_OF(counts));
    for (uint64_t draw = 1; draw <= 3; draw++) {
        model_draw_grads(m, draw);
        judged_step(m);
    }
    model_close(m);
}

TEST(a_new_rate_and_scale_apply_to_one_group_from_the_next_step) {
    const gradstep_config configs[] = {config_from("adamw:lr=0.1,eps=0.5"),
                                       config_from("sgd:lr=0.1,warmup_steps=4")};
    model *m = model_open_groups(configs, 2, (size_t[]){70, 70}, 2);
    model_run(m, 1, 1);
    m->configs[1].lr = 0.8;
    m->configs[0].grad_scale = 0.25;
    ASSERT_OK(gradstep_set_lr(m->optimizer, 1, 0.8));
    ASSERT_OK(gradstep_set_grad_scale(m->optimizer, 0, 0.25));
    judged_step(m);
    gradstep_info second;
    ASSERT_OK(gradstep_get_info(m->optimizer, 1, &second));
    ASSERT_EXACTLY(second.lr, 0.4);
    ASSERT_EXACTLY(model_info(m).lr, 0.1);
    model_close(m);
}

TEST(a_tensor_without_gradients_is_left_alone_and_its_count_waits) {
    gradstep_config config = config_from("adamw:lr=0.1,average=0.9,clip_norm=1,zero_grads=1,"
                                         "warmup_steps=10");
    model *m = model_open(&config, (size_t[]){70, 70, 70}, 3);
    for (uint64_t draw = 0; draw < 8; draw++) {
        for (size_t i = 0; i < 3; i++) model_rest(m, i, draw >> i & 1);
        model_draw_grads(m, draw);
        judged_step(m);
    }
    gradstep_state state = model_export(m, 1);
    assert_int_equal(state.steps, 4);
    assert_int_equal(state.optimizer_steps, 8);
    state_free(&state);
    model_close(m);
}

TEST(a_tensor_can_get_its_first_or_another_gradient_buffer_later) {
    float weight = 0, first = 1, second = 10;
    gradstep_config config = config_from("sgd:lr=1");
    gradstep_optimizer *optimizer;
    ASSERT_OK(gradstep_create(&config, &(gradstep_tensor){.weights = &weight, .count = 1}, 1,
                              &optimizer));
    float *const buffers[] = {NULL, &first, &second};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        ASSERT_OK(gradstep_set_grads(optimizer, 0, buffers[i]));
        ASSERT_OK(gradstep_step(optimizer));
    }
    ASSERT_EXACTLY(weight, -11);
    gradstep_destroy(optimizer);
}

TEST(an_optimizer_without_parameters_steps) {
    gradstep_config config = config_from("adam:clip_norm=1,state=int8,average=0.9,copy=bf16");
    for (size_t tensors = 0; tensors <= 2; tensors++) {
        model *m = model_open(&config, (size_t[]){0, 0}, tensors);
        ASSERT_OK(judged_step(m));
        assert_int_equal(model_info(m).steps, 1);
        assert_int_equal(model_info(m).state_bytes, 0);
        model_close(m);
    }
}

TEST(a_skipped_step_advances_neither_the_count_nor_the_schedule) {
    model *m = model_open_flat("adam:lr=1,warmup_steps=4,skip_nonfinite=1", 10);
    assert_int_equal(model_info(m).steps, 0);
    ASSERT_EXACTLY(model_info(m).lr, 0.25);
    model_run(m, 1, 2);
    model_set_grad(m, 0, 9, NAN);
    assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_SKIPPED);
    assert_int_equal(model_info(m).steps, 2);
    ASSERT_EXACTLY(model_info(m).lr, 0.5);
    model_close(m);
}

TEST(the_average_is_that_of_the_weights_after_each_step) {
    static const char *const specs[] = {"sgd:lr=1,average=0.75", "sgd:lr=1,average=0.75,start=zero",
                                        "sgd:lr=1,average=0.75,start=first"};
    /* The weight goes from 8 to 4, then to 2. */
    static const double averages[] = {1.25 / 0.4375, 1.25, 3.5};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        model *m = model_open_flat(specs[i], 1);
        model_fill_weights(m, 8);
        for (int step = 0; step < 2; step++) {
            model_fill_grads(m, model_weight(m, 0, 0) / 2);
            ASSERT_OK(gradstep_step(m->optimizer));
        }
        ASSERT_NEAR(*gradstep_get_average(m->optimizer, 0), averages[i], 1e-6);
        model_close(m);
    }
}

TEST(a_tensor_has_no_average_before_its_first_step) {
    gradstep_config config = config_from("adam:average=0.9");
    model *m = model_open(&config, (size_t[]){10, 10}, 2);
    assert_null(gradstep_get_average(m->optimizer, 0));
    model_rest(m, 1, true);
    model_run(m, 1, 1);
    assert_non_null(gradstep_get_average(m->optimizer, 0));
    assert_null(gradstep_get_average(m->optimizer, 1));
    ASSERT_MESSAGE("tensor 1");
    model_close(m);
}

TEST(every_format_runs_on_the_best_variant_unless_told_otherwise) {
    gradstep_variant widest = GRADSTEP_VARIANT_SCALAR;
    FOR_EACH_VARIANT(variant) widest = variant;
    assert_int_equal(gradstep_variant_best(), widest);
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        model *m = model_open(&config, &(size_t){1}, 1);
        if (m->configs->variant == GRADSTEP_VARIANT_AUTO)
            assert_int_equal(model_info(m).variant, widest);
        m->configs->variant = GRADSTEP_VARIANT_SCALAR;
        model_restart(m);
        assert_int_equal(model_info(m).variant, GRADSTEP_VARIANT_SCALAR);
        model_close(m);
    }
}

TEST(the_variants_available_are_those_that_the_cpu_has) {
    bool has[GRADSTEP_VARIANT_NEON + 1] = {[GRADSTEP_VARIANT_SCALAR] = true};
#if defined(__x86_64__)
    has[GRADSTEP_VARIANT_AVX2] = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    has[GRADSTEP_VARIANT_AVX512] = __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    has[GRADSTEP_VARIANT_NEON] = true;
#endif
    gradstep_config config = config_from("adam");
    for (config.variant = GRADSTEP_VARIANT_SCALAR; config.variant < COUNT_OF(has);
         config.variant++) {
        assert_int_equal(gradstep_variant_available(config.variant), has[config.variant]);
        gradstep_optimizer *optimizer = NULL;
        assert_int_equal(gradstep_create(&config, NULL, 0, &optimizer),
                         has[config.variant] ? GRADSTEP_OK : GRADSTEP_ERROR_UNSUPPORTED);
        if (!has[config.variant]) ASSERT_MESSAGE(gradstep_variant_name(config.variant));
        gradstep_destroy(optimizer);
    }
}

TEST(a_small_step_stays_on_one_thread) {
    gradstep_config config = config_from("adam:threads=4");
    model *m = model_open(&config, (size_t[]){100, 4 * (size_t)PARAMETERS_A_THREAD}, 2);
    assert_int_equal(model_info(m).threads, threads_granted(4));
    model_rest(m, 1, true);
    assert_int_equal(model_info(m).threads, 1);
    model_close(m);
}

/* Adds 1 to each weight in the range, and the range's size to this thread's total. */
static _Thread_local size_t visited_here;
static void count_visit(void *context, size_t tensor, size_t begin, size_t count) {
    float *weights = ((model *)context)->tensors[tensor].weights;
    for (size_t i = begin; i < begin + count; i++) weights[i]++;
    visited_here += count;
}

TEST(threads_share_the_parameters_evenly_whatever_the_tensors) {
    static const size_t counts[] = {10, 4 * (size_t)PARAMETERS_A_THREAD, 0, 1000};
    gradstep_config config = config_from("adam:threads=4");
    model *m = model_open(&config, counts, COUNT_OF(counts));
    model_fill_weights(m, 0);
    ASSERT_OK(gradstep_visit(m->optimizer, count_visit, m));
    for (size_t t = 0; t < COUNT_OF(counts); t++)
        for (size_t i = 0; i < counts[t]; i++) ASSERT_EXACTLY(model_weight(m, t, i), 1);
    ASSERT_NEAR(visited_here * threads_granted(4), counts[1], 0.05 * (double)counts[1]);
    model_close(m);
}

typedef struct {
    pthread_t caller;
    int calls, calls_elsewhere, result;
} exchange_log;

/* As if three more shards had the same gradients. */
static int quadruple(void *context, uint64_t *sums, size_t count) {
    exchange_log *log = context;
    log->calls++;
    log->calls_elsewhere += !pthread_equal(pthread_self(), log->caller);
    for (size_t i = 0; i < count; i++) sums[i] *= 4;
    return log->result;
}

TEST(the_norm_alone_covers_all_shards) {
    model *m = model_open_flat("sgd", 100);
    model_draw_grads(m, 1);
    exchange_log log = {0};
    double norm = 0;
    ASSERT_OK(gradstep_set_norm_exchange(m->optimizer, quadruple, &log));
    ASSERT_OK(gradstep_grad_norm(m->optimizer, &norm));
    ASSERT_NEAR(norm / reference_norm(m), 2, 1e-6);
    log.result = 1;
    assert_int_equal(gradstep_grad_norm(m->optimizer, &norm), GRADSTEP_ERROR_EXCHANGE);
    model_close(m);
}

TEST(the_exchange_runs_once_a_step_on_the_calling_thread) {
    model *m = model_open_flat("adam:clip_norm=1,threads=3", 3 * (size_t)PARAMETERS_A_THREAD);
    exchange_log log = {.caller = pthread_self()};
    ASSERT_OK(gradstep_set_norm_exchange(m->optimizer, quadruple, &log));
    model_run(m, 1, 2);
    ASSERT_NEAR(model_info(m).grad_norm / reference_norm(m), 2, 1e-6);
    model_set_grad(m, 0, 0, NAN);
    assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_SKIPPED);
    model_rest(m, 0, true);
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_OK(gradstep_set_norm_exchange(m->optimizer, NULL, NULL));
    ASSERT_OK(gradstep_step(m->optimizer));
    assert_int_equal(log.calls, 4);
    assert_int_equal(log.calls_elsewhere, 0);
    model_close(m);
}

TEST(a_failed_exchange_changes_nothing) {
    model *m =
        model_open_flat("adam:clip_norm=1,zero_grads=1,threads=2", 2 * (size_t)PARAMETERS_A_THREAD);
    model_run(m, 1, 1);
    model_draw_grads(m, 2);
    uint64_t before = model_digest(m);
    double norm = reference_norm(m);
    ASSERT_OK(gradstep_set_norm_exchange(m->optimizer, quadruple, &(exchange_log){.result = 17}));
    assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_ERROR_EXCHANGE);
    ASSERT_MESSAGE("17");
    assert_int_equal(model_digest(m), before);
    ASSERT_EXACTLY(reference_norm(m), norm);
    model_close(m);
}

TEST(the_version_is_the_projects) { assert_string_equal(gradstep_version(), GRADSTEP_VERSION); }

TEST(a_weight_beyond_its_copys_range_is_held_at_the_end_and_reported) {
    enum { COUNT = 70 };
    const struct {
        const char *spec;
        float weight, copy;
        gradstep_status status;
    } rows[] = {{"sgd:copy=f16", 70000, 65504, GRADSTEP_NONFINITE},
                {"sgd:copy=f16", 65519, 65504, GRADSTEP_OK},
                {"adam:copy=f16,clip_norm=1,state=int8", -65520, -65504, GRADSTEP_NONFINITE},
                {"sgd:copy=f16,weights=bf16", 65536, 65504, GRADSTEP_NONFINITE},
                {"sgd:copy=bf16", 0x1p127F, 0x1p127F, GRADSTEP_OK},
                {"sgd:copy=bf16", -0x1.ffp127F, -0x1.fep127F, GRADSTEP_NONFINITE}};
    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        gradstep_config config = config_from(rows[r].spec);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, &(size_t){COUNT}, 1);
            for (size_t i = 0; i < COUNT; i++) {
                model_fill_weights(m, 1);
                reference_write(config.weights, m->tensors->weights, i, rows[r].weight);
                assert_int_equal(gradstep_step(m->optimizer), rows[r].status);
                ASSERT_EXACTLY(model_weight(m, 0, i), rows[r].weight);
                ASSERT_EXACTLY(reference_read(config.copy, m->tensors->copy, i), rows[r].copy);
            }
            model_close(m);
        }
    }
}

TEST(info_keeps_the_last_steps_rate_when_the_config_changes) {
    model *m = model_open_flat("sgd:lr=1,warmup_steps=4", 10);
    ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 2));
    ASSERT_EXACTLY(model_info(m).lr, 0.5);
    model_run(m, 1, 2);
    ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 8));
    ASSERT_EXACTLY(model_info(m).lr, 1);
    m->configs->lr = 4;
    ASSERT_OK(gradstep_change(m->optimizer, m->configs, 1, NULL, 0));
    ASSERT_EXACTLY(model_info(m).lr, 1);
    model_run(m, 3, 3);
    ASSERT_EXACTLY(model_info(m).lr, 3);
    model_close(m);
}

TEST(a_rate_of_zero_stops_a_schedule_that_has_a_floor) {
    model *m = model_open_flat("sgd:lr=1,schedule=cosine,decay_steps=2,min_lr=0.25", 10);
    model_run(m, 1, 3);
    uint64_t before = model_weights_digest(m);
    ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 0));
    model_run(m, 4, 4);
    assert_int_equal(model_weights_digest(m), before);
    ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 0.5));
    model_run(m, 5, 5);
    ASSERT_EXACTLY(model_info(m).lr, 0.25);
    model_close(m);
}

/* Each new config makes the optimizer work out its coefficients again. */
TEST(coefficients_kept_from_step_to_step_are_those_worked_out_anew) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        model *kept = model_open(&config, &(size_t){20}, 1),
              *anew = model_open(&config, &(size_t){20}, 1);
        for (uint64_t draw = 1; draw <= (is_emulated() ? 12 : 400); draw++) {
            ASSERT_OK(gradstep_change(anew->optimizer, anew->configs, 1, NULL, 0));
            model_run(anew, draw, draw);
            model_run(kept, draw, draw);
        }
        REQUIRE(model_digest(kept) == model_digest(anew), "%s differs", spec_of(&config));
        model_close(kept);
        model_close(anew);
    }
}

int run_optimizer(void) {
    const struct CMUnitTest optimizer[] = {
        cmocka_unit_test(each_group_has_its_own_rule_options_and_formats),
        cmocka_unit_test(a_new_rate_and_scale_apply_to_one_group_from_the_next_step),
        cmocka_unit_test(a_tensor_without_gradients_is_left_alone_and_its_count_waits),
        cmocka_unit_test(a_tensor_can_get_its_first_or_another_gradient_buffer_later),
        cmocka_unit_test(an_optimizer_without_parameters_steps),
        cmocka_unit_test(a_skipped_step_advances_neither_the_count_nor_the_schedule),
        cmocka_unit_test(the_average_is_that_of_the_weights_after_each_step),
        cmocka_unit_test(a_tensor_has_no_average_before_its_first_step),
        cmocka_unit_test(every_format_runs_on_the_best_variant_unless_told_otherwise),
        cmocka_unit_test(the_variants_available_are_those_that_the_cpu_has),
        cmocka_unit_test(a_small_step_stays_on_one_thread),
        cmocka_unit_test(threads_share_the_parameters_evenly_whatever_the_tensors),
        cmocka_unit_test(the_norm_alone_covers_all_shards),
        cmocka_unit_test(the_exchange_runs_once_a_step_on_the_calling_thread),
        cmocka_unit_test(a_failed_exchange_changes_nothing),
        cmocka_unit_test(the_version_is_the_projects),
        cmocka_unit_test(a_weight_beyond_its_copys_range_is_held_at_the_end_and_reported),
        cmocka_unit_test(info_keeps_the_last_steps_rate_when_the_config_changes),
        cmocka_unit_test(a_rate_of_zero_stops_a_schedule_that_has_a_floor),
        cmocka_unit_test(coefficients_kept_from_step_to_step_are_those_worked_out_anew),
    };
    return cmocka_run_group_tests(optimizer, NULL, NULL);
}
