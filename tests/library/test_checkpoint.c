/* Export and import of state. */
#include "judge.h"

static const size_t counts[] = {1100, 0, 65};
enum { TENSORS = COUNT_OF(counts) };

static void save_destroy_and_restore(model *m) {
    gradstep_state saved[TENSORS];
    for (size_t i = 0; i < TENSORS; i++) saved[i] = model_export(m, i);
    model_restart(m);
    for (size_t i = 0; i < TENSORS; i++) {
        ASSERT_OK(gradstep_import(m->optimizer, i, &saved[i]));
        state_free(&saved[i]);
    }
}

/* The last tensor misses a step, so its count differs from the optimizer's. */
static void run_first_half(model *m) {
    model_rest(m, TENSORS - 1, true);
    model_run(m, 1, 1);
    model_rest(m, TENSORS - 1, false);
    model_run(m, 2, 3);
}

TEST(a_resumed_run_equals_the_unbroken_one_on_any_variant) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        model *unbroken = model_open(&config, counts, TENSORS);
        run_first_half(unbroken);
        model_run(unbroken, 4, 6);
        FOR_EACH_VARIANT(variant) {
            model *resumed = model_open(&config, counts, TENSORS);
            run_first_half(resumed);
            resumed->configs->variant = variant;
            save_destroy_and_restore(resumed);
            assert_int_equal(model_info(resumed).steps, 3);
            model_run(resumed, 4, 6);
            REQUIRE(model_digest(resumed) == model_digest(unbroken), "%s differs when resumed",
                    spec_of(resumed->configs));
            model_close(resumed);
        }
        model_close(unbroken);
    }
}

TEST(resetting_one_tensor_leaves_the_others_and_the_schedule_as_they_were) {
    gradstep_config config = config_from("adam:lr=0.1,warmup_steps=10");
    model *m = model_open(&config, counts, TENSORS);
    model_run(m, 1, 3);
    gradstep_state before = model_export(m, 0), fresh = state_allocate(&config, counts[2]);
    ASSERT_OK(gradstep_import(m->optimizer, 2, &fresh));
    assert_int_equal(model_info(m).steps, 3);
    gradstep_state after = model_export(m, 0);
    assert_int_equal(after.steps, 3);
    assert_int_equal(after.optimizer_steps, 3);
    assert_memory_equal(after.m, before.m, before.m_bytes);
    assert_memory_equal(after.v, before.v, before.v_bytes);
    model_run(m, 4, 4);
    ASSERT_NEAR(model_info(m).lr, 0.04, 1e-12);
    judged_step(m);
    state_free(&before);
    state_free(&fresh);
    state_free(&after);
    model_close(m);
}

TEST(a_step_waits_until_all_of_an_earlier_checkpoint_is_in) {
    gradstep_config config = config_from("momentum:lr=0.1,warmup_steps=10");
    for (uint64_t saved_at = 0; saved_at <= 2; saved_at += 2) {
        model *m = model_open(&config, counts, TENSORS);
        model_run(m, 1, saved_at);
        gradstep_state saved[TENSORS];
        for (size_t i = 0; i < TENSORS; i++) saved[i] = model_export(m, i);
        model_run(m, 3, 5);
        for (size_t i = 0; i < TENSORS; i++) {
            if (i > 0 && saved_at > 0)
                ASSERT_INVALID(gradstep_step(m->optimizer), "tensor 0 has 2, and tensor 2 has 5");
            ASSERT_OK(gradstep_import(m->optimizer, i, &saved[i]));
            state_free(&saved[i]);
        }
        assert_int_equal(model_info(m).steps, saved_at);
        ASSERT_OK(judged_step(m));
        model_close(m);
    }
}

TEST(a_state_is_saved_and_loaded_where_it_lies) {
    static const char spec[] = "adamw:lr=0.1,weights=bf16,master=split,state=int8,average=0.9";
    model *saved = model_open_flat(spec, 1100), *loaded = model_open_flat(spec, 1100);
    model_run(saved, 1, 3);
    gradstep_state from, to;
    ASSERT_OK(gradstep_get_state(saved->optimizer, 0, &from));
    ASSERT_OK(gradstep_get_state(loaded->optimizer, 0, &to));
    memcpy(loaded->tensors->weights, saved->tensors->weights, 1100 * sizeof(uint16_t));
    memcpy(to.m, from.m, to.m_bytes);
    memcpy(to.v, from.v, to.v_bytes);
    memcpy(to.average, from.average, to.average_bytes);
    memcpy(to.remainder, from.remainder, to.remainder_bytes);
    to.steps = from.steps;
    to.optimizer_steps = from.optimizer_steps;
    ASSERT_OK(gradstep_import(loaded->optimizer, 0, &to));
    model_run(saved, 4, 4);
    model_run(loaded, 4, 4);
    assert_int_equal(model_digest(loaded), model_digest(saved));
    model_close(saved);
    model_close(loaded);
}

/* Cut to 32 bits, these counts would bring back the bias correction and the warm-up. */
TEST(step_counts_go_past_2_to_the_32) {
    static const uint64_t starts[] = {255, (1 << 24) - 1, UINT32_MAX, UINT64_C(1) << 53};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        model *m = model_open_flat("adam:lr=0.1,average=0.9,warmup_steps=100", 70);
        model_run(m, 1, 2);
        gradstep_state state = model_export(m, 0);
        state.steps = state.optimizer_steps = starts[i];
        ASSERT_OK(gradstep_import(m->optimizer, 0, &state));
        for (int step = 0; step < 3; step++) judged_step(m);
        assert_int_equal(model_info(m).steps, starts[i] + 3);
        state_free(&state);
        model_close(m);
    }
}

static void expect_nearest(const float *stored, const float *exact, size_t count, double spacing) {
    for (size_t i = 0; i < count; i++)
        ASSERT_NEAR(stored[i], exact[i], spacing / 2 * fabsf(exact[i]) + 1e-6);
}

TEST(f32_arrays_go_into_a_compact_state_rounded_to_nearest) {
    enum { COUNT = 1100 };
    static const char *const specs[] = {"adam:state=bf16", "adam:state=int8,seed=3"};
    static const double spacings[] = {0x1p-7, 0x1p-3};
    model *source = model_open_flat("adam:beta2=0.5", COUNT);
    model_run(source, 1, 3);
    gradstep_state exact = model_export(source, 0);
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        model *m = model_open_flat(specs[i], COUNT);
        ASSERT_OK(gradstep_import(m->optimizer, 0, &exact));
        gradstep_state stored = model_export_f32(m, 0);
        assert_int_equal(stored.steps, 3);
        expect_nearest(stored.m, exact.m, COUNT, spacings[i]);
        expect_nearest(stored.v, exact.v, COUNT, spacings[i]);
        state_free(&stored);
        model_close(m);
    }
    state_free(&exact);
    model_close(source);
}

static void expect_refused(model *m, gradstep_state state, const char *words) {
    uint64_t before = model_digest(m);
    ASSERT_INVALID(gradstep_import(m->optimizer, 0, &state), words);
    assert_int_equal(model_digest(m), before);
}

TEST(a_state_for_something_else_is_refused) {
    const struct {
        const char *spec;
        size_t count;
        const char *words;
    } rows[] = {{"adamw:average=0.9,state=int8", 100, "adamw"},
                {"adam:average=0.9,state=int8", 101, "101"},
                {"adam:average=0.9,state=bf16", 100, "format"},
                {"adam:state=int8", 100, "average"}};
    model *m = model_open_flat("adam:average=0.9,state=int8", 100);
    model_run(m, 1, 2);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        gradstep_config config = config_from(rows[i].spec);
        gradstep_state state = state_allocate(&config, rows[i].count);
        expect_refused(m, state, rows[i].words);
        ASSERT_INVALID(gradstep_export(m->optimizer, 0, &state), rows[i].words);
        assert_int_equal(state.steps, 0);
        state_free(&state);
    }
    model_close(m);
}

TEST(a_damaged_state_is_refused) {
    model *m = model_open_flat("adam", 100);
    model_run(m, 1, 2);
    gradstep_state good = state_allocate(m->configs, 100), damaged[6];
    for (size_t i = 0; i < COUNT_OF(damaged); i++) damaged[i] = good;
    damaged[0].v = NULL;
    damaged[1].v = good.m;
    damaged[2].m = m->tensors->weights;
    damaged[3].m_bytes--;
    damaged[4].steps = UINT64_MAX;
    damaged[5].reserved[1] = 1;
    static const char *const words[] = {"NULL", "overlap", "overlap", "bytes", "steps", "reserved"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) expect_refused(m, damaged[i], words[i]);

    static const float impossible[] = {NAN, INFINITY, -1};
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
        ((float *)good.v)[99] = impossible[i];
        expect_refused(m, good, "v[99]");
    }
    ((float *)good.m)[64] = NAN;
    expect_refused(m, good, "m[64]");
    state_free(&good);
    model_close(m);
}

int run_checkpoint(void) {
    const struct CMUnitTest checkpoint[] = {
        cmocka_unit_test(a_resumed_run_equals_the_unbroken_one_on_any_variant),
        cmocka_unit_test(resetting_one_tensor_leaves_the_others_and_the_schedule_as_they_were),
        cmocka_unit_test(a_step_waits_until_all_of_an_earlier_checkpoint_is_in),
        cmocka_unit_test(a_state_is_saved_and_loaded_where_it_lies),
        cmocka_unit_test(step_counts_go_past_2_to_the_32),
        cmocka_unit_test(f32_arrays_go_into_a_compact_state_rounded_to_nearest),
        cmocka_unit_test(a_state_for_something_else_is_refused),
        cmocka_unit_test(a_damaged_state_is_refused),
    };
    return cmocka_run_group_tests(checkpoint, NULL, NULL);
}
