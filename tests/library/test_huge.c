/* Sizes that take gigabytes. A test is skipped where the machine or container has too few. */
#include "model.h"
#include "platform.h"

static void skip_without_memory(uint64_t gigabytes) {
    if (gradstep_platform_memory_bytes("") < gigabytes << 30) skip();
}

static void *map(gradstep_format format, size_t count) {
    void *pages = gradstep_platform_map(count * reference_element_bytes(format));
    REQUIRE(pages, "can't map %zu elements", count);
    return pages;
}

static gradstep_tensor map_tensor(const gradstep_config *config, size_t count) {
    return (gradstep_tensor){
        .weights = map(config->weights, count), .grads = map(config->grads, count), .count = count};
}

static void unmap_tensor(const gradstep_config *config, const gradstep_tensor *t) {
    gradstep_platform_unmap(t->weights, t->count * reference_element_bytes(config->weights));
    gradstep_platform_unmap(t->grads, t->count * reference_element_bytes(config->grads));
}

/* Gradients are zero but at the ends and around 2^31, so that their pages cost no memory. */
static void check_past_2_to_the_31(const char *spec, double tolerance) {
    const size_t edge = (size_t)1 << 31, count = edge + 17;
    const size_t places[] = {0, 1, edge / 2, edge - 2, edge - 1, edge, edge + 1, count - 1};
    gradstep_config config = config_from(spec);
    gradstep_tensor tensor = map_tensor(&config, count);
    double norm = 0;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        reference_write(config.grads, tensor.grads, places[i], (float)i + 1);
        norm = hypot(norm, (double)i + 1);
    }
    gradstep_optimizer *optimizer;
    ASSERT_OK(gradstep_create(&config, &tensor, 1, &optimizer));
    ASSERT_OK(gradstep_step(optimizer));
    ASSERT_OK(gradstep_step(optimizer));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        reference_element x = {0};
        for (uint64_t t = 1; t <= 2; t++)
            reference_update(&config,
                             &(reference_step){t, config.lr, reference_clip(&config, norm)},
                             (double)i + 1, &x);
        ASSERT_NEAR(reference_read(config.weights, tensor.weights, places[i]) / x.w, 1, tolerance);
    }
    ASSERT_EXACTLY(reference_read(config.weights, tensor.weights, edge + 2), 0);
    gradstep_destroy(optimizer);
    unmap_tensor(&config, &tensor);
}

TEST(one_plain_loop_goes_past_2_to_the_31) {
    skip_without_memory(10);
    check_past_2_to_the_31("sgd:lr=1,threads=1", 1e-6);
}

TEST(the_norm_and_compact_state_go_past_2_to_the_31) {
    skip_without_memory(10);
    check_past_2_to_the_31("momentum:lr=1,clip_norm=1,state=int8,weights=bf16,threads=1", 0.06);
    check_past_2_to_the_31("momentum:lr=1,clip_norm=1,state=int8,weights=bf16,threads=3", 0.06);
}

TEST(the_norm_of_a_billion_gradients_is_within_1e_6_on_any_threads) {
    enum { ROWS = 10000, COLUMNS = 100000 };
    skip_without_memory(7);
    gradstep_config config = config_from("sgd:weights=bf16,skip_nonfinite=1");
    gradstep_tensor tensor = map_tensor(&config, (size_t)ROWS * COLUMNS);
    random_stream random = random_start(0, 0);
    float *next = tensor.grads;
    double squares = 0;
    for (int row = 0; row < ROWS; row++) {
        double row_squares = 0;
        for (int column = 0; column < COLUMNS; column++, next++) {
            *next = (float)random_between(&random, 0, 1 + row % 10);
            row_squares += (double)*next * *next;
        }
        squares += row_squares;
    }
    gradstep_info infos[2];
    for (size_t i = 0; i < COUNT_OF(infos); i++) {
        config.threads = i == 0 ? 1 : 7;
        gradstep_optimizer *optimizer;
        ASSERT_OK(gradstep_create(&config, &tensor, 1, &optimizer));
        ASSERT_OK(gradstep_step(optimizer));
        ASSERT_OK(gradstep_get_info(optimizer, 0, &infos[i]));
        gradstep_destroy(optimizer);
    }
    double error = infos[0].grad_norm / sqrt(squares) - 1;
    print_message("the norm's relative error is %.1e\n", error);
    ASSERT_NEAR(error, 0, 1e-6);
    ASSERT_EXACTLY(infos[1].grad_norm, infos[0].grad_norm);
    unmap_tensor(&config, &tensor);
}

int run_huge(void) {
    enum { ALL_SKIPPED = 77 }; /* to meson, which would take cmocka's skips for a pass */
    if (gradstep_platform_memory_bytes("") < UINT64_C(7) << 30) exit(ALL_SKIPPED);
    const struct CMUnitTest huge[] = {
        cmocka_unit_test(one_plain_loop_goes_past_2_to_the_31),
        cmocka_unit_test(the_norm_and_compact_state_go_past_2_to_the_31),
        cmocka_unit_test(the_norm_of_a_billion_gradients_is_within_1e_6_on_any_threads),
    };
    return cmocka_run_group_tests(huge, NULL, NULL);
}
