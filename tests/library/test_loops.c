/* Every special kernel, in every form, gives the scalar bits. */
#include "model.h"

#include "kernel.h"

static gradstep_config config_for(const special_kernel *special) {
    static const struct {
        unsigned extra;
        const char *options;
    } asked_by[] = {{SCALED, "grad_scale=0.3"},
                    {COUPLED_DECAY, "weight_decay=0.1"},
                    {AVERAGE, "average=0.9,start=zero"},
                    {BF16_GRADS, "grads=bf16"},
                    {BF16_WEIGHTS, "weights=bf16"},
                    {SPLIT_MASTER, "master=split"},
                    {BF16_COPY, "copy=bf16"},
                    {BF16_STATE, "state=bf16"},
                    {INT8_STATE, "state=int8"},
                    {RULE_OPTION, "nesterov=1,eps_inside=1"}};
    gradstep_config config;
    ASSERT_OK(gradstep_config_init(&config, special->rule));
    for (size_t i = 0; i < COUNT_OF(asked_by); i++)
        if (special->extras & asked_by[i].extra) add_options(&config, asked_by[i].options);
    if (special->rule == GRADSTEP_LION) config.weight_decay = special->extras & RULE_OPTION ? 1 : 0;
    add_options(&config, "lr=0.1");
    return config;
}

/* Whole tiles and a tail; zeros, whose root is a case of its own; and bad gradients, at the
 * start too, where they leave an element of ema without an average. */
static uint64_t digest_after_steps(const gradstep_config *config) {
    model *m = model_open(config, (size_t[]){1000, 64, 7}, 3);
    for (uint64_t draw = 1; draw <= 6; draw++) {
        model_draw_grads(m, draw);
        for (size_t i = 0; i < 1000; i += 13) model_set_grad(m, 0, i, draw < 4 ? 0 : 1e-17F);
        bool is_bad = draw <= 2 || draw == 6;
        if (is_bad) model_set_grad(m, 0, 500, NAN);
        assert_int_equal(gradstep_step(m->optimizer), is_bad ? GRADSTEP_NONFINITE : GRADSTEP_OK);
    }
    if (config->loop != GRADSTEP_LOOP_AUTO)
        REQUIRE(model_info(m).loop == config->loop, "%s runs another loop", spec_of(config));
    uint64_t digest = model_digest(m);
    model_close(m);
    return digest;
}

TEST(every_form_gives_the_scalar_bits) {
    FOR_EACH_VARIANT(variant) {
        const kernel_set *kernels = gradstep_kernels(variant);
        for (size_t i = 0; i < kernels->special_count; i++) {
            gradstep_config config = config_for(&kernels->special[i]);
            config.variant = GRADSTEP_VARIANT_SCALAR;
            uint64_t scalar = digest_after_steps(&config);
            config.variant = variant;
            for (; gradstep_loop_name(config.loop); config.loop++)
                if (config.loop == GRADSTEP_LOOP_AUTO || kernels->special[i].forms[config.loop])
                    REQUIRE(digest_after_steps(&config) == scalar, "%s differs from scalar",
                            spec_of(&config));
        }
    }
}

TEST(a_process_keeps_the_loop_that_it_chose) {
    model *first = model_open_flat("adam", 100), *second = model_open_flat("adam:lr=1", 1500);
    model_run(second, 1, 1);
    assert_int_not_equal(model_info(first).loop, GRADSTEP_LOOP_AUTO);
    assert_int_equal(model_info(first).loop, model_info(second).loop);
    model_close(first);
    model_close(second);
}

TEST(a_loop_that_a_kernel_lacks_gives_way_to_x4) {
    model *m = model_open_flat("sgd:loop=r2", 100);
    model_run(m, 1, 1);
    assert_int_equal(model_info(m).loop, GRADSTEP_LOOP_X4);
    assert_int_equal(model_info(m).fma_roots, 0);
    model_close(m);
}

int run_loops(void) {
    const struct CMUnitTest loops[] = {
        cmocka_unit_test(every_form_gives_the_scalar_bits),
        cmocka_unit_test(a_process_keeps_the_loop_that_it_chose),
        cmocka_unit_test(a_loop_that_a_kernel_lacks_gives_way_to_x4),
    };
    return cmocka_run_group_tests(loops, NULL, NULL);
}
