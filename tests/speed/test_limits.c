/* The limits of the hardware: which one bounds a row, and how much memory a case may take. */
#include <getopt.h>
#include <math.h>

#include "cli.h"
#include "measure/limits.h"
#include "measure/passes.h"
#include "measure/rows.h"
#include "suites.h"

/* A step of 1,000 parameters in a microsecond, on a core at 4 GHz. Times are in nanoseconds. */
static void assert_limit(const char *spec, uint32_t fma_roots, double ceiling_fraction,
                         core_speeds ns, const char *name, double fraction) {
    sample taken = {.seconds = 1e-6,
                    .threads = 1,
                    .cores = {4, 1e-9 * ns.fma_seconds, 1e-9 * ns.root_seconds,
                              1e-9 * ns.quotient_seconds, 1e-9 * ns.store_seconds,
                              1e-9 * ns.region_seconds, 1e-9 * ns.call_seconds}};
    contest in = {.config = cli_spec("spec", spec), .rounds = 1};
    in.flow = traffic_of(&in.config);
    result_row row = {.params = 1000,
                      .ranks = 1,
                      .threads_used = 1,
                      .ns_per_param = 1,
                      .ceiling_fraction = ceiling_fraction};
    limits_add(&row, &in, &(bench_case){.samples = &taken, .chosen.fma_roots = fma_roots});
    assert_string_equal(row.limit, name);
    assert_true(fabs(row.limit_fraction - fraction) < 1e-9 && row.cycles_per_param == 4);
}

static void each_round_has_the_limits_of_its_own_thread_count(void **state) {
    (void)state;
    sample rounds[4];
    for (size_t i = 0; i < 4; i++) {
        double threads = i % 2 ? 4 : 1;
        rounds[i] =
            (sample){.seconds = 1e-6 / threads, .threads = threads, .cores.root_seconds = 8e-10};
    }
    contest in = {.config = cli_spec("spec", "adam"), .rounds = 4};
    in.flow = traffic_of(&in.config);
    const bench_case one = {.samples = rounds};
    result_row row = {.params = 1000, .ranks = 1, .threads_used = contest_usual_threads(&in, &one)};
    limits_add(&row, &in, &one);
    assert_int_equal(row.threads_used, 1);
    assert_true(fabs(row.limit_fraction - 0.8) < 1e-9);
}

static void the_slowest_unit_bounds_a_row(void **state) {
    (void)state;
    core_speeds core = {
        .fma_seconds = 0.1, .root_seconds = 0.6, .quotient_seconds = 0.3, .store_seconds = 0.05};
    assert_limit("adam", 0, 0.37, core, "divider", 0.9);
    assert_limit("adam", 1, 0.37, core, "divider", 0.75);
    assert_limit("adam", 0, 0.98, core, "memory", 0.98);
    assert_limit("sgd", 0, 0.1, core, "arithmetic", 0.2);
    core.store_seconds = 0.4;
    assert_limit("momentum", 0, 0.1, core, "arithmetic", 0.8);
    core.call_seconds = 700;
    assert_limit("sgd", 0, 0.1, core, "overhead", 0.7);
    core.call_seconds = 0;
    core.region_seconds = 500;
    assert_limit("sgd", 0, 0.6, core, "overhead", 0.9);
}

/* A run of two specs on a machine with this much free memory. */
typedef struct {
    short_text checksum; /* of the first; "" if the run is refused */
    bool one_at_a_time, shares_rounds;
} outcome;

static outcome run_within(double free_bytes) {
    char words[][40] = {"bench",
                        "--rule=adamw:average=0.9",
                        "--rule=adamw:average=0.9,state=bf16",
                        "--size=64K",
                        "--threads=1",
                        "--benchmark_repetitions=6",
                        "--benchmark_min_time=1x",
                        "--variant=auto"};
    enum { WORDS = sizeof words / sizeof *words };
    char *arguments[WORDS + 1] = {NULL};
    for (size_t i = 0; i < WORDS; i++) arguments[i] = words[i];
    options asked;
    optind = 1;
    options_parse(&asked, WORDS, arguments);
    machine host;
    assert_true(machine_open(&host, PIN_NONE, CORES_ANY));
    host.free_bytes = (uint64_t)free_bytes;
    sweep all;
    outcome found = {{""}, false, false};
    if (sweep_make(&all, &asked, &host)) {
        assert_true(passes_run(&all, &asked, &host));
        result_set rows = rows_collect(&all, &asked, &host, 0);
        assert_int_equal(rows.count, 2);
        for (size_t i = 0; i < rows.count; i++)
            assert_true(rows.rows[i].repetitions == 6 && rows.rows[i].ceiling_fraction > 0);
        found = (outcome){text_format("%s", rows.rows->checksum), all.contests->one_at_a_time,
                          all.contests[1].first_in_rounds == 0};
        results_free(&rows);
    }
    sweep_free(&all);
    machine_close(&host);
    options_free(&asked);
    return found;
}

static void a_model_that_fits_can_be_timed(void **state) {
    (void)state;
    const double held_bytes = 20 * 65536, just_fits = ceil(held_bytes / 0.9);
    assert_true(traffic_fits(held_bytes, (uint64_t)just_fits) &&
                !traffic_fits(held_bytes, (uint64_t)just_fits - 2));
    outcome roomy = run_within(4 * held_bytes), enough = run_within(2 * held_bytes);
    /* An idle system holds a few percent of its memory. */
    outcome tight = run_within(0.95 * just_fits);
    assert_true(*roomy.checksum.text && roomy.shares_rounds && !roomy.one_at_a_time);
    assert_true(!enough.shares_rounds && !enough.one_at_a_time);
    assert_true(!tight.shares_rounds && tight.one_at_a_time);
    assert_string_equal(enough.checksum.text, roomy.checksum.text);
    assert_string_equal(tight.checksum.text, roomy.checksum.text);
    assert_string_equal(run_within(held_bytes).checksum.text, "");
}

int test_limits(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_has_the_limits_of_its_own_thread_count),
        cmocka_unit_test(the_slowest_unit_bounds_a_row),
        cmocka_unit_test(a_model_that_fits_can_be_timed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
