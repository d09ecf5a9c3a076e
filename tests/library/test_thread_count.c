/* Optimizers that choose their threads and loops, by a made-up clock. */
#include "allocations.h"
#include "model.h"
#include "optimizer/team.h"
#include "optimizer/thread_count.h"
#include "optimizer/timing.h"
#include "platform.h"
#include "tuning/loop_choice.h"

#include <stdatomic.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { THREADS = 6, COUNT = 20000, STEPS = 120 };

/* Time passes only in the team's work: `ns_on[n]` of it on n shares. */
static struct {
    bool is_in_use, skips_work;
    uint32_t last_shares;
    uint64_t ns_on[THREADS + 1], now_ns, readings;
} made_up;

uint64_t real_gradstep_platform_clock_ns(void);
uint64_t gradstep_platform_clock_ns(void) {
    if (!made_up.is_in_use) return real_gradstep_platform_clock_ns();
    made_up.readings++;
    return made_up.now_ns;
}

void real_gradstep_team_run(uint32_t team, uint32_t shares, const team_work *work);
void gradstep_team_run(uint32_t team, uint32_t shares, const team_work *work) {
    if (made_up.is_in_use) {
        made_up.last_shares = shares;
        made_up.now_ns += made_up.ns_on[shares];
    }
    if (!made_up.skips_work) real_gradstep_team_run(team, shares, work);
}

static void make_fastest(uint32_t threads) {
    for (uint32_t i = 1; i <= THREADS; i++) made_up.ns_on[i] = i == threads ? 10000 : 20000;
}

static model *open_held(const char *spec, const size_t *counts, size_t tensor_count) {
    if (threads_granted(THREADS) < THREADS) skip();
    gradstep_config config = config_from(spec);
    config.threads = THREADS;
    return model_open(&config, counts, tensor_count);
}

static model *open_choosing(const char *spec, const size_t *counts, size_t tensor_count) {
    model *m = open_held(spec, counts, tensor_count);
    /* A process's first step also reads the clock, to choose its loop. */
    model_run(m, 0, 0);
    gradstep_destroy(m->optimizer);
    ASSERT_OK(gradstep_create(m->configs, m->tensors, tensor_count, &m->optimizer));
    made_up.is_in_use = true;
    made_up.readings = 0;
    return m;
}

static void take_steps(model *m, int count) {
    for (int i = 0; i < count; i++) ASSERT_OK(gradstep_step(m->optimizer));
}

static void count_range(void *ranges, size_t tensor, size_t begin, size_t count) {
    (void)tensor, (void)begin, (void)count;
    ++*(atomic_uint *)ranges;
}

TEST(info_and_visit_follow_the_fastest_count) {
    static const uint32_t counts[] = {1, 2, 4, THREADS};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        model *m = open_choosing("adam", &(size_t){COUNT}, 1);
        make_fastest(counts[i]);
        assert_false(gradstep_thread_count_is_settled(m->optimizer));
        take_steps(m, STEPS);
        assert_true(gradstep_thread_count_is_settled(m->optimizer));
        assert_int_equal(model_info(m).threads, counts[i]);
        assert_int_equal(made_up.last_shares, counts[i]);
        atomic_uint ranges = 0;
        ASSERT_OK(gradstep_visit(m->optimizer, count_range, &ranges));
        assert_int_equal(ranges, counts[i]);
        model_close(m);
    }
}

TEST(choosing_changes_no_bit_and_allocates_nothing) {
    static const char spec[] = "adamw:lr=0.1,clip_norm=1,state=int8,average=0.9";
    static const size_t counts[] = {5, COUNT, 1500};
    model *held = open_held(spec, counts, 3), *m = open_choosing(spec, counts, 3);
    model_run(held, 0, 0);
    model_restart(held);
    make_fastest(2);
    long calls = allocations.calls;
    model_run(m, 1, STEPS);
    assert_int_equal(allocations.calls, calls);
    assert_int_equal(model_info(m).threads, 2);
    model_run(held, 1, STEPS);
    assert_int_equal(model_digest(m), model_digest(held));
    model_close(held);
    model_close(m);
}

TEST(steps_that_a_tensor_sits_out_have_their_own_choice) {
    model *m = open_choosing("adam", (size_t[]){COUNT / 4, COUNT}, 2);
    for (int step = 0; step < 2 * STEPS; step++) {
        model_rest(m, 1, step % 2);
        make_fastest(step % 2 ? 1 : 4);
        take_steps(m, 1);
    }
    assert_int_equal(model_info(m).threads, 1);
    model_rest(m, 1, false);
    assert_int_equal(model_info(m).threads, 4);
    model_close(m);
}

TEST(tiny_and_large_steps_time_no_thread_counts) {
    static const size_t counts[] = {256, 26 << 20};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        model *m = open_choosing("adagrad", &counts[i], 1);
        take_steps(m, 1);
        assert_int_equal(made_up.readings, 0);
        assert_int_equal(model_info(m).threads, i == 0 ? 1 : THREADS);
        model_close(m);
    }
}

static void expect_form_to_win(model *m, gradstep_loop quick, loop_trial trial) {
    for (; !gradstep_timing_is_settled(m->optimizer); trial.timings++) {
        assert_true(trial.timings < (trial.is_brief ? 16 : 128));
        /* Stalls of the quick form's other steps don't count against it. */
        bool is_quick = loop_trial_form(&trial) == quick;
        made_up.ns_on[2] = !is_quick ? 10000 : loop_trial_rounds(&trial) == 2 ? 9000 : 90000;
        take_steps(m, 1);
    }
    assert_int_equal(model_info(m).loop, quick);
    assert_int_equal(model_info(m).threads, 2);
}

TEST(steps_then_take_the_form_that_is_fastest_on_their_own_arrays) {
    if (gradstep_variant_best() == GRADSTEP_VARIANT_SCALAR) skip();
    for (gradstep_loop quick = GRADSTEP_LOOP_X4; gradstep_loop_name(quick); quick++) {
        model *m = open_choosing("adam", &(size_t){COUNT}, 1);
        make_fastest(2);
        while (!gradstep_thread_count_is_settled(m->optimizer)) take_steps(m, 1);
        take_steps(m, 1);
        expect_form_to_win(m, quick, (loop_trial){0});
        model_close(m);
    }
}

static model *open_on_two_threads(size_t count) {
    if (gradstep_variant_best() == GRADSTEP_VARIANT_SCALAR) skip();
    model *m = open_choosing("sgd", &count, 1);
    gradstep_thread_count_hold(m->optimizer, 2);
    take_steps(m, 1);
    return m;
}

TEST(long_steps_hold_a_brief_trial) {
    model *m = open_on_two_threads(1500000);
    expect_form_to_win(m, GRADSTEP_LOOP_X1, (loop_trial){.is_brief = true});
    model_close(m);
}

TEST(the_trial_is_repeated_but_seldom) {
    model *m = open_on_two_threads(6000);
    expect_form_to_win(m, GRADSTEP_LOOP_X1, (loop_trial){0});
    made_up.skips_work = true;
    uint32_t waited = 0;
    for (; gradstep_timing_is_settled(m->optimizer) && waited < 20000; waited++) take_steps(m, 1);
    made_up.skips_work = false;
    assert_in_range(waited, 10000, 19999);
    expect_form_to_win(m, GRADSTEP_LOOP_X2, (loop_trial){0});
    model_close(m);
}

TEST(trials_that_are_cut_short_do_not_fill_the_run) {
    if (gradstep_variant_best() == GRADSTEP_VARIANT_SCALAR) skip();
    model *m = open_choosing("sgd", (size_t[]){6000, 8}, 2);
    gradstep_thread_count_hold(m->optimizer, 2);
    made_up.skips_work = true;
    for (int step = 0; step < 1000; step++) {
        model_rest(m, 1, step % 10 != 0);
        take_steps(m, 1);
    }
    made_up.skips_work = false;
    assert_in_range(made_up.readings, 1, 50);
    model_close(m);
}

TEST(a_held_count_stays) {
    model *m = open_choosing("adam", &(size_t){COUNT}, 1);
    make_fastest(1);
    gradstep_thread_count_hold(m->optimizer, 3);
    take_steps(m, STEPS);
    assert_int_equal(made_up.last_shares, 3);
    assert_int_equal(model_info(m).threads, 3);
    model_close(m);
}

/* The faster this shard is, the longer it waits for the others. */
static int wait_for_shards(void *context, uint64_t *sums, size_t count) {
    (void)context;
    for (size_t i = 0; i < count; i++) sums[i] *= 2; /* one other shard, like this one */
    made_up.now_ns += made_up.last_shares == 2 ? 1000000 : 0;
    return 0;
}

TEST(the_wait_for_other_shards_does_not_count) {
    model *m = open_choosing("adam:clip_norm=1", &(size_t){COUNT}, 1);
    ASSERT_OK(gradstep_set_norm_exchange(m->optimizer, wait_for_shards, NULL));
    make_fastest(2);
    take_steps(m, STEPS);
    assert_int_equal(model_info(m).threads, 2);
    model_close(m);
}

#ifdef _OPENMP

TEST(steps_that_can_have_no_threads_are_not_timed_for_them) {
    model *m = open_choosing("adam:loop=x4", &(size_t){COUNT}, 1);
    int host_levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0);
    take_steps(m, STEPS);
    omp_set_max_active_levels(host_levels);
    assert_int_equal(made_up.readings, 0);
    model_close(m);
}

/* Returns how many of the team had been in it before. */
static int open_hosts_team(void) {
    static _Thread_local bool has_been_here;
    int known = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : known)
    {
        known += has_been_here;
        has_been_here = true;
    }
    return known;
}

TEST(a_smaller_count_ends_none_of_the_hosts_threads) {
    model *m = open_choosing("adam", &(size_t){COUNT}, 1);
    open_hosts_team();
    make_fastest(2);
    take_steps(m, STEPS);
    assert_int_equal(open_hosts_team(), THREADS);
    model_close(m);
}

#endif

int run_thread_count(void) {
    const struct CMUnitTest thread_count[] = {
        cmocka_unit_test(info_and_visit_follow_the_fastest_count),
        cmocka_unit_test(choosing_changes_no_bit_and_allocates_nothing),
        cmocka_unit_test(steps_that_a_tensor_sits_out_have_their_own_choice),
        cmocka_unit_test(tiny_and_large_steps_time_no_thread_counts),
        cmocka_unit_test(steps_then_take_the_form_that_is_fastest_on_their_own_arrays),
        cmocka_unit_test(long_steps_hold_a_brief_trial),
        cmocka_unit_test(the_trial_is_repeated_but_seldom),
        cmocka_unit_test(trials_that_are_cut_short_do_not_fill_the_run),
        cmocka_unit_test(a_held_count_stays),
        cmocka_unit_test(the_wait_for_other_shards_does_not_count),
#ifdef _OPENMP
        cmocka_unit_test(steps_that_can_have_no_threads_are_not_timed_for_them),
        cmocka_unit_test(a_smaller_count_ends_none_of_the_hosts_threads),
#endif
    };
    return cmocka_run_group_tests(thread_count, NULL, NULL);
}
