/* gradstep_change, and state that the caller owns. */
#include "allocations.h"
#include "judge.h"

static const size_t counts[] = {1100, 0, 65, 3000};
enum { TENSORS = COUNT_OF(counts) };

static gradstep_status change_configs(model *m) {
    return gradstep_change(m->optimizer, m->configs, m->group_count, NULL, 0);
}

static gradstep_status change_tensors(model *m) {
    return gradstep_change(m->optimizer, NULL, 0, m->tensors, m->tensor_count);
}

static void give_states(model *m, gradstep_state *states) {
    for (size_t i = 0; i < m->tensor_count; i++) {
        states[i] = state_allocate(model_config(m, i), m->tensors[i].count);
        m->tensors[i].state = &states[i];
    }
    model_restart(m);
}

static void close_with_states(model *m) {
    for (size_t i = 0; i < m->tensor_count; i++) state_free(m->tensors[i].state);
    model_close(m);
}

static void swap(void **a, void **b) {
    void *was_a = *a;
    *a = *b;
    *b = was_a;
}

TEST(every_hyperparameter_applies_from_the_next_step_with_no_allocation) {
    static const char *const changes[] = {"lr=0.3",
                                          "beta1=0.4",
                                          "beta2=0.6",
                                          "eps=0.5",
                                          "weight_decay=0.3",
                                          "dampening=0.5",
                                          "nesterov=1,eps_inside=1",
                                          "grad_scale=-2",
                                          "clip_norm=3",
                                          "skip_nonfinite=1",
                                          "loop=x2",
                                          "warmup_steps=40",
                                          "schedule=linear,decay_steps=30"};
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        for (size_t i = 0; i < COUNT_OF(changes); i++) {
            gradstep_config config = config_from(gradstep_rule_name(rule));
            add_options(&config, "start=zero");
            model *m = model_open(&config, counts, 1);
            model_run(m, 1, 3);
            add_options(m->configs, changes[i]);
            add_options(m->configs, "lr=0.1,eps=0.25");
            long calls = allocations.calls;
            ASSERT_OK(change_configs(m));
            assert_int_equal(allocations.calls, calls);
            for (int step = 0; step < 2; step++) ASSERT_OK(judged_step(m));
            model_close(m);
        }
    }
}

TEST(the_thread_limit_the_variant_and_zero_grads_can_change_too) {
    const size_t count = 4 * (size_t)PARAMETERS_A_THREAD;
    model *m = model_open_flat("momentum:threads=1", count);
    model *plain = model_open_flat("momentum:threads=1", count);
    static const uint32_t limits[] = {3, 1, 4, 2};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        m->configs->threads = limits[i];
        m->configs->variant = i == 2 ? GRADSTEP_VARIANT_SCALAR : gradstep_variant_best();
        m->configs->zero_grads = i == 3;
        ASSERT_OK(change_configs(m));
        assert_int_equal(model_info(m).threads, threads_granted(limits[i]));
        assert_int_equal(model_info(m).variant, m->configs->variant);
        model_run(m, i, i);
        assert_int_equal(model_grad(m, 0, count - 1) == 0, i == 3);
    }
    model_run(plain, 0, COUNT_OF(limits) - 1);
    assert_int_equal(model_digest(m), model_digest(plain));
    model_close(plain);
    model_close(m);
}

TEST(what_the_buffers_follow_cannot_change) {
    static const char *const rows[][2] = {{"adamw:weights=bf16", "the rule"},
                                          {"adam:weights=bf16,state=bf16", "state"},
                                          {"adam", "weights"},
                                          {"adam:weights=bf16,master=split", "master"},
                                          {"adam:weights=bf16,grads=f16", "grads"},
                                          {"adam:weights=bf16,copy=f16", "copy"},
                                          {"adam:weights=bf16,average=0.9", "average"}};
    gradstep_config configs[] = {config_from("adam:weights=bf16"),
                                 config_from("adam:weights=bf16")};
    model *m = model_open_groups(configs, 2, counts, TENSORS);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        configs[1] = config_from(rows[i][0]);
        ASSERT_INVALID(gradstep_change(m->optimizer, configs, 2, NULL, 0), rows[i][1]);
    }
    configs[1] = config_from("adam:weights=bf16,clip_norm=1");
    ASSERT_INVALID(gradstep_change(m->optimizer, configs, 2, NULL, 0), "clip_norm");
    ASSERT_INVALID(gradstep_change(m->optimizer, configs, 1, NULL, 0), "too few");
    ASSERT_INVALID(gradstep_change(m->optimizer, NULL, 0, m->tensors, 1), "too few");
    ASSERT_OK(gradstep_change(m->optimizer, NULL, 7, NULL, 7));
    ASSERT_INVALID(gradstep_change(NULL, NULL, 0, NULL, 0), "NULL");

    const gradstep_tensor first = m->tensors[0];
    m->tensors->count--;
    ASSERT_INVALID(change_tensors(m), "count");
    m->tensors[0] = first;
    m->tensors->group = 1;
    ASSERT_INVALID(change_tensors(m), "group");
    m->tensors[0] = first;
    m->tensors->state = &(gradstep_state){0};
    ASSERT_INVALID(change_tensors(m), "owner");
    m->tensors[0] = first;
    ASSERT_OK(judged_step(m));
    model_close(m);
}

TEST(buffers_are_checked_as_a_whole_so_two_can_be_swapped) {
    static const char *const specs[] = {"adam:lr=0.1,eps=0.5", "adam:lr=0.1,eps=0.5,zero_grads=1"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gradstep_config config = config_from(specs[i]);
        model *m = model_open(&config, (size_t[]){2000, 2000}, 2);
        model_run(m, 1, 2);
        swap(&m->tensors[0].grads, &m->tensors[1].grads);
        long calls = allocations.calls;
        ASSERT_OK(change_tensors(m));
        if (!config.zero_grads) assert_int_equal(allocations.calls, calls);
        model_draw_grads(m, 3);
        ASSERT_OK(judged_step(m));
        swap(&m->tensors[0].weights, &m->tensors[1].grads);
        ASSERT_OK(change_tensors(m));
        model_draw_grads(m, 4);
        ASSERT_OK(judged_step(m));
        model_close(m);
    }
}

TEST(a_refused_change_leaves_configs_and_buffers_as_they_were) {
    gradstep_config config = config_from("adam:lr=0.1,eps=0.5,average=0.9");
    model *m = model_open(&config, (size_t[]){70, 70}, 2);
    model_run(m, 1, 1);
    config.lr = 5;
    float spare[70];
    gradstep_state state;
    ASSERT_OK(gradstep_get_state(m->optimizer, 0, &state));
    gradstep_tensor bad[4][2];
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        memcpy(bad[i], m->tensors, sizeof bad[i]);
        bad[i][0].grads = spare;
    }
    bad[0][1].grads = m->tensors[0].weights;
    bad[1][1].grads = state.average;
    bad[2][1].weights = spare;
    bad[3][1].weights = state.average;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ASSERT_INVALID(gradstep_change(m->optimizer, &config, 1, bad[i], 2), "overlap");
        ASSERT_OK(judged_step(m));
    }
    model_close(m);
}

static gradstep_status add_the_rest(model *m) {
    return gradstep_change(m->optimizer, m->configs, m->group_count, m->tensors, m->tensor_count);
}

/* An optimizer for the first tensor and group alone. */
static void start_with_first(model *m) {
    gradstep_destroy(m->optimizer);
    ASSERT_OK(gradstep_create(m->configs, m->tensors, 1, &m->optimizer));
}

TEST(added_tensors_and_groups_step_as_if_they_had_sat_out_until_then) {
    gradstep_config configs[2];
    for (size_t i = 0; nth_case(i, &configs[0]); i += 3) {
        configs[1] = config_from("adam:lr=0.1,state=int8,warmup_steps=9");
        configs[1].clip_norm = configs[0].clip_norm;
        configs[1].skip_nonfinite = configs[0].skip_nonfinite;
        model *whole = model_open_groups(configs, 2, counts, TENSORS);
        model *grown = model_open_groups(configs, 2, counts, TENSORS);
        start_with_first(grown);
        for (size_t t = 1; t < TENSORS; t++) model_rest(whole, t, true);
        model_run(whole, 1, 2);
        model_run(grown, 1, 2);
        for (size_t t = 1; t < TENSORS; t++) model_rest(whole, t, false);
        ASSERT_OK(add_the_rest(grown));
        model_run(whole, 3, 4);
        model_run(grown, 3, 4);
        REQUIRE(model_digest(grown) == model_digest(whole), "%s differs", spec_of(configs));
        assert_int_equal(model_info(grown).state_bytes, model_info(whole).state_bytes);
        model_close(grown);
        model_close(whole);
    }
}

TEST(a_change_that_runs_out_of_memory_loses_and_leaks_nothing) {
    long held = held_bytes();
    gradstep_config configs[] = {config_from("adam:threads=2"), config_from("lion:threads=2")};
    model *m = model_open_groups(configs, 2, (size_t[]){10, PARAMETERS_A_THREAD}, 2);
    start_with_first(m);
    uint64_t failures = 0;
    for (;; failures++) {
        allocations.failing_call = allocations.calls + (long)failures + 1;
        gradstep_status status = add_the_rest(m);
        allocations.failing_call = 0;
        if (status == GRADSTEP_OK) break;
        assert_int_equal(status, GRADSTEP_ERROR_MEMORY);
        ASSERT_OK(gradstep_step(m->optimizer));
    }
    assert_true(failures > 0);
    assert_int_equal(model_info(m).steps, failures);
    model_run(m, 1, 1);
    model_close(m);
    assert_int_equal(held_bytes(), held);
}

TEST(the_callers_state_is_stepped_in_place_on_threads_with_the_same_bits) {
    gradstep_config config;
    gradstep_state states[TENSORS];
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.threads = 2;
        model *owned = model_open(&config, counts, TENSORS),
              *m = model_open(&config, counts, TENSORS);
        long mapped = allocations.mapped_bytes;
        give_states(m, states);
        assert_true(allocations.mapped_bytes <= mapped - (long)model_info(m).state_bytes);
        for (uint64_t draw = 1; draw <= 3; draw++) {
            model_rest(owned, 2, draw == 2);
            model_rest(m, 2, draw == 2);
            model_run(owned, draw, draw);
            model_run(m, draw, draw);
        }
        REQUIRE(model_digest(m) == model_digest(owned), "%s differs", spec_of(&config));
        gradstep_state exported = model_export(owned, 2);
        assert_int_equal(states[2].steps, 2);
        assert_int_equal(states[2].optimizer_steps, 3);
        assert_int_equal(digest_bytes(0, states[2].m, states[2].m_bytes),
                         digest_bytes(0, exported.m, exported.m_bytes));
        state_free(&exported);

        /* Those states are all that another optimizer needs. */
        model_restart(m);
        model_run(owned, 4, 4);
        model_run(m, 4, 4);
        REQUIRE(model_digest(m) == model_digest(owned), "%s differs", spec_of(&config));
        close_with_states(m);
        model_close(owned);
    }
}

TEST(passing_the_same_states_again_costs_nothing_and_edited_ones_are_taken) {
    gradstep_config config = config_from("adam:lr=0.1,eps=0.5,warmup_steps=50");
    gradstep_state states[2];
    model *m = model_open(&config, (size_t[]){70, 70}, 2);
    give_states(m, states);
    model_run(m, 1, 2);
    long calls = allocations.calls;
    ASSERT_OK(change_tensors(m));
    assert_int_equal(allocations.calls, calls);

    states[0].optimizer_steps = 20;
    ASSERT_INVALID(change_tensors(m), "disagree");
    states[1].optimizer_steps = 20;
    swap(&states[0].m, &states[1].m);
    ASSERT_OK(change_tensors(m));
    assert_int_equal(model_info(m).steps, 20);
    ASSERT_OK(judged_step(m));
    gradstep_state view;
    ASSERT_OK(gradstep_get_state(m->optimizer, 0, &view));
    assert_ptr_equal(view.m, states[0].m);
    close_with_states(m);
}

TEST(an_added_fresh_state_joins_the_schedule_and_leaves_the_last_rate) {
    gradstep_config config = config_from("adam:lr=1,warmup_steps=4"), now;
    model *m = model_open(&config, (size_t[]){70, 70}, 2);
    start_with_first(m);
    model_rest(m, 0, true);
    model_run(m, 1, 2);
    ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 8));
    ASSERT_OK(gradstep_get_config(m->optimizer, 0, &now));
    ASSERT_EXACTLY(now.lr, 8);
    gradstep_state state = state_allocate(&config, 70);
    m->tensors[1].state = &state;
    ASSERT_OK(change_tensors(m));
    assert_int_equal(state.optimizer_steps, 2);
    ASSERT_EXACTLY(model_info(m).lr, 0.5);

    /* Once reset, it is told the schedule again before any part of a step. */
    model_run(m, 3, 3);
    gradstep_state fresh = state_allocate(&config, 70);
    ASSERT_OK(gradstep_import(m->optimizer, 1, &fresh));
    ASSERT_OK(gradstep_step_part(m->optimizer, &(size_t){0}, 1));
    assert_int_equal(state.optimizer_steps, 3);
    ASSERT_OK(change_tensors(m));
    state_free(&fresh);
    state_free(&state);
    model_close(m);
}

TEST(a_callers_state_that_cannot_be_stepped_is_refused) {
    gradstep_config config = config_from("adam"), compact = config_from("adam:state=bf16");
    gradstep_state states[2];
    model *m = model_open(&config, (size_t[]){70, 70}, 2);
    give_states(m, states);
    gradstep_optimizer *other = NULL;
    ASSERT_INVALID(gradstep_create(&compact, m->tensors, 2, &other), "format");
    m->tensors[1].state = &states[0];
    ASSERT_INVALID(gradstep_create(&config, m->tensors, 2, &other), "overlap");
    m->tensors[1].state = &states[1];
    ASSERT_INVALID(gradstep_set_grads(m->optimizer, 0, states[1].v), "v of tensor 1");
    states[1].steps = 1;
    ((float *)states[1].v)[69] = -1;
    ASSERT_INVALID(change_tensors(m), "v[69]");
    close_with_states(m);
}

int run_change(void) {
    const struct CMUnitTest change[] = {
        cmocka_unit_test(every_hyperparameter_applies_from_the_next_step_with_no_allocation),
        cmocka_unit_test(the_thread_limit_the_variant_and_zero_grads_can_change_too),
        cmocka_unit_test(what_the_buffers_follow_cannot_change),
        cmocka_unit_test(buffers_are_checked_as_a_whole_so_two_can_be_swapped),
        cmocka_unit_test(a_refused_change_leaves_configs_and_buffers_as_they_were),
        cmocka_unit_test(added_tensors_and_groups_step_as_if_they_had_sat_out_until_then),
        cmocka_unit_test(a_change_that_runs_out_of_memory_loses_and_leaks_nothing),
        cmocka_unit_test(the_callers_state_is_stepped_in_place_on_threads_with_the_same_bits),
        cmocka_unit_test(passing_the_same_states_again_costs_nothing_and_edited_ones_are_taken),
        cmocka_unit_test(an_added_fresh_state_joins_the_schedule_and_leaves_the_last_rate),
        cmocka_unit_test(a_callers_state_that_cannot_be_stepped_is_refused),
    };
    return cmocka_run_group_tests(change, NULL, NULL);
}
