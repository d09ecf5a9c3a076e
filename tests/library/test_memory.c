/* What the library allocates, and which bytes it touches. */
#include "../emulator.h"
#include "allocations.h"
#include "model.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

TEST(every_way_to_allocate_is_counted) {
    long calls = allocations.calls, before = held_bytes();
    /* Volatile, or the compiler would drop the calls or turn them into malloc. */
    const char *volatile text = "text";
    void *volatile none = NULL;
    void *aligned = NULL;
    assert_int_equal(posix_memalign(&aligned, 64, 64), 0);
    void *volatile blocks[] = {
        aligned,      malloc(64),      calloc(1, 64), realloc(none, 64), aligned_alloc(64, 64),
        strdup(text), strndup(text, 2)};
    assert_int_equal(allocations.calls - calls, COUNT_OF(blocks));
    for (size_t i = 0; i < COUNT_OF(blocks); i++) free(realloc(blocks[i], 4096));
    assert_int_equal(held_bytes(), before);
}

TEST(the_state_has_its_documented_size) {
    enum { COUNT = 1 << 14 };
    const struct {
        const char *spec;
        double bytes_a_parameter;
    } rows[] = {{"sgd", 0},
                {"ema", 0},
                {"momentum", 4},
                {"heavy_ball", 4},
                {"rmsprop", 4},
                {"lion", 4},
                {"adagrad", 4},
                {"sgd:average=0.9", 4},
                {"sgd:weights=bf16,master=split", 2},
                {"adam", 8},
                {"adamw", 8},
                {"adam:state=bf16", 4},
                {"adam:state=int8", 2.125},
                {"adam:state=bf16,average=0.9", 8}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        model *m = model_open_flat(rows[i].spec, COUNT);
        gradstep_state state;
        ASSERT_OK(gradstep_state_init(&state, m->configs, COUNT));
        ASSERT_EXACTLY(model_info(m).state_bytes, rows[i].bytes_a_parameter * (double)COUNT);
        assert_int_equal(state.m_bytes + state.v_bytes + state.average_bytes +
                             state.remainder_bytes,
                         model_info(m).state_bytes);
        model_close(m);
    }
}

static void expect_little_overhead(const char *spec, size_t tensors, size_t count) {
    size_t *counts = allocate(tensors * sizeof *counts);
    for (size_t i = 0; i < tensors; i++) counts[i] = count;
    gradstep_config config = config_from(spec);
    model *m = model_open(&config, counts, tensors);
    double state = (double)model_info(m).state_bytes;
    long with_optimizer = held_bytes();
    gradstep_destroy(m->optimizer);
    m->optimizer = NULL;
    double held = (double)(with_optimizer - held_bytes());
    /* Each of the three arrays may begin and end in part of a page. */
    double limit = 1.01 * state + 256 * (double)tensors + 6 * (double)page_bytes();
    REQUIRE(held >= state && held <= limit, "%s on %zu x %zu holds %.0f bytes for a state of %.0f",
            spec, tensors, count, held, state);
    model_close(m);
    free(counts);
}

TEST(an_optimizer_holds_its_state_1_percent_and_256_bytes_a_tensor) {
    static const char *const specs[] = {"sgd", "adam:average=0.9,copy=bf16",
                                        "adam:state=int8,average=0.9", "adam:state=bf16"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        expect_little_overhead(specs[i], 1, 600001);
        expect_little_overhead(specs[i], 300, 1025);
        expect_little_overhead(specs[i], 5000, 1);
        expect_little_overhead(specs[i], 5000, 17);
    }
}

TEST(steps_and_what_goes_between_them_allocate_nothing) {
    static const char *const specs[] = {
        "adam:threads=2", "adamw:threads=2,clip_norm=1,average=0.9,state=int8,copy=f16"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gradstep_config config = config_from(specs[i]);
        model *m = model_open(&config, (size_t[]){100, 2 * (size_t)PARAMETERS_A_THREAD}, 2);
        gradstep_state state = model_export(m, 0);
        long calls = allocations.calls;
        model_run(m, 1, 1);
        model_rest(m, 1, true);
        ASSERT_OK(gradstep_set_lr(m->optimizer, 0, 0.5));
        model_run(m, 2, 2);
        config.clip_norm = 0;
        m->tensors->id = 1;
        ASSERT_OK(gradstep_update(&config, m->tensors, &state, 0, 100));
        assert_int_equal(allocations.calls, calls);
        state_free(&state);
        model_close(m);
    }
}

TEST(each_failed_allocation_is_reported_and_leaks_nothing) {
    model *m = model_open_flat("adam:average=0.9", 300000);
    uint64_t weights = model_weights_digest(m);
    long before = held_bytes(), failures = 0;
    gradstep_optimizer *optimizer = NULL;
    for (;; failures++) {
        allocations.failing_call = allocations.calls + 1 + failures;
        gradstep_status status = gradstep_create(m->configs, m->tensors, 1, &optimizer);
        allocations.failing_call = 0;
        if (status == GRADSTEP_OK) break;
        assert_int_equal(status, GRADSTEP_ERROR_MEMORY);
        ASSERT_MESSAGE("memory");
        assert_null(optimizer);
        assert_int_equal(held_bytes(), before);
    }
    assert_true(failures >= 2);
    gradstep_destroy(optimizer);
    assert_int_equal(held_bytes(), before);
    assert_int_equal(model_weights_digest(m), weights);
    model_close(m);
}

/* ---- Buffers that begin or end at a page that can't be touched ---- */

typedef enum {
    WEIGHTS,
    GRADS,
    COPY,
    FIRST_MOMENT,
    SECOND_MOMENT,
    AVERAGE,
    REMAINDER,
    BUFFERS
} buffer_role;
enum { FILLER = 0x3c };

/* One page for each buffer, between forbidden ones. */
static unsigned char *pages;

static unsigned char *page_of(buffer_role role) { return pages + (2 * role + 1) * page_bytes(); }

static int map_pages(void **unused) {
    (void)unused;
    pages =
        mmap(NULL, (2 * BUFFERS + 1) * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return -1;
    for (buffer_role role = 0; role < BUFFERS; role++)
        if (mprotect(page_of(role), page_bytes(), PROT_READ | PROT_WRITE) != 0) return -1;
    return 0;
}

static int unmap_pages(void **unused) {
    (void)unused;
    return munmap(pages, (2 * BUFFERS + 1) * page_bytes());
}

static void *place(buffer_role role, size_t bytes, bool at_end) {
    memset(page_of(role), FILLER, page_bytes());
    return bytes ? page_of(role) + (at_end ? page_bytes() - bytes : 0) : NULL;
}

static void expect_filler_around(buffer_role role, size_t bytes, bool at_end) {
    const unsigned char *rest = page_of(role) + (at_end ? 0 : bytes);
    REQUIRE(*rest == FILLER && memcmp(rest, rest + 1, page_bytes() - bytes - 1) == 0,
            "a write went outside buffer %d, of %zu bytes", role, bytes);
}

/* The filler is a fair weight and gradient in every format. */
static void work_beside_guards(gradstep_config config, size_t count, bool at_end) {
    gradstep_state state;
    ASSERT_OK(gradstep_state_init(&state, &config, count));
    const size_t bytes[BUFFERS] = {count * reference_element_bytes(config.weights),
                                   count * reference_element_bytes(config.grads),
                                   count * reference_element_bytes(config.copy),
                                   state.m_bytes,
                                   state.v_bytes,
                                   state.average_bytes,
                                   state.remainder_bytes};
    gradstep_tensor tensor = {.weights = place(WEIGHTS, bytes[WEIGHTS], at_end),
                              .grads = place(GRADS, bytes[GRADS], at_end),
                              .copy = place(COPY, bytes[COPY], at_end),
                              .count = count};
    state.m = place(FIRST_MOMENT, state.m_bytes, at_end);
    state.v = place(SECOND_MOMENT, state.v_bytes, at_end);
    state.average = place(AVERAGE, state.average_bytes, at_end);
    state.remainder = place(REMAINDER, state.remainder_bytes, at_end);

    gradstep_optimizer *optimizer;
    ASSERT_OK(gradstep_create(&config, &tensor, 1, &optimizer));
    ASSERT_OK(gradstep_step(optimizer));
    ASSERT_OK(gradstep_export(optimizer, 0, &state));
    ASSERT_OK(gradstep_import(optimizer, 0, &state));
    gradstep_destroy(optimizer);
    config.clip_norm = 0;
    config.skip_nonfinite = false;
    tensor.id = 1;
    ASSERT_OK(gradstep_update(&config, &tensor, &state, 0, count));
    for (buffer_role role = 0; role < BUFFERS; role++)
        expect_filler_around(role, bytes[role], at_end);
}

TEST(no_byte_outside_a_buffer_is_touched) {
    /* qemu 7.2, known by its other fault, reads 16 bytes for the float of a scalar FMA. */
    bool scalar_overreads = emulator_flushes_f16(GRADSTEP_VARIANT_AUTO);
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        FOR_EACH_VARIANT(variant) {
            config.variant = variant;
            /* The rules share their loops, so between them they cover every length. */
            for (size_t count = 1 + (size_t)config.rule % 5; count <= 200; count += 5) {
                if (variant != GRADSTEP_VARIANT_SCALAR || !scalar_overreads)
                    work_beside_guards(config, count, true);
                work_beside_guards(config, count, false);
            }
        }
    }
}

TEST(creating_touches_no_buffer_and_a_step_only_reads_the_gradients) {
    gradstep_config config = config_from("adam:clip_norm=1,grad_scale=2,average=0.9");
    gradstep_tensor forbidden = {.weights = pages, .grads = pages + 2 * page_bytes(), .count = 99};
    gradstep_optimizer *optimizer;
    ASSERT_OK(gradstep_create(&config, &forbidden, 1, &optimizer));
    gradstep_destroy(optimizer);

    gradstep_tensor tensor = {
        .weights = place(WEIGHTS, 1, false), .grads = place(GRADS, 1, false), .count = 99};
    assert_int_equal(mprotect(tensor.grads, page_bytes(), PROT_READ), 0);
    ASSERT_OK(gradstep_create(&config, &tensor, 1, &optimizer));
    ASSERT_OK(gradstep_step(optimizer));
    gradstep_destroy(optimizer);
    assert_int_equal(mprotect(tensor.grads, page_bytes(), PROT_READ | PROT_WRITE), 0);
}

int run_memory(void) {
    const struct CMUnitTest memory[] = {
        cmocka_unit_test(every_way_to_allocate_is_counted),
        cmocka_unit_test(the_state_has_its_documented_size),
        cmocka_unit_test(an_optimizer_holds_its_state_1_percent_and_256_bytes_a_tensor),
        cmocka_unit_test(steps_and_what_goes_between_them_allocate_nothing),
        cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
        cmocka_unit_test(no_byte_outside_a_buffer_is_touched),
        cmocka_unit_test(creating_touches_no_buffer_and_a_step_only_reads_the_gradients),
    };
    return cmocka_run_group_tests(memory, map_pages, unmap_pages);
}
