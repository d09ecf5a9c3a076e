/* The same bits on every variant, thread count, sharding and division into ranges. */
#include "model.h"

#include <pthread.h>
#include <sched.h>

enum { STEPS = 3 };

static uint64_t digest_after_steps(const gradstep_config *config, const size_t *counts,
                                   size_t tensor_count, uint32_t threads) {
    gradstep_config threaded = *config;
    threaded.threads = threads;
    model *m = model_open(&threaded, counts, tensor_count);
    assert_int_equal(model_info(m).threads, threads_granted(threads));
    model_run(m, 1, 1);
    ASSERT_OK(gradstep_step(m->optimizer));
    double norm = model_info(m).grad_norm;
    uint64_t digest = digest_bytes(model_digest(m), &norm, sizeof norm);
    model_close(m);
    return digest;
}

/* Each case meets each thread count, on variants that take turns. */
TEST(every_variant_on_1_2_3_and_7_threads_gives_the_same_bits) {
    static const uint32_t threads[] = {2, 3, 7};
    static const size_t counts[] = {5, 200001, 0, 1024, 63, 100000, 1, 20481};
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i += is_emulated() ? 10 : 1) {
        uint64_t alone = digest_after_steps(&config, counts, COUNT_OF(counts), 1);
        gradstep_variant variant = GRADSTEP_VARIANT_AUTO;
        for (size_t skipped = 0; skipped < i % 3; skipped++) variant = next_variant(variant);
        for (size_t j = 0; j < COUNT_OF(threads); j++) {
            do variant = next_variant(variant);
            while (variant == GRADSTEP_VARIANT_AUTO);
            config.variant = variant;
            REQUIRE(digest_after_steps(&config, counts, COUNT_OF(counts), threads[j]) == alone,
                    "%s differs on %u threads", spec_of(&config), threads[j]);
        }
    }
}

/* Thirty octaves each way: far from the smallest normal number, where CPUs may differ. */
static void draw_wide_grads(model *m, uint64_t draw) {
    static const float specials[] = {0, -0.0F, 1e-40F, 0x1.fcp63F, 0x1p64F, INFINITY, NAN};
    random_stream random = random_start(draw, 0);
    for (size_t i = 0; i < m->tensors->count; i++) {
        size_t special = random_below(&random, 20 * COUNT_OF(specials));
        float fraction = (float)random_between(&random, -1, 1);
        float value = ldexpf(fraction, (int)random_below(&random, 61) - 30);
        model_set_grad(m, 0, i, special < COUNT_OF(specials) ? specials[special] : value);
    }
}

TEST(variants_agree_on_extreme_and_bad_gradients) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.clip_norm = 0;
        config.skip_nonfinite = false;
        uint64_t scalar = 0;
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            model *m = model_open(&config, &(size_t){1001}, 1);
            for (uint64_t draw = 0; draw < STEPS; draw++) {
                draw_wide_grads(m, draw);
                assert_int_equal(gradstep_step(m->optimizer), GRADSTEP_NONFINITE);
            }
            if (variant == GRADSTEP_VARIANT_SCALAR) scalar = model_digest(m);
            REQUIRE(model_digest(m) == scalar, "%s differs from scalar", spec_of(&config));
            model_close(m);
        }
    }
}

static void *element_at(void *buffer, gradstep_format format, size_t index) {
    return buffer ? (char *)buffer + index * reference_element_bytes(format) : NULL;
}

static gradstep_tensor piece_of(const model *m, size_t tensor, size_t begin, size_t end) {
    const gradstep_tensor *whole = &m->tensors[tensor];
    return (gradstep_tensor){.weights = element_at(whole->weights, m->configs->weights, begin),
                             .grads = element_at(whole->grads, m->configs->grads, begin),
                             .copy = element_at(whole->copy, m->configs->copy, begin),
                             .count = end - begin,
                             .id = (uint32_t)tensor + 1,
                             .offset = begin};
}

static void *copy_into(void *space, size_t shift, gradstep_format format, const void *from,
                       size_t count) {
    return memcpy(element_at(space, format, shift), from, count * reference_element_bytes(format));
}

/* Long tensors are cut where their first cache line ends, and the bad gradient comes before that.
 */
static void compare_shifted_with_unshifted(const gradstep_config *config, size_t shift) {
    enum { COUNT = 5000, ROOM = 16 };
    model *m = model_open(config, &(size_t){COUNT}, 1);
    model *space = model_open(config, &(size_t){COUNT + ROOM}, 1);
    model_draw_grads(m, 0);
    model_set_grad(m, 0, 0, NAN);
    gradstep_tensor shifted = {.weights = copy_into(space->tensors->weights, shift, config->weights,
                                                    m->tensors->weights, COUNT),
                               .grads = copy_into(space->tensors->grads, shift * 3 % ROOM,
                                                  config->grads, m->tensors->grads, COUNT),
                               .copy = element_at(space->tensors->copy, config->copy, ROOM - shift),
                               .count = COUNT};
    gradstep_optimizer *optimizer;
    ASSERT_OK(gradstep_create(m->configs, &shifted, 1, &optimizer));
    for (int step = 0; step < 2; step++)
        assert_int_equal(gradstep_step(optimizer), gradstep_step(m->optimizer));
    assert_memory_equal(shifted.weights, m->tensors->weights,
                        COUNT * reference_element_bytes(config->weights));
    assert_memory_equal(shifted.copy, m->tensors->copy,
                        COUNT * reference_element_bytes(config->copy));
    gradstep_destroy(optimizer);
    model_close(space);
    model_close(m);
}

TEST(where_buffers_lie_in_a_cache_line_changes_nothing) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.clip_norm = 0;
        config.skip_nonfinite = false;
        for (size_t shift = i % 4; shift < 16; shift += 4)
            compare_shifted_with_unshifted(&config, shift);
    }
}

enum { SHARDS = 4, MAX_SUMS = 64 };

/* An all-reduce between threads. */
typedef struct {
    atomic_uint arrived;
    _Atomic uint64_t totals[MAX_SUMS];
} exchange_table;

typedef struct {
    gradstep_optimizer *optimizer;
    exchange_table *table;
    pthread_t thread;
    gradstep_status status;
} shard;

static int all_reduce(void *context, uint64_t *sums, size_t count) {
    exchange_table *table = ((shard *)context)->table;
    if (count > MAX_SUMS) return 1;
    for (size_t i = 0; i < count; i++) table->totals[i] += sums[i];
    for (table->arrived++; table->arrived < SHARDS;) sched_yield();
    for (size_t i = 0; i < count; i++) sums[i] = table->totals[i];
    return 0;
}

static void *step_shard(void *context) {
    shard *own = context;
    own->status = gradstep_step(own->optimizer);
    return NULL;
}

static void step_shards(shard shards[SHARDS]) {
    exchange_table table = {0};
    for (size_t i = 0; i < SHARDS; i++) {
        shards[i].table = &table;
        assert_int_equal(pthread_create(&shards[i].thread, NULL, step_shard, &shards[i]), 0);
    }
    for (size_t i = 0; i < SHARDS; i++) pthread_join(shards[i].thread, NULL);
    for (size_t i = 0; i < SHARDS; i++) shards[i].table = NULL;
}

/* Cuts inside tensors, pieces out of order, and a shard that owns nothing. */
static void open_shards(const model *m, shard shards[SHARDS]) {
    const size_t block = GRADSTEP_BLOCK;
    const gradstep_tensor pieces[] = {piece_of(m, 0, 0, block), piece_of(m, 2, 0, 2 * block),
                                      piece_of(m, 1, 0, m->tensors[1].count),
                                      piece_of(m, 0, block, m->tensors[0].count),
                                      piece_of(m, 2, 2 * block, m->tensors[2].count)};
    const size_t first_piece[SHARDS + 1] = {0, 1, 4, 4, 5};
    for (size_t i = 0; i < SHARDS; i++) {
        ASSERT_OK(gradstep_create(m->configs, pieces + first_piece[i],
                                  first_piece[i + 1] - first_piece[i], &shards[i].optimizer));
        ASSERT_OK(gradstep_set_norm_exchange(shards[i].optimizer, all_reduce, &shards[i]));
    }
}

static void compare_shards_with_whole(const gradstep_config *config) {
    static const size_t counts[] = {3000, 77, 2049};
    model *whole = model_open(config, counts, COUNT_OF(counts));
    model *cut = model_open(config, counts, COUNT_OF(counts));
    shard shards[SHARDS];
    open_shards(cut, shards);
    for (uint64_t draw = 1; draw <= STEPS + 1; draw++) {
        model_draw_grads(whole, draw);
        model_draw_grads(cut, draw);
        if (draw == 2) {
            model_set_grad(whole, 0, 5, NAN);
            model_set_grad(cut, 0, 5, NAN);
        }
        bool skipped = gradstep_step(whole->optimizer) == GRADSTEP_SKIPPED;
        step_shards(shards);
        double norm = model_info(whole).grad_norm;
        for (size_t i = 0; i < SHARDS; i++) {
            gradstep_info info;
            ASSERT_OK(gradstep_get_info(shards[i].optimizer, 0, &info));
            assert_true(shards[i].status >= 0);
            assert_int_equal(shards[i].status == GRADSTEP_SKIPPED, skipped);
            assert_true(info.grad_norm == norm || (isnan(info.grad_norm) && isnan(norm)));
        }
    }
    REQUIRE(model_weights_digest(cut) == model_weights_digest(whole), "%s differs in shards",
            spec_of(config));
    for (size_t i = 0; i < SHARDS; i++) gradstep_destroy(shards[i].optimizer);
    model_close(whole);
    model_close(cut);
}

TEST(shards_give_the_bits_of_the_whole_and_skip_together) {
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) compare_shards_with_whole(&config);
}

static void update_backwards_in_ranges(const model *m, size_t tensor, gradstep_state *state) {
    const gradstep_config *config = m->configs;
    bool compact = config->state != GRADSTEP_FORMAT_F32 || config->weights != GRADSTEP_FORMAT_F32;
    size_t length = compact ? GRADSTEP_BLOCK : 333;
    gradstep_tensor numbered = piece_of(m, tensor, 0, state->count);
    for (size_t end = state->count; end > 0;) {
        size_t begin = (end - 1) / length * length;
        ASSERT_OK(gradstep_update(config, &numbered, state, begin, end - begin));
        end = begin;
    }
    state->steps++;
    state->optimizer_steps++;
}

TEST(ranges_on_the_callers_state_give_the_bits_of_a_step) {
    static const size_t counts[] = {100, 3001};
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.clip_norm = 0;
        config.skip_nonfinite = false;
        model *stepped = model_open(&config, counts, COUNT_OF(counts));
        model *ranged = model_open(&config, counts, COUNT_OF(counts));
        model_run(stepped, 1, STEPS);
        for (size_t tensor = 0; tensor < COUNT_OF(counts); tensor++) {
            gradstep_state state = state_allocate(&config, counts[tensor]);
            for (uint64_t draw = 1; draw <= STEPS; draw++) {
                model_draw_grads(ranged, draw);
                update_backwards_in_ranges(ranged, tensor, &state);
            }
            ASSERT_OK(gradstep_import(ranged->optimizer, tensor, &state));
            state_free(&state);
        }
        REQUIRE(model_digest(ranged) == model_digest(stepped), "%s differs in ranges",
                spec_of(&config));
        model_close(stepped);
        model_close(ranged);
    }
}

int run_identity(void) {
    const struct CMUnitTest identity[] = {
        cmocka_unit_test(every_variant_on_1_2_3_and_7_threads_gives_the_same_bits),
        cmocka_unit_test(variants_agree_on_extreme_and_bad_gradients),
        cmocka_unit_test(where_buffers_lie_in_a_cache_line_changes_nothing),
        cmocka_unit_test(shards_give_the_bits_of_the_whole_and_skip_together),
        cmocka_unit_test(ranges_on_the_callers_state_give_the_bits_of_a_step),
    };
    return cmocka_run_group_tests(identity, NULL, NULL);
}
