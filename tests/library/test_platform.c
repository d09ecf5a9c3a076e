/* Containers' limits, read from a folder that stands in for /proc and /sys. */
#include "model.h"
#include "platform.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { MIB = 1 << 20 };

/* Empty outside a test. */
static char fake_root[64];

/* The library's own look at this machine comes to the folder too. */
uint32_t real_gradstep_platform_cpu_quota(const char *root);
uint32_t gradstep_platform_cpu_quota(const char *root) {
    return real_gradstep_platform_cpu_quota(*root ? root : fake_root);
}

uint64_t real_gradstep_platform_memory_bytes(const char *root);
uint64_t gradstep_platform_memory_bytes(const char *root) {
    return real_gradstep_platform_memory_bytes(*root ? root : fake_root);
}

static int make_root(void **unused) {
    (void)unused;
    (void)snprintf(fake_root, sizeof fake_root, "fake-root-XXXXXX");
    return mkdtemp(fake_root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **unused) {
    (void)unused;
    int status = nftw(fake_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    *fake_root = '\0';
    return status;
}

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", fake_root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    REQUIRE(file, "can't write %s", path);
    (void)fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

TEST(without_cgroups_there_is_no_limit) {
    assert_int_equal(gradstep_platform_cpu_quota(fake_root), UINT32_MAX);
    uint64_t installed = gradstep_platform_memory_bytes(fake_root);
    assert_in_range(installed, 64 * (uint64_t)MIB, UINT64_C(1) << 50);
}

TEST(a_version_2_quota_is_read_in_whole_cpus) {
    const struct {
        const char *text;
        uint32_t cpus;
    } rows[] = {{"200000 100000\n", 2},       {"250000 100000\n", 2},
                {"400000 50000\n", 8},        {"10000 100000\n", 1},
                {"max 100000\n", UINT32_MAX}, {"200000 0\n", UINT32_MAX},
                {"200000", UINT32_MAX},       {"", UINT32_MAX}};
    put("proc/self/cgroup", "0::/\n");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        put("sys/fs/cgroup/cpu.max", rows[i].text);
        assert_int_equal(gradstep_platform_cpu_quota(fake_root), rows[i].cpus);
    }
}

TEST(the_tightest_limit_above_the_process_holds) {
    put("proc/self/cgroup", "0::/pods/job\n");
    put("sys/fs/cgroup/pods/job/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/pods/cpu.max", "300000 100000\n");
    put("sys/fs/cgroup/pods/neighbour/cpu.max", "100000 100000\n");
    put("sys/fs/cgroup/pods/job/memory.max", "33554432\n");
    put("sys/fs/cgroup/pods/memory.max", "max\n");
    assert_int_equal(gradstep_platform_cpu_quota(fake_root), 3);
    assert_int_equal(gradstep_platform_memory_bytes(fake_root), 32 * MIB);
    put("sys/fs/cgroup/pods/memory.high", "16777216\n");
    assert_int_equal(gradstep_platform_memory_bytes(fake_root), 16 * MIB);
}

/* Docker shows the host's path for the cgroup, and mounts only the container's own part. */
TEST(version_1_limits_are_read_from_their_own_controllers) {
    uint64_t installed = gradstep_platform_memory_bytes(fake_root);
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(gradstep_platform_cpu_quota(fake_root), UINT32_MAX);
    assert_int_equal(gradstep_platform_memory_bytes(fake_root), installed);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "16777216\n");
    assert_int_equal(gradstep_platform_cpu_quota(fake_root), 4);
    assert_int_equal(gradstep_platform_memory_bytes(fake_root), 16 * MIB);
}

TEST(a_quota_of_two_cpus_gives_two_threads_by_default) {
#ifdef _OPENMP
    int host_threads = omp_get_max_threads();
    omp_set_num_threads(4);
    model *m = model_open_flat("adam", 4 * (size_t)PARAMETERS_A_THREAD);
    assert_int_equal(model_info(m).threads, threads_granted(4));
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/cpu.max", "200000 100000\n");
    model_restart(m);
    assert_int_equal(model_info(m).threads, threads_granted(2));
    model_close(m);
    omp_set_num_threads(host_threads);
#else
    skip();
#endif
}

TEST(state_beyond_the_containers_memory_is_refused) {
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.max", "33554432\n");
    const size_t count = 8 * (size_t)MIB;
    gradstep_tensor tensor = {.weights = gradstep_platform_map(count * sizeof(float)),
                              .count = count};
    gradstep_config config = config_from("adam");
    gradstep_optimizer *optimizer;
    assert_int_equal(gradstep_create(&config, &tensor, 1, &optimizer), GRADSTEP_ERROR_MEMORY);
    ASSERT_MESSAGE("33554432");
    gradstep_platform_unmap(tensor.weights, count * sizeof(float));
}

static void expect_mapping(size_t bytes, size_t alignment) {
    const char *pages = gradstep_platform_map(bytes);
    REQUIRE(pages, "no mapping");
    assert_int_equal((uintptr_t)pages % alignment, 0);
    assert_true(pages[0] == 0 && pages[bytes - 1] == 0);
    gradstep_platform_unmap((void *)pages, bytes);
}

TEST(a_large_mapping_is_zero_and_starts_on_a_huge_page) {
    long page = sysconf(_SC_PAGESIZE);
    size_t huge = page == 65536 ? 512 * MIB : page == 16384 ? 32 * MIB : 2 * MIB;
    expect_mapping(4 * (size_t)MIB + 1, 2 * (size_t)MIB);
    expect_mapping(huge + 1, huge);
    assert_null(gradstep_platform_map(SIZE_MAX));
}

#define IN_FAKE_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int run_platform(void) {
    const struct CMUnitTest platform[] = {
        IN_FAKE_ROOT(without_cgroups_there_is_no_limit),
        IN_FAKE_ROOT(a_version_2_quota_is_read_in_whole_cpus),
        IN_FAKE_ROOT(the_tightest_limit_above_the_process_holds),
        IN_FAKE_ROOT(version_1_limits_are_read_from_their_own_controllers),
        IN_FAKE_ROOT(a_quota_of_two_cpus_gives_two_threads_by_default),
        IN_FAKE_ROOT(state_beyond_the_containers_memory_is_refused),
        IN_FAKE_ROOT(a_large_mapping_is_zero_and_starts_on_a_huge_page),
    };
    return cmocka_run_group_tests(platform, NULL, NULL);
}
