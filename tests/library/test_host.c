/* The library as a guest: it leaves the process as found, and works from any thread or child. */
#include "model.h"
#include "platform.h"
#include "simd/float_mode.h"

#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { MODELS = 2, THREADS = 3, COUNT = THREADS * PARAMETERS_A_THREAD };

static const char threaded_spec[] =
    "adamw:lr=0.1,clip_norm=1,average=0.9,copy=f16,schedule=cosine,decay_steps=7,threads=3";

static model *open_threaded(void) {
    model *m = model_open_flat(threaded_spec, COUNT);
    assert_int_equal(model_info(m).threads, threads_granted(THREADS));
    model_draw_grads(m, 0);
    return m;
}

/* What the library might change on the calling thread. */
static uint64_t thread_settings(void) {
    struct {
        float_mode arithmetic;
        int float_flags, openmp[3];
        unsigned long affinity[128];
        sigset_t blocked;
    } now;
    memset(&now, 0, sizeof now);
    now.arithmetic = float_mode_enter();
    float_mode_leave(now.arithmetic);
    now.float_flags = fetestexcept(FE_ALL_EXCEPT);
#ifdef __linux__
    (void)sched_getaffinity(0, sizeof now.affinity, (cpu_set_t *)now.affinity);
#endif
    (void)pthread_sigmask(SIG_BLOCK, NULL, &now.blocked);
#ifdef _OPENMP
    now.openmp[0] = omp_get_max_threads();
    now.openmp[1] = omp_get_dynamic();
    now.openmp[2] = omp_get_max_active_levels();
#endif
    return digest_bytes(0, &now, sizeof now);
}

static uint64_t signal_handlers(void) {
    uint64_t digest = 0;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        (void)sigaction(number, NULL, &action);
        digest = digest_bytes(digest, (const void *)&action.sa_handler, sizeof action.sa_handler);
    }
    return digest;
}

static bool keeps_subnormals(void) {
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half * 2 == FLT_MIN;
}

TEST(loading_the_library_changes_nothing) {
    assert_true(keeps_subnormals());
    uint64_t settings = thread_settings(), handlers = signal_handlers();
    void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
    REQUIRE(library, "%s", dlerror());
    assert_non_null(dlsym(library, "gradstep_step"));
    assert_int_equal(thread_settings(), settings);
    assert_int_equal(signal_handlers(), handlers);
    dlclose(library);
}

/* gradstep_visit runs these on the threads that a step uses. */
typedef struct {
    void (*action)(void);
} on_threads;

static void visit_thread(void *context, size_t tensor, size_t begin, size_t count) {
    (void)tensor, (void)begin, (void)count;
    ((on_threads *)context)->action();
}

static void on_each_thread(const model *m, void (*action)(void)) {
    ASSERT_OK(gradstep_visit(m->optimizer, visit_thread, &(on_threads){action}));
}

static _Thread_local uint64_t noted_settings;
static atomic_uint threads_as_noted;

static void note_settings(void) {
    (void)feclearexcept(FE_ALL_EXCEPT);
    noted_settings = thread_settings();
}

static void compare_settings(void) {
    threads_as_noted += thread_settings() == noted_settings && keeps_subnormals();
    noted_settings = 0;
}

TEST(a_step_leaves_every_thread_as_it_found_it) {
    uint64_t handlers = signal_handlers();
    note_settings();
    gradstep_config config = config_from(threaded_spec);
    gradstep_optimizer *created;
    float *weights = allocate(COUNT * sizeof(float)), *copy = allocate(COUNT * sizeof(uint16_t));
    gradstep_tensor tensor = {.weights = weights, .copy = copy, .count = COUNT};
    ASSERT_OK(gradstep_create(&config, &tensor, 1, &created));
    gradstep_destroy(created);
    assert_int_equal(thread_settings(), noted_settings);
    free(weights);
    free(copy);

    model *m = open_threaded();
    for (int bad = 0; bad <= 1; bad++) {
        if (bad) model_set_grad(m, 0, COUNT - 1, FLT_MAX);
        threads_as_noted = 0;
        on_each_thread(m, note_settings);
        assert_int_equal(gradstep_step(m->optimizer), bad ? GRADSTEP_SKIPPED : GRADSTEP_OK);
        on_each_thread(m, compare_settings);
        assert_int_equal(threads_as_noted, threads_granted(THREADS));
    }
    model_close(m);
    assert_int_equal(signal_handlers(), handlers);
}

TEST(the_other_calls_that_compute_leave_the_thread_as_found) {
    model *m = model_open_flat("adam:state=int8,schedule=cosine,decay_steps=7", 100);
    model_draw_grads(m, 0);
    gradstep_state own = model_export(m, 0);
    gradstep_series series;
    double samples[] = {0.1, 0.7};
    m->tensors->id = 1;
    note_settings();
    ASSERT_OK(gradstep_update(m->configs, m->tensors, &own, 0, 100));
    ASSERT_OK(gradstep_import(m->optimizer, 0, &own));
    ASSERT_OK(gradstep_grad_norm(m->optimizer, &(double){0}));
    ASSERT_OK(gradstep_convert((uint16_t[100]){0}, GRADSTEP_FORMAT_F16, m->tensors->grads,
                               GRADSTEP_FORMAT_F32, 100));
    gradstep_state converted = model_export_f32(m, 0);
    ASSERT_OK(gradstep_import(m->optimizer, 0, &converted));
    (void)gradstep_config_lr(m->configs, 3);
    ASSERT_OK(gradstep_series_init(&series, 0.9, GRADSTEP_START_CORRECTED));
    ASSERT_OK(gradstep_series_average(&series, samples, samples, 2));
    assert_int_equal(thread_settings(), noted_settings);
    state_free(&own);
    state_free(&converted);
    model_close(m);
}

/* These take no cmocka assertion, so any thread can run them. */
static bool take_steps(model *m) {
    bool ok = true;
    for (int step = 0; step < 3; step++) ok &= gradstep_step(m->optimizer) == GRADSTEP_OK;
    return ok;
}

static void *take_steps_on_thread(void *m) { return take_steps(m) ? m : NULL; }

static uint64_t undisturbed_digest(void) {
    model *m = open_threaded();
    assert_true(take_steps(m));
    uint64_t digest = model_weights_digest(m);
    model_close(m);
    return digest;
}

/* Where the CPU or the C library can't trap, the rounding mode is still checked. */
static void round_up_and_trap(void) {
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)fesetround(FE_UPWARD);
#ifdef __GLIBC__
    (void)feenableexcept(FE_ALL_EXCEPT);
#endif
}

static void restore_float_defaults(void) { (void)fesetenv(FE_DFL_ENV); }

TEST(the_callers_rounding_mode_and_traps_change_no_result) {
    uint64_t expected = undisturbed_digest();
    model *m = open_threaded();
    on_each_thread(m, round_up_and_trap);
    round_up_and_trap(); /* LLVM's OpenMP undoes what a region sets on the calling thread */
    bool ok = take_steps(m);
    int mode = fegetround();
    on_each_thread(m, restore_float_defaults);
    restore_float_defaults();
    assert_true(ok);
    assert_int_equal(mode, FE_UPWARD);
    assert_int_equal(model_weights_digest(m), expected);
    model_close(m);
}

TEST(separate_optimizers_step_from_separate_threads) {
    uint64_t expected = undisturbed_digest();
    model *models[MODELS];
    pthread_t threads[MODELS];
    for (size_t i = 0; i < MODELS; i++) models[i] = open_threaded();
    for (size_t i = 0; i < MODELS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_steps_on_thread, models[i]), 0);
    for (size_t i = 0; i < MODELS; i++) {
        void *succeeded = NULL;
        pthread_join(threads[i], &succeeded);
        assert_non_null(succeeded);
        assert_int_equal(model_weights_digest(models[i]), expected);
        model_close(models[i]);
    }
}

TEST(optimizers_step_inside_the_callers_parallel_region) {
#ifdef _OPENMP
    uint64_t expected = undisturbed_digest();
    int host_levels = omp_get_max_active_levels();
    for (int levels = 1; levels <= 2; levels++) {
        omp_set_max_active_levels(levels);
        model *models[MODELS] = {open_threaded(), open_threaded()};
        bool ok[MODELS];
#pragma omp parallel for num_threads(2)
        for (size_t i = 0; i < MODELS; i++) ok[i] = take_steps(models[i]);
        for (size_t i = 0; i < MODELS; i++) {
            assert_true(ok[i]);
            assert_int_equal(model_weights_digest(models[i]), expected);
            model_close(models[i]);
        }
    }
    omp_set_max_active_levels(host_levels);
#else
    skip();
#endif
}

static bool child_gets(uint64_t expected, model *inherited, model *created_anew) {
    alarm(120); /* ends a child that hangs */
    gradstep_destroy(created_anew->optimizer);
    return gradstep_create(created_anew->configs, created_anew->tensors, 1,
                           &created_anew->optimizer) == GRADSTEP_OK &&
           take_steps(inherited) && model_weights_digest(inherited) == expected &&
           take_steps(created_anew) && model_weights_digest(created_anew) == expected;
}

TEST(a_child_steps_after_a_threaded_step_and_a_fork) {
    uint64_t expected = undisturbed_digest();
    model *inherited = open_threaded(), *spare = open_threaded();
    pid_t child = fork();
    if (child == 0) _exit(child_gets(expected, inherited, spare) ? 0 : 1);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(model_info(inherited).threads, threads_granted(THREADS));
    model_close(inherited);
    model_close(spare);
}

/* Runs first, while this process has started no thread. */
TEST(a_child_of_a_process_without_threads_gets_them) {
    if (gradstep_platform_may_have_threads()) skip();
    pid_t child = fork();
    if (child == 0) {
        model *fresh = model_open_flat(threaded_spec, COUNT);
        bool has_threads = model_info(fresh).threads == threads_granted(THREADS);
        model_close(fresh);
        _exit(has_threads ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int run_host(void) {
    const struct CMUnitTest host[] = {
        cmocka_unit_test(a_child_of_a_process_without_threads_gets_them),
        cmocka_unit_test(loading_the_library_changes_nothing),
        cmocka_unit_test(a_step_leaves_every_thread_as_it_found_it),
        cmocka_unit_test(the_other_calls_that_compute_leave_the_thread_as_found),
        cmocka_unit_test(the_callers_rounding_mode_and_traps_change_no_result),
        cmocka_unit_test(separate_optimizers_step_from_separate_threads),
        cmocka_unit_test(optimizers_step_inside_the_callers_parallel_region),
        cmocka_unit_test(a_child_steps_after_a_threaded_step_and_a_fork),
    };
    return cmocka_run_group_tests(host, NULL, NULL);
}
