/* What must be the same on every CPU and in every later release. tests/data/pinned/README.md says
 * when the files may be rewritten. */
#include "judge.h"

#include <inttypes.h>

#define DIGESTS TEST_DATA "/pinned/digests.txt"

/* Compiled programs depend on these. */
#define AT(type, field, offset) assert_int_equal(offsetof(type, field), offset)

TEST(the_config_keeps_its_layout) {
    assert_int_equal(sizeof(gradstep_config), 256);
    AT(gradstep_config, initialized, 0), AT(gradstep_config, rule, 4);
    AT(gradstep_config, lr, 8), AT(gradstep_config, beta1, 16), AT(gradstep_config, beta2, 24);
    AT(gradstep_config, eps, 32), AT(gradstep_config, weight_decay, 40);
    AT(gradstep_config, dampening, 48), AT(gradstep_config, grad_scale, 56);
    AT(gradstep_config, clip_norm, 64), AT(gradstep_config, average, 72);
    AT(gradstep_config, decay_rate, 80), AT(gradstep_config, min_lr, 88);
    AT(gradstep_config, decay_steps, 96), AT(gradstep_config, warmup_steps, 104);
    AT(gradstep_config, seed, 112), AT(gradstep_config, threads, 120);
    AT(gradstep_config, variant, 124), AT(gradstep_config, schedule, 128);
    AT(gradstep_config, start, 132), AT(gradstep_config, grads, 136);
    AT(gradstep_config, weights, 140), AT(gradstep_config, copy, 144);
    AT(gradstep_config, state, 148), AT(gradstep_config, nesterov, 152);
    AT(gradstep_config, eps_inside, 153), AT(gradstep_config, skip_nonfinite, 154);
    AT(gradstep_config, zero_grads, 155), AT(gradstep_config, master, 156);
    AT(gradstep_config, loop, 160);
}

TEST(the_other_structs_keep_their_layouts) {
    assert_int_equal(sizeof(gradstep_tensor), 80);
    AT(gradstep_tensor, weights, 0), AT(gradstep_tensor, grads, 8), AT(gradstep_tensor, count, 16);
    AT(gradstep_tensor, copy, 24), AT(gradstep_tensor, group, 32), AT(gradstep_tensor, id, 36);
    AT(gradstep_tensor, offset, 40), AT(gradstep_tensor, state, 48);
    AT(gradstep_tensor, is_replica, 56);

    assert_int_equal(sizeof(gradstep_info), 104);
    AT(gradstep_info, steps, 0), AT(gradstep_info, lr, 8), AT(gradstep_info, grad_norm, 16);
    AT(gradstep_info, state_bytes, 24), AT(gradstep_info, threads, 32);
    AT(gradstep_info, variant, 36), AT(gradstep_info, loop, 40), AT(gradstep_info, fma_roots, 44);

    assert_int_equal(sizeof(gradstep_state), 112);
    AT(gradstep_state, rule, 0), AT(gradstep_state, format, 4), AT(gradstep_state, count, 8);
    AT(gradstep_state, steps, 16), AT(gradstep_state, optimizer_steps, 24);
    AT(gradstep_state, m, 32), AT(gradstep_state, v, 40), AT(gradstep_state, average, 48);
    AT(gradstep_state, m_bytes, 56), AT(gradstep_state, v_bytes, 64);
    AT(gradstep_state, average_bytes, 72), AT(gradstep_state, remainder, 80);
    AT(gradstep_state, remainder_bytes, 88);

    assert_int_equal(sizeof(gradstep_series), 64);
}

static void expect_counting_from(int first, const int *values, size_t count) {
    for (size_t i = 0; i < count; i++) assert_int_equal(values[i], first + (int)i);
}

#define COUNT_FROM(first, ...)                                                                     \
    expect_counting_from(first, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

TEST(the_constants_keep_their_values) {
    COUNT_FROM(-4, GRADSTEP_ERROR_EXCHANGE, GRADSTEP_ERROR_MEMORY, GRADSTEP_ERROR_UNSUPPORTED,
               GRADSTEP_ERROR_INVALID, GRADSTEP_OK, GRADSTEP_NONFINITE, GRADSTEP_SKIPPED);
    COUNT_FROM(0, GRADSTEP_SGD, GRADSTEP_MOMENTUM, GRADSTEP_HEAVY_BALL, GRADSTEP_RMSPROP,
               GRADSTEP_ADAGRAD, GRADSTEP_ADAM, GRADSTEP_ADAMW, GRADSTEP_LION, GRADSTEP_EMA);
    COUNT_FROM(0, GRADSTEP_VARIANT_AUTO, GRADSTEP_VARIANT_SCALAR, GRADSTEP_VARIANT_AVX2,
               GRADSTEP_VARIANT_AVX512, GRADSTEP_VARIANT_NEON);
    COUNT_FROM(0, GRADSTEP_FORMAT_NONE, GRADSTEP_FORMAT_F32, GRADSTEP_FORMAT_BF16,
               GRADSTEP_FORMAT_F16, GRADSTEP_FORMAT_INT8);
    COUNT_FROM(0, GRADSTEP_START_CORRECTED, GRADSTEP_START_ZERO, GRADSTEP_START_FIRST);
    COUNT_FROM(0, GRADSTEP_SCHEDULE_CONSTANT, GRADSTEP_SCHEDULE_INVERSE_TIME,
               GRADSTEP_SCHEDULE_EXPONENTIAL, GRADSTEP_SCHEDULE_INVERSE_SQRT,
               GRADSTEP_SCHEDULE_LINEAR, GRADSTEP_SCHEDULE_COSINE);
    COUNT_FROM(0, GRADSTEP_MASTER_NONE, GRADSTEP_MASTER_SPLIT);
    COUNT_FROM(0, GRADSTEP_LOOP_AUTO, GRADSTEP_LOOP_X4, GRADSTEP_LOOP_X2, GRADSTEP_LOOP_X1,
               GRADSTEP_LOOP_R1, GRADSTEP_LOOP_R2, GRADSTEP_LOOP_R3, GRADSTEP_LOOP_R4);
    assert_int_equal(GRADSTEP_BLOCK, 1024);
}

static FILE *open_pinned(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    REQUIRE(file, "can't open %s", path);
    return file;
}

static uint64_t digest_of_run(const gradstep_config *config) {
    model *m = model_open(config, (size_t[]){1203, 7}, 2);
    model_run(m, 1, 8);
    uint64_t digest = model_digest(m);
    model_close(m);
    return digest;
}

TEST(every_cpu_and_variant_gives_the_pinned_digests) {
    FILE *file = open_pinned(DIGESTS, "r");
    size_t rows = 0;
    assert_int_equal(gradstep_arithmetic_revision(), 2);
    for (char line[GRADSTEP_SPEC_BYTES]; fgets(line, sizeof line, file); rows++) {
        char *spec;
        uint64_t pinned = strtoull(line, &spec, 16);
        gradstep_config config = config_from(spec);
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            REQUIRE(digest_of_run(&config) == pinned, "%s gives other bits", spec_of(&config));
        }
    }
    (void)fclose(file);
    REQUIRE(rows > 0 && !nth_case(rows, &(gradstep_config){0}), "some cases are not pinned");
}

/* A file holds m, v and the average as they were exported, and then m and v as f32. */
static const struct {
    const char *spec, *path;
} stored_states[] = {{"adam:average=0.9", TEST_DATA "/pinned/adam-f32.state"},
                     {"adam:average=0.9,state=bf16", TEST_DATA "/pinned/adam-bf16.state"},
                     {"adam:average=0.9,state=int8", TEST_DATA "/pinned/adam-int8.state"}};
enum { STORED_COUNT = 70, STORED_STEPS = 5 };

static void transfer(FILE *file, bool writes, const gradstep_state *stored,
                     const gradstep_state *as_f32) {
    void *const arrays[] = {stored->m, stored->v, stored->average, as_f32->m, as_f32->v};
    const size_t bytes[] = {stored->m_bytes, stored->v_bytes, stored->average_bytes,
                            as_f32->m_bytes, as_f32->v_bytes};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        assert_int_equal(writes ? fwrite(arrays[i], 1, bytes[i], file)
                                : fread(arrays[i], 1, bytes[i], file),
                         bytes[i]);
    assert_int_equal(fclose(file), 0);
}

TEST(states_exported_by_the_first_release_still_import_and_go_on) {
    for (size_t i = 0; i < COUNT_OF(stored_states); i++) {
        model *m = model_open_flat(stored_states[i].spec, STORED_COUNT);
        gradstep_state stored = model_export(m, 0), meant = model_export_f32(m, 0);
        transfer(open_pinned(stored_states[i].path, "rb"), false, &stored, &meant);
        stored.steps = stored.optimizer_steps = STORED_STEPS;
        ASSERT_OK(gradstep_import(m->optimizer, 0, &stored));
        gradstep_state read = model_export_f32(m, 0);
        assert_memory_equal(read.m, meant.m, meant.m_bytes);
        assert_memory_equal(read.v, meant.v, meant.v_bytes);
        assert_memory_equal(read.average, stored.average, stored.average_bytes);
        model_draw_grads(m, 0);
        ASSERT_OK(judged_step(m));
        state_free(&stored);
        state_free(&meant);
        state_free(&read);
        model_close(m);
    }
}

int run_pinned(void) {
    const struct CMUnitTest pinned[] = {
        cmocka_unit_test(the_config_keeps_its_layout),
        cmocka_unit_test(the_other_structs_keep_their_layouts),
        cmocka_unit_test(the_constants_keep_their_values),
        cmocka_unit_test(every_cpu_and_variant_gives_the_pinned_digests),
        cmocka_unit_test(states_exported_by_the_first_release_still_import_and_go_on),
    };
    return cmocka_run_group_tests(pinned, NULL, NULL);
}

int run_repin(void) {
    FILE *digests = open_pinned(DIGESTS, "w");
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++)
        (void)fprintf(digests, "%016" PRIx64 " %s\n", digest_of_run(&config), spec_of(&config));

    for (size_t i = 0; i < COUNT_OF(stored_states); i++) {
        FILE *file = fopen(stored_states[i].path, "wbx"); /* only one that is missing */
        if (!file) continue;
        model *m = model_open_flat(stored_states[i].spec, STORED_COUNT);
        model_run(m, 1, STORED_STEPS);
        gradstep_state stored = model_export(m, 0), as_f32 = model_export_f32(m, 0);
        transfer(file, true, &stored, &as_f32);
        state_free(&stored);
        state_free(&as_f32);
        model_close(m);
    }
    return fclose(digests);
}
