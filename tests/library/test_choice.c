/* The choice among candidates, on made-up machines. Candidate i stands for 2^i threads. */
#include "check.h"
#include "random.h"
#include "tuning/choice.h"

static const uint64_t us = 1000, ms = 1000000, second = 1000000000;

typedef struct {
    uint32_t count;
    uint64_t step_ns[MOST_CANDIDATES];
    uint64_t change_ns;                       /* added to the first step after a change */
    uint64_t stall_ns;                        /* added to a step now and then */
    uint64_t between_stalls[MOST_CANDIDATES]; /* in ns, on average; 0 for none */
    uint32_t noise_percent;
} machine;

typedef struct {
    choice among;
    random_stream random;
    uint32_t last;
    uint64_t steps, timed_steps; /* of the last run_for */
} user;

static user start_on(const machine *host, uint64_t seed) {
    user own = {.random = random_start(seed, 0)};
    gradstep_choice_start(&own.among, host->count);
    return own;
}

static uint64_t take_step(user *own, const machine *host) {
    uint32_t used = own->among.running;
    uint64_t ns = host->step_ns[used], between = host->between_stalls[used];
    ns += ns * random_below(&own->random, host->noise_percent + 1) / 100;
    if (between && random_below(&own->random, between) < ns) ns += host->stall_ns;
    if (used != own->last) ns += host->change_ns;
    own->last = used;
    own->steps++;
    if (choice_wants_time(&own->among)) {
        own->timed_steps++;
        gradstep_choice_record(&own->among, ns);
    }
    return ns;
}

/* Returns the mean step, as a multiple of what candidate `ideal` takes on average. */
static double run_for(user *own, const machine *host, uint64_t ns, uint32_t ideal) {
    own->steps = own->timed_steps = 0;
    uint64_t total = 0;
    while (total < ns) total += take_step(own, host);
    double ideal_ns = (double)host->step_ns[ideal] * (1 + host->noise_percent / 200.0);
    if (host->between_stalls[ideal])
        ideal_ns *= 1 + (double)host->stall_ns / (double)host->between_stalls[ideal];
    return (double)total / (double)own->steps / ideal_ns;
}

#define ASSERT_BELOW(actual, limit)                                                                \
    do {                                                                                           \
        double value = (actual);                                                                   \
        REQUIRE(value < (limit), "%s is %g", #actual, value);                                      \
    } while (0)

static void expect_choice(const machine *host, uint32_t fastest) {
    user own = start_on(host, 1);
    while (!gradstep_choice_is_settled(&own.among)) take_step(&own, host);
    assert_int_equal(own.among.best, fastest);
    assert_in_range(own.steps, 1, 40 * host->count);
    run_for(&own, host, 2 * second, fastest);
    ASSERT_BELOW(run_for(&own, host, 10 * second, fastest), 1.005);
    assert_int_equal(own.among.best, fastest);
}

TEST(the_fastest_is_found_in_the_first_steps_and_later_looks_cost_little) {
    expect_choice(&(machine){2, {8 * us, 5 * us}, .noise_percent = 10}, 1);
    expect_choice(&(machine){2, {8 * us, 20 * us}, .noise_percent = 10}, 0);
    expect_choice(&(machine){3, {4 * ms, 2 * ms, 3 * ms}, .noise_percent = 10}, 1);
    expect_choice(&(machine){.count = 2, .step_ns = {96 * us, 100 * us}}, 0);
}

TEST(the_cost_of_a_change_is_not_held_against_a_candidate) {
    expect_choice(&(machine){2, {5 * us, 8 * us}, .change_ns = 500 * us}, 0);
}

static machine with_384_threads(uint64_t work_ns, uint64_t region_ns, uint64_t ns_a_thread) {
    machine host = {10, {work_ns}, .change_ns = 100 * us, .noise_percent = 10};
    for (uint32_t i = 1; i < host.count; i++) {
        uint64_t threads = i == 9 ? 384 : 1U << i;
        host.step_ns[i] = region_ns + threads * ns_a_thread + work_ns / threads;
    }
    return host;
}

TEST(of_384_threads_a_model_gets_as_many_as_pay) {
    machine small = with_384_threads(64 * us, 2 * us, us);
    expect_choice(&small, 3);
    /* Two threads and four are slower than one here, so no search by neighbours would do. */
    machine slow_to_start = with_384_threads(64 * us, 45 * us, us);
    slow_to_start.noise_percent = 0;
    expect_choice(&slow_to_start, 3);
    machine tiny = with_384_threads(10 * us, 40 * us, us);
    expect_choice(&tiny, 0);
    machine large = with_384_threads(3 * ms, 10 * us, 10);
    expect_choice(&large, 9);
}

TEST(far_too_few_threads_get_no_second_look_soon) {
    machine host = with_384_threads(50 * ms, 10 * us, 10);
    user own = start_on(&host, 1);
    while (!gradstep_choice_is_settled(&own.among)) take_step(&own, &host);
    ASSERT_BELOW(run_for(&own, &host, 5 * second, 9), 1.005);
}

TEST(a_tie_changes_nothing) {
    expect_choice(&(machine){2, {100 * us, 101 * us}, .noise_percent = 1}, 1);
}

TEST(short_steps_are_seldom_timed) {
    machine host = {.count = 2, .step_ns = {200, 1500}};
    user own = start_on(&host, 1);
    run_for(&own, &host, second, 0);
    assert_in_range(own.timed_steps, 1, own.steps / 200);
}

/* Nearly every step on two threads is the faster, and their mean is the slower. */
static const machine idle = {.count = 2, .step_ns = {20000, 11000}},
                     busy = {
                         2, {20000, 11000}, .stall_ns = 4000000, .between_stalls = {0, 1000000}};

TEST(a_busy_machine_gets_one_thread) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        user own = start_on(&busy, seed);
        ASSERT_BELOW(run_for(&own, &busy, 2 * second, 0), 1.05);
        ASSERT_BELOW(run_for(&own, &busy, 20 * second, 0), 1.005);
    }
}

TEST(the_choice_follows_a_machine_that_gets_busy_and_idle_again) {
    user own = start_on(&idle, 1);
    run_for(&own, &idle, 2 * second, 1);
    run_for(&own, &busy, 250 * ms, 0);
    assert_int_equal(own.among.best, 0);
    run_for(&own, &busy, 5 * second, 0);
    run_for(&own, &idle, 5 * second, 1);
    assert_int_equal(own.among.best, 1);
}

TEST(rare_long_stalls_do_not_put_threads_out_of_use) {
    machine host = idle;
    host.stall_ns = 100 * ms;
    host.between_stalls[0] = host.between_stalls[1] = 2 * second;
    user own = start_on(&host, 1);
    uint64_t steps_on_two = 0;
    while (own.steps < 4000000) {
        steps_on_two += own.among.running;
        take_step(&own, &host);
    }
    assert_in_range(steps_on_two, own.steps * 97 / 100, own.steps);
}

int run_choice(void) {
    const struct CMUnitTest choices[] = {
        cmocka_unit_test(the_fastest_is_found_in_the_first_steps_and_later_looks_cost_little),
        cmocka_unit_test(the_cost_of_a_change_is_not_held_against_a_candidate),
        cmocka_unit_test(of_384_threads_a_model_gets_as_many_as_pay),
        cmocka_unit_test(far_too_few_threads_get_no_second_look_soon),
        cmocka_unit_test(a_tie_changes_nothing),
        cmocka_unit_test(short_steps_are_seldom_timed),
        cmocka_unit_test(a_busy_machine_gets_one_thread),
        cmocka_unit_test(the_choice_follows_a_machine_that_gets_busy_and_idle_again),
        cmocka_unit_test(rare_long_stalls_do_not_put_threads_out_of_use),
    };
    return cmocka_run_group_tests(choices, NULL, NULL);
}
