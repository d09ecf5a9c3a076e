/* A rival thread on one of the team's CPUs stands for another program. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "machine/machine.h"
#include "machine/team.h"
#include "measure/preemption.h"
#include "progress.h"
#include "suites.h"

static machine host;
static struct {
    pthread_t thread;
    unsigned cpu;
    useconds_t nap; /* 0: it never rests */
    atomic_bool should_stop;
} rival;

static void *compete(void *unused) {
    hwloc_obj_t cpu = hwloc_get_pu_obj_by_os_index(host.topology, rival.cpu);
    hwloc_set_cpubind(host.topology, cpu->cpuset, HWLOC_CPUBIND_THREAD);
    while (!rival.should_stop)
        if (rival.nap) usleep(rival.nap);
    return unused;
}

static void start_rival(uint32_t beside_thread, useconds_t nap) {
    assert_true(machine_open(&host, PIN_PACKED, CORES_ANY));
    if (host.pin == PIN_NONE || host.cpus_in_rank < 2 || machine_pin(&host, 2) < 2) {
        machine_close(&host);
        skip();
    }
    rival.cpu = host.order[beside_thread];
    rival.nap = nap;
    rival.should_stop = false;
    assert_int_equal(pthread_create(&rival.thread, NULL, compete, NULL), 0);
}

static void stop_rival(void) {
    rival.should_stop = true;
    pthread_join(rival.thread, NULL);
    hwloc_set_cpubind(host.topology, host.own_cpus, HWLOC_CPUBIND_THREAD);
    machine_close(&host);
}

static void spin(void *seconds, team_share share) {
    (void)share;
    double end = progress_clock_seconds() + *(double *)seconds;
    while (progress_clock_seconds() < end) continue;
}

static long preemptions(void) {
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    return own.ru_nivcsw;
}

static void one_thread_that_loses_its_cpu_is_noticed(void **state) {
    (void)state;
    start_rival(1, 0);
    int noticed = 0;
    for (int window = 0; window < 5; window++) {
        preemption_watch *watch = preemption_begin(2);
        team_run(2, spin, &(double){0.05});
        noticed += preemption_end(watch);
    }
    stop_rival();
    assert_int_equal(noticed, 5);
}

/* The second thread adds no CPU time. That is how a running one looks to the process's clock,
 * between two ticks. Other programs may spoil any window, so one that passes is enough. */
static void a_brief_preemption_is_not_charged_with_another_threads_time(void **state) {
    (void)state;
    start_rival(0, 1000);
    bool has_passed = false;
    for (int window = 0; window < 5000 && !has_passed; window++) {
        preemption_watch *watch = preemption_begin(2);
        long before = preemptions();
        team_run(1, spin, &(double){0.002});
        has_passed = preemptions() > before;
        has_passed &= !preemption_end(watch);
    }
    stop_rival();
    assert_true(has_passed);
}

int test_preemption(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_that_loses_its_cpu_is_noticed),
        cmocka_unit_test(a_brief_preemption_is_not_charged_with_another_threads_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
