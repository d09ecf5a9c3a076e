/* Bad arguments give a status and a message, and change nothing. */
#include "model.h"

#include <pthread.h>

static float memory[4096];

static gradstep_status try_create(const char *spec, const gradstep_tensor *tensors, size_t count) {
    gradstep_config config = config_from(spec);
    gradstep_optimizer *optimizer = NULL;
    gradstep_status status = gradstep_create(&config, tensors, count, &optimizer);
    assert_int_equal(optimizer != NULL, status == GRADSTEP_OK);
    gradstep_destroy(optimizer);
    return status;
}

TEST(null_is_refused_everywhere) {
    model *m = model_open_flat("adam", 10);
    gradstep_config *config = m->configs;
    gradstep_optimizer *none = NULL;
    gradstep_state state = model_export(m, 0);
    gradstep_info info;
    char spec[GRADSTEP_SPEC_BYTES];
    ASSERT_INVALID(gradstep_config_init(NULL, GRADSTEP_ADAM), "NULL");
    ASSERT_INVALID(gradstep_config_parse(NULL, "adam"), "NULL");
    ASSERT_INVALID(gradstep_config_parse(config, NULL), "NULL");
    ASSERT_INVALID(gradstep_config_format(NULL, spec, sizeof spec), "NULL");
    ASSERT_INVALID(gradstep_config_format(config, NULL, sizeof spec), "NULL");
    ASSERT_INVALID(gradstep_get_config(NULL, 0, config), "NULL");
    ASSERT_INVALID(gradstep_get_config(m->optimizer, 0, NULL), "NULL");
    ASSERT_INVALID(gradstep_get_state(NULL, 0, &state), "NULL");
    ASSERT_INVALID(gradstep_get_state(m->optimizer, 0, NULL), "NULL");
    ASSERT_INVALID(gradstep_grad_norm(NULL, &(double){0}), "NULL");
    ASSERT_INVALID(gradstep_create(NULL, m->tensors, 1, &none), "NULL");
    ASSERT_INVALID(gradstep_create(config, NULL, 1, &none), "NULL");
    ASSERT_INVALID(gradstep_create(config, m->tensors, 1, NULL), "NULL");
    ASSERT_INVALID(gradstep_step(NULL), "NULL");
    ASSERT_INVALID(gradstep_set_lr(NULL, 0, 1), "NULL");
    ASSERT_INVALID(gradstep_set_grad_scale(NULL, 0, 1), "NULL");
    ASSERT_INVALID(gradstep_set_grads(NULL, 0, memory), "NULL");
    ASSERT_INVALID(gradstep_set_norm_exchange(NULL, NULL, NULL), "NULL");
    ASSERT_INVALID(gradstep_get_info(NULL, 0, &info), "NULL");
    ASSERT_INVALID(gradstep_get_info(m->optimizer, 0, NULL), "NULL");
    ASSERT_INVALID(gradstep_visit(NULL, NULL, NULL), "NULL");
    ASSERT_INVALID(gradstep_visit(m->optimizer, NULL, NULL), "NULL");
    ASSERT_INVALID(gradstep_state_init(NULL, config, 1), "NULL");
    ASSERT_INVALID(gradstep_state_init(&state, NULL, 1), "NULL");
    ASSERT_INVALID(gradstep_export(NULL, 0, &state), "NULL");
    ASSERT_INVALID(gradstep_export(m->optimizer, 0, NULL), "NULL");
    ASSERT_INVALID(gradstep_import(NULL, 0, &state), "NULL");
    ASSERT_INVALID(gradstep_import(m->optimizer, 0, NULL), "NULL");
    ASSERT_INVALID(gradstep_update(NULL, m->tensors, &state, 0, 1), "NULL");
    ASSERT_INVALID(gradstep_update(config, NULL, &state, 0, 1), "NULL");
    ASSERT_INVALID(gradstep_update(config, m->tensors, NULL, 0, 1), "NULL");
    assert_true(isnan(gradstep_config_lr(NULL, 1)));
    assert_null(gradstep_get_average(NULL, 0));
    gradstep_destroy(NULL);
    state_free(&state);
    model_close(m);
}

static void expect_config_refused(const gradstep_config *config, const char *words) {
    gradstep_optimizer *optimizer;
    gradstep_state state = {0};
    char spec[GRADSTEP_SPEC_BYTES];
    ASSERT_INVALID(gradstep_create(config, NULL, 0, &optimizer), words);
    ASSERT_INVALID(gradstep_state_init(&state, config, 1), words);
    ASSERT_INVALID(gradstep_update(config, &(gradstep_tensor){0}, &state, 0, 0), words);
    ASSERT_INVALID(gradstep_config_format(config, spec, sizeof spec), words);
    assert_true(isnan(gradstep_config_lr(config, 1)));
}

TEST(a_config_that_was_never_initialized_is_refused) {
    gradstep_config config = {.rule = GRADSTEP_ADAM, .lr = 0.1};
    expect_config_refused(&config, "gradstep_config_init");
    memset(&config, 0xab, sizeof config);
    expect_config_refused(&config, "gradstep_config_init");
    ASSERT_INVALID(gradstep_config_init(&config, (gradstep_rule)99), "99");
}

TEST(fields_set_by_hand_are_checked_like_a_spec) {
    static const char *const words[] = {"lr",       "beta2", "state",       "variant",
                                        "nesterov", "rule",  "decay_steps", "reserved"};
    gradstep_config configs[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++) configs[i] = config_from("adam");
    configs[0].lr = NAN;
    configs[1].beta2 = 1;
    configs[2].state = GRADSTEP_FORMAT_F16;
    configs[3].variant = (gradstep_variant)99;
    configs[4].nesterov = true;
    configs[5].rule = (gradstep_rule)99;
    configs[6].schedule = GRADSTEP_SCHEDULE_COSINE;
    configs[7].reserved[COUNT_OF(configs->reserved) - 1] = 1;
    for (size_t i = 0; i < COUNT_OF(words); i++) expect_config_refused(&configs[i], words[i]);
}

TEST(a_bad_tensor_is_refused_by_its_number) {
    float *w = memory + 100, *g = memory + 200, *copy = memory + 300;
    const struct {
        gradstep_tensor tensor;
        const char *words;
    } rows[] = {
        {{.grads = g, .copy = copy, .count = 8}, "weights"},
        {{.weights = w, .grads = g, .count = 8}, "copy"},
        {{.weights = (char *)w + 2, .grads = g, .copy = copy, .count = 8}, "aligned"},
        {{.weights = w, .grads = g, .copy = (char *)copy + 1, .count = 8}, "aligned"},
        {{.weights = w, .grads = g, .copy = copy, .count = SIZE_MAX}, "overflow"},
        {{.weights = w, .grads = g, .copy = copy, .count = SIZE_MAX / 4 + 2}, "overflow"},
        {{.weights = w, .grads = g, .copy = copy, .count = 8, .group = 1}, "group"},
        {{.weights = w, .grads = g, .copy = copy, .count = 8, .offset = 1000}, "GRADSTEP_BLOCK"},
        {{.weights = w, .grads = g, .copy = copy, .count = 8, .reserved[2] = 1}, "reserved"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const gradstep_tensor tensors[] = {{0}, rows[i].tensor};
        ASSERT_INVALID(try_create("adam:copy=bf16", tensors, 2), rows[i].words);
        ASSERT_MESSAGE("tensor 1");
    }
    ASSERT_INVALID(try_create("adam", &(gradstep_tensor){0}, SIZE_MAX), "overflow");
}

/* Buffers 0 to 3 are the weights and gradients of two tensors. */
static bool any_forbidden_overlap(const size_t begin[4], const size_t count[2], bool zero_grads) {
    for (size_t a = 0; a < 4; a++) {
        for (size_t b = 0; b < a; b++) {
            bool overlap = begin[a] < begin[b] + count[b / 2] && begin[b] < begin[a] + count[a / 2];
            if (overlap && (zero_grads || a % 2 == 0 || b % 2 == 0)) return true;
        }
    }
    return false;
}

TEST(exactly_the_overlaps_with_a_written_buffer_are_refused) {
    random_stream random = random_start(0, 0);
    for (int trial = 0; trial < 3000; trial++) {
        size_t begin[4], count[2];
        for (size_t i = 0; i < 4; i++) begin[i] = random_below(&random, 24);
        for (size_t i = 0; i < 2; i++) count[i] = 1 + random_below(&random, 6);
        gradstep_config config = config_from(trial % 2 ? "sgd:zero_grads=1" : "sgd");
        gradstep_status expected = any_forbidden_overlap(begin, count, config.zero_grads)
                                       ? GRADSTEP_ERROR_INVALID
                                       : GRADSTEP_OK;
        gradstep_tensor tensors[] = {
            {.weights = memory + begin[0], .grads = memory + begin[1], .count = count[0]},
            {.weights = memory + begin[2], .grads = memory + begin[3], .count = count[1]}};
        assert_int_equal(try_create(spec_of(&config), tensors, 2), expected);

        /* The same, when the last gradients come later. */
        tensors[1].grads = NULL;
        gradstep_optimizer *optimizer = NULL;
        gradstep_status status = gradstep_create(&config, tensors, 2, &optimizer);
        if (status == GRADSTEP_OK) status = gradstep_set_grads(optimizer, 1, memory + begin[3]);
        assert_int_equal(status, expected);
        if (expected != GRADSTEP_OK) ASSERT_MESSAGE("overlap");
        gradstep_destroy(optimizer);
    }
}

TEST(a_copy_may_not_lie_on_the_gradients) {
    gradstep_tensor tensor = {
        .weights = memory, .grads = memory + 8, .copy = memory + 15, .count = 8};
    ASSERT_INVALID(try_create("sgd:copy=f16", &tensor, 1), "overlap");
}

TEST(groups_must_agree_on_what_concerns_the_whole_step) {
    static const char *const keys[] = {"variant", "threads", "clip_norm", "skip_nonfinite"};
    static const char *const specs[] = {"sgd:variant=scalar", "sgd:threads=2", "sgd:clip_norm=1",
                                        "sgd:skip_nonfinite=1"};
    gradstep_optimizer *optimizer;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const gradstep_config configs[] = {config_from("adam"), config_from(specs[i])};
        ASSERT_INVALID(gradstep_create_groups(configs, 2, NULL, 0, &optimizer), keys[i]);
    }
    const gradstep_config unused = config_from("adam");
    ASSERT_INVALID(gradstep_create_groups(&unused, 0, NULL, 0, &optimizer), "groups");
}

TEST(a_refused_call_leaves_the_run_as_it_was) {
    model *m = model_open_flat("adam:lr=0.1,eps=0.5", 100);
    model *undisturbed = model_open_flat("adam:lr=0.1,eps=0.5", 100);
    model_run(m, 1, 2);
    gradstep_state state = state_allocate(m->configs, 100);
    ASSERT_INVALID(gradstep_set_lr(m->optimizer, 0, -1), "lr");
    ASSERT_INVALID(gradstep_set_lr(m->optimizer, 0, NAN), "lr");
    ASSERT_INVALID(gradstep_set_lr(m->optimizer, 1, 0.5), "group 1");
    ASSERT_INVALID(gradstep_set_grad_scale(m->optimizer, 0, INFINITY), "grad_scale");
    ASSERT_INVALID(gradstep_set_grads(m->optimizer, 1, memory), "tensor 1");
    ASSERT_INVALID(gradstep_set_grads(m->optimizer, 0, (char *)memory + 1), "aligned");
    ASSERT_INVALID(gradstep_set_grads(m->optimizer, 0, m->tensors->weights), "overlap");
    ASSERT_INVALID(gradstep_get_info(m->optimizer, 1, &(gradstep_info){0}), "group 1");
    ASSERT_INVALID(gradstep_import(m->optimizer, 1, &state), "tensor 1");
    ASSERT_INVALID(gradstep_export(m->optimizer, 1, &state), "tensor 1");
    ASSERT_INVALID(gradstep_state_init(&state, m->configs, SIZE_MAX / 2), "overflow");
    assert_null(gradstep_get_average(m->optimizer, 0));
    ASSERT_MESSAGE("average");
    assert_true(isnan(gradstep_config_lr(m->configs, 0)));
    model_run(m, 3, 4);
    model_run(undisturbed, 1, 4);
    assert_int_equal(model_digest(m), model_digest(undisturbed));
    state_free(&state);
    model_close(m);
    model_close(undisturbed);
}

TEST(a_range_that_cannot_be_updated_alone_is_refused) {
    const struct {
        const char *spec;
        size_t begin, count;
        const char *words;
    } rows[] = {{"adam", 2000, 1, "2000"},
                {"adam", 2001, 0, "2001"},
                {"adam", 2, SIZE_MAX, "overflow"},
                {"adam:state=int8", 64, 1936, "GRADSTEP_BLOCK"},
                {"sgd:weights=bf16", 0, 1000, "GRADSTEP_BLOCK"},
                {"adam:clip_norm=1", 0, 2000, "clip_norm"},
                {"adam:skip_nonfinite=1", 0, 2000, "skip_nonfinite"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        model *m = model_open_flat(rows[i].spec, 2000);
        m->tensors->id = 1;
        model_draw_grads(m, 0);
        uint64_t before = model_weights_digest(m);
        gradstep_state state = state_allocate(m->configs, 2000);
        ASSERT_INVALID(
            gradstep_update(m->configs, m->tensors, &state, rows[i].begin, rows[i].count),
            rows[i].words);
        assert_int_equal(model_weights_digest(m), before);
        state_free(&state);
        model_close(m);
    }
}

TEST(a_range_that_is_rounded_stochastically_needs_its_tensors_id) {
    static const char *const specs[] = {"adam:state=bf16", "sgd:weights=bf16"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        model *m = model_open_flat(specs[i], 100);
        gradstep_state state = model_export(m, 0);
        ASSERT_INVALID(gradstep_update(m->configs, m->tensors, &state, 0, 100), "id is 0");
        state_free(&state);
        model_close(m);
    }
}

TEST(a_range_needs_state_in_the_configs_own_format) {
    model *m = model_open_flat("adam:state=bf16", 100);
    gradstep_state state = model_export_f32(m, 0);
    m->tensors->id = 1;
    ASSERT_INVALID(gradstep_update(m->configs, m->tensors, &state, 0, 100), "format");
    state_free(&state);
    model_close(m);
}

static void *fail_elsewhere(void *unused) {
    (void)gradstep_step(NULL);
    return unused;
}

TEST(each_thread_has_its_own_last_error) {
    ASSERT_INVALID(gradstep_config_parse(&(gradstep_config){0}, "adan"), "adan");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    ASSERT_MESSAGE("adan");
}

int run_arguments(void) {
    const struct CMUnitTest arguments[] = {
        cmocka_unit_test(null_is_refused_everywhere),
        cmocka_unit_test(a_config_that_was_never_initialized_is_refused),
        cmocka_unit_test(fields_set_by_hand_are_checked_like_a_spec),
        cmocka_unit_test(a_bad_tensor_is_refused_by_its_number),
        cmocka_unit_test(exactly_the_overlaps_with_a_written_buffer_are_refused),
        cmocka_unit_test(a_copy_may_not_lie_on_the_gradients),
        cmocka_unit_test(groups_must_agree_on_what_concerns_the_whole_step),
        cmocka_unit_test(a_refused_call_leaves_the_run_as_it_was),
        cmocka_unit_test(a_range_that_cannot_be_updated_alone_is_refused),
        cmocka_unit_test(a_range_that_is_rounded_stochastically_needs_its_tensors_id),
        cmocka_unit_test(a_range_needs_state_in_the_configs_own_format),
        cmocka_unit_test(each_thread_has_its_own_last_error),
    };
    return cmocka_run_group_tests(arguments, NULL, NULL);
}
