/* master=split: bf16 weights and their remainders together are the f32 weights of the same run. */
#include "model.h"

enum { COUNT = 1003 };

static void expect_master(const model *split, const model *f32) {
    gradstep_state state = model_export(split, 0), expected = model_export(f32, 0);
    for (size_t i = 0; i < COUNT; i++) {
        uint32_t bits;
        memcpy(&bits, (const float *)f32->tensors->weights + i, sizeof bits);
        REQUIRE(model_master_bits(split, 0, &state, i) == bits, "%s: weight %zu left the f32 path",
                spec_of(split->configs), i);
        float master = model_weight(f32, 0, i);
        assert_true(fabsf(model_weight(split, 0, i) - master) <= fabsf(master) * 0x1p-8F);
    }
    assert_memory_equal(state.m, expected.m, state.m_bytes);
    assert_memory_equal(state.v, expected.v, state.v_bytes);
    assert_memory_equal(state.average, expected.average, state.average_bytes);
    assert_memory_equal(split->tensors->copy, f32->tensors->copy,
                        COUNT * reference_element_bytes(f32->configs->copy));
    state_free(&state);
    state_free(&expected);
}

/* Halfway, the split run is exported, and goes on in a new optimizer. */
static void compare_with_f32(gradstep_config config) {
    config.weights = GRADSTEP_FORMAT_F32;
    config.master = GRADSTEP_MASTER_NONE;
    if (config.state == GRADSTEP_FORMAT_F32) config.seed = 0;
    model *f32 = model_open(&config, &(size_t){COUNT}, 1);
    add_options(&config, "weights=bf16,master=split");
    model *split = model_open(&config, &(size_t){COUNT}, 1);
    for (size_t i = 0; i < COUNT; i++)
        ((float *)f32->tensors->weights)[i] = model_weight(split, 0, i);
    model_restart(f32);

    model_run(f32, 1, 6);
    model_run(split, 1, 3);
    gradstep_state saved = model_export(split, 0);
    model_restart(split);
    ASSERT_OK(gradstep_import(split->optimizer, 0, &saved));
    model_run(split, 4, 6);
    expect_master(split, f32);
    state_free(&saved);
    model_close(split);
    model_close(f32);
}

TEST(every_rule_follows_the_f32_path_through_an_export) {
    gradstep_config config;
    FOR_EACH_VARIANT(variant) {
        for (size_t i = 0; nth_case(i, &config); i += is_emulated() ? 3 : 1) {
            config.variant = variant;
            compare_with_f32(config);
        }
    }
}

TEST(a_weight_that_the_caller_zeroes_drops_its_remainder) {
    FOR_EACH_VARIANT(variant) {
        gradstep_config config = config_from("sgd:weights=bf16,master=split");
        config.variant = variant;
        model *m = model_open(&config, &(size_t){COUNT}, 1);
        model_run(m, 1, 2);
        model_fill_weights(m, 0);
        model_fill_grads(m, 0);
        ASSERT_OK(gradstep_step(m->optimizer));
        gradstep_state state = model_export(m, 0);
        for (size_t i = 0; i < COUNT; i++) assert_int_equal(model_master_bits(m, 0, &state, i), 0);
        state_free(&state);
        model_close(m);
    }
}

TEST(a_weight_that_is_not_a_number_stays_so) {
    FOR_EACH_VARIANT(variant) {
        gradstep_config config = config_from("adamw:weights=bf16,master=split");
        config.variant = variant;
        model *m = model_open(&config, &(size_t){COUNT}, 1);
        model_run(m, 1, 2);
        memset(m->tensors->weights, 0xff, COUNT * sizeof(uint16_t));
        model_run(m, 3, 4);
        for (size_t i = 0; i < COUNT; i++) assert_true(isnan(model_weight(m, 0, i)));
        model_close(m);
    }
}

TEST(only_bf16_weights_have_a_master) {
    gradstep_config config;
    ASSERT_INVALID(gradstep_config_parse(&config, "adamw:master=split"), "weights=bf16");
}

int run_split(void) {
    const struct CMUnitTest split[] = {
        cmocka_unit_test(every_rule_follows_the_f32_path_through_an_export),
        cmocka_unit_test(a_weight_that_the_caller_zeroes_drops_its_remainder),
        cmocka_unit_test(a_weight_that_is_not_a_number_stays_so),
        cmocka_unit_test(only_bf16_weights_have_a_master),
    };
    return cmocka_run_group_tests(split, NULL, NULL);
}
