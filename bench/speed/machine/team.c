#include "machine/team.h"

#ifdef _OPENMP

#include <omp.h>

#include "cli.h"

void team_add_places(hwloc_cpuset_t cpus) {
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *numbers = cli_allocate((size_t)count, sizeof *numbers);
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < count; i++) hwloc_bitmap_set(cpus, (unsigned)numbers[i]);
        free(numbers);
    }
}

static uint32_t within_limit(uint32_t threads) {
    uint32_t limit = omp_get_max_active_levels() > 0 ? (uint32_t)omp_get_thread_limit() : 1;
    return threads < limit ? threads : limit;
}

team_limit team_default_limit(void) {
    uint32_t asked = getenv("OMP_NUM_THREADS") ? (uint32_t)omp_get_max_threads() : UINT32_MAX;
    if (within_limit(asked) == asked) return (team_limit){asked, "OMP_NUM_THREADS"};
    return (team_limit){within_limit(asked), omp_get_max_active_levels() > 0
                                                 ? "OMP_THREAD_LIMIT"
                                                 : "OMP_MAX_ACTIVE_LEVELS"};
}

uint32_t team_resize(uint32_t threads) {
    omp_set_dynamic(0);
    omp_set_num_threads((int)within_limit(threads));
    return within_limit(threads);
}

void team_run(uint32_t shares, team_task *task, void *context) {
    if (shares == 1) {
        task(context, (team_share){0, 1});
        return;
    }
#pragma omp parallel
    task(context, (team_share){(uint32_t)omp_get_thread_num(), shares});
}

void team_barrier(team_share share) {
    if (share.count == 1) return;
#pragma omp barrier
}

#else

void team_add_places(hwloc_cpuset_t cpus) { (void)cpus; }
team_limit team_default_limit(void) { return (team_limit){1, "a build without OpenMP"}; }
void team_barrier(team_share share) { (void)share; }

uint32_t team_resize(uint32_t threads) {
    (void)threads;
    return 1;
}

void team_run(uint32_t shares, team_task *task, void *context) {
    (void)shares;
    task(context, (team_share){0, 1});
}

#endif
