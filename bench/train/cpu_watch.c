#include "cpu_watch.h"

#include <time.h>

#include "progress.h"

#ifdef _OPENMP
#include <omp.h>
void cpu_watch_allow_threads(bool allowed) { omp_set_max_active_levels(allowed); }
#else
void cpu_watch_allow_threads(bool allowed) { (void)allowed; }
#endif

static const double seconds_between_looks = 0.25, least_share_of_cpus = 0.8;

cpu_watch cpu_watch_start(uint32_t threads) {
    return (cpu_watch){threads, progress_clock_seconds(), (double)clock() / CLOCKS_PER_SEC, false};
}

void cpu_watch_check(cpu_watch *watch) {
    if (watch->threads == 1 || watch->gave_way) return;
    double elapsed = progress_clock_seconds() - watch->wall_seconds;
    if (elapsed < seconds_between_looks) return;
    double cpu_before = watch->cpu_seconds;
    *watch = cpu_watch_start(watch->threads);
    watch->gave_way =
        watch->cpu_seconds - cpu_before < least_share_of_cpus * watch->threads * elapsed;
    cpu_watch_allow_threads(!watch->gave_way);
}
