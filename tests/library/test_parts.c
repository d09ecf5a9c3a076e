/* Steps in parts, and the norm alone. */
#include "allocations.h"
#include "judge.h"

static const size_t counts[] = {1100, 0, 65, 9000, 7};
enum { TENSORS = COUNT_OF(counts) };

/* As a backward pass would: a gradient is bound, used and let go. Tensor 0 is left for the end. */
static void step_backwards(model *m, size_t absent) {
    for (size_t i = TENSORS - 1; i > 0; i--) {
        model_rest(m, i, i == absent);
        ASSERT_OK(gradstep_step_part(m->optimizer, &i, 1));
        if (i % 2) model_rest(m, i, true);
    }
    ASSERT_OK(gradstep_step(m->optimizer));
}

TEST(a_step_in_parts_has_the_bits_of_a_whole_one_and_allocates_nothing) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.clip_norm = 0;
        config.skip_nonfinite = false;
        config.threads = 2;
        model *whole = model_open(&config, counts, TENSORS),
              *m = model_open(&config, counts, TENSORS);
        for (uint64_t draw = 1; draw <= 4; draw++) {
            model_rest(whole, 2, draw == 2);
            model_run(whole, draw, draw);
            model_draw_grads(m, draw);
            long calls = allocations.calls;
            step_backwards(m, draw == 2 ? 2 : 0);
            assert_int_equal(allocations.calls, calls);
        }
        /* Whole steps can follow. */
        for (size_t t = 0; t < TENSORS; t++) model_rest(m, t, false);
        model_run(whole, 5, 5);
        model_run(m, 5, 5);
        REQUIRE(model_digest(m) == model_digest(whole), "%s differs", spec_of(&config));
        model_close(m);
        model_close(whole);
    }
}

TEST(a_part_updates_its_tensors_at_once_and_reports_their_bad_gradients) {
    gradstep_config config = config_from("sgd:lr=1");
    model *m = model_open(&config, (size_t[]){2, 2, 2}, 3);
    model_fill_weights(m, 0);
    model_fill_grads(m, 1);
    model_set_grad(m, 2, 1, NAN);
    assert_int_equal(gradstep_step_part(m->optimizer, (size_t[]){2, 0}, 2), GRADSTEP_NONFINITE);
    for (size_t i = 0; i < 3; i++) ASSERT_EXACTLY(model_weight(m, i, 0), i == 1 ? 0 : -1);
    assert_int_equal(model_info(m).steps, 0);
    assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_NONFINITE);
    for (size_t i = 0; i < 3; i++) ASSERT_EXACTLY(model_weight(m, i, 0), -1);
    assert_int_equal(model_info(m).steps, 1);
    model_run(m, 1, 1);
    model_close(m);
}

TEST(a_refused_part_changes_nothing) {
    gradstep_config config = config_from("adam:lr=0.1,eps=0.5");
    model *m = model_open(&config, counts, TENSORS);
    model_run(m, 1, 1);
    ASSERT_INVALID(gradstep_step_part(m->optimizer, (size_t[]){0, 2, 0}, 3), "twice");
    ASSERT_INVALID(gradstep_step_part(m->optimizer, (size_t[]){3, TENSORS}, 2), "no tensor 5");
    ASSERT_INVALID(gradstep_step_part(m->optimizer, NULL, 1), "NULL");
    ASSERT_INVALID(gradstep_step_part(NULL, NULL, 0), "NULL");
    ASSERT_OK(judged_step(m));
    model_close(m);

    m = model_open_flat("adam:clip_norm=1", 10);
    ASSERT_INVALID(gradstep_step_part(m->optimizer, &(size_t){0}, 1), "clip_norm");
    model_close(m);
}

TEST(what_would_tear_a_step_waits_for_its_end) {
    model *m = model_open_flat("adam", 10);
    gradstep_state state = model_export(m, 0), view;
    gradstep_config clipping = config_from("adam:clip_norm=1");
    ASSERT_OK(gradstep_step_part(m->optimizer, &(size_t){0}, 1));
    ASSERT_INVALID(gradstep_step_part(m->optimizer, &(size_t){0}, 1), "twice");
    ASSERT_INVALID(gradstep_export(m->optimizer, 0, &state), "under way");
    ASSERT_INVALID(gradstep_import(m->optimizer, 0, &state), "under way");
    ASSERT_INVALID(gradstep_get_state(m->optimizer, 0, &view), "under way");
    ASSERT_INVALID(gradstep_change(m->optimizer, &clipping, 1, NULL, 0), "under way");
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_OK(gradstep_export(m->optimizer, 0, &state));
    assert_int_equal(state.steps, 1);
    state_free(&state);
    model_close(m);
}

TEST(the_norm_alone_is_that_of_a_step_and_changes_nothing) {
    const gradstep_config configs[] = {config_from("adam:threads=3,zero_grads=1,grad_scale=3"),
                                       config_from("sgd:threads=3,grads=bf16")};
    model *m = model_open_groups(configs, 2, counts, TENSORS);
    model_rest(m, 2, true);
    model_draw_grads(m, 1);
    uint64_t before = model_digest(m);
    double norm = 0;
    ASSERT_OK(gradstep_grad_norm(m->optimizer, &norm));
    ASSERT_NEAR(norm / reference_norm(m), 1, 1e-6);
    assert_int_equal(model_digest(m), before);

    m->configs[0].skip_nonfinite = m->configs[1].skip_nonfinite = true;
    ASSERT_OK(gradstep_change(m->optimizer, m->configs, 2, NULL, 0));
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_EXACTLY(model_info(m).grad_norm, norm);

    model_set_grad(m, 3, 8999, INFINITY);
    assert_int_equal(gradstep_grad_norm(m->optimizer, &norm), GRADSTEP_NONFINITE);
    assert_true(isinf(norm));
    ASSERT_INVALID(gradstep_grad_norm(m->optimizer, NULL), "NULL");
    model_close(m);
}

TEST(a_replica_is_clipped_by_the_norm_and_adds_nothing_to_it) {
    gradstep_config config = config_from("sgd:lr=1,clip_norm=1");
    model *m = model_open(&config, (size_t[]){1, 1}, 2);
    m->tensors[1].is_replica = true;
    ASSERT_OK(gradstep_change(m->optimizer, NULL, 0, m->tensors, 2));
    model_fill_weights(m, 0);
    model_fill_grads(m, 4);
    ASSERT_OK(gradstep_step(m->optimizer));
    ASSERT_EXACTLY(model_info(m).grad_norm, 4);
    ASSERT_EXACTLY(model_weight(m, 1, 0), -1);
    model_close(m);
}

int run_parts(void) {
    const struct CMUnitTest parts[] = {
        cmocka_unit_test(a_step_in_parts_has_the_bits_of_a_whole_one_and_allocates_nothing),
        cmocka_unit_test(a_part_updates_its_tensors_at_once_and_reports_their_bad_gradients),
        cmocka_unit_test(a_refused_part_changes_nothing),
        cmocka_unit_test(what_would_tear_a_step_waits_for_its_end),
        cmocka_unit_test(the_norm_alone_is_that_of_a_step_and_changes_nothing),
        cmocka_unit_test(a_replica_is_clipped_by_the_norm_and_adds_nothing_to_it),
    };
    return cmocka_run_group_tests(parts, NULL, NULL);
}
