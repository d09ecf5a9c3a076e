#include "blas.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"
#include "platform.h"

#ifdef _OPENMP
#include <omp.h>
#endif

void blas_use_threads(int threads) {
#ifdef _OPENMP
    if (threads > omp_get_thread_limit()) threads = omp_get_thread_limit();
    omp_set_num_threads(threads);
#endif
    openblas_set_num_threads(threads);
}

/* The buffer's 128 MiB, and the thread's stack and heap. */
enum { MIB_PER_THREAD = 200 };

void blas_require_room(size_t threads) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
    size_t bytes = threads * MIB_PER_THREAD << 20;
    void *room = gradstep_platform_map(bytes);
    if (!room)
        cli_exit(CLI_FAILED,
                 "out of memory: OpenBLAS needs %zu MiB more address space; raise ulimit -v, or "
                 "lower OMP_NUM_THREADS",
                 bytes >> 20);
    gradstep_platform_unmap(room, bytes);
}

#ifdef __ELF__
/* As it loads, OpenBLAS takes a buffer for each OpenMP thread. getenv doesn't work this early. */
static void before_libraries_start(int argc, char **argv, char **environment) {
    (void)argc;
    (void)argv;
    static const char setting[] = "OMP_NUM_THREADS=";
    long threads = 0;
    for (; *environment; environment++)
        if (strncmp(*environment, setting, strlen(setting)) == 0)
            threads = strtol(*environment + strlen(setting), NULL, 10);
    blas_require_room((size_t)(threads > 0 ? threads : sysconf(_SC_NPROCESSORS_ONLN)));
}

typedef void early_function(int, char **, char **);
__attribute__((used, section(".preinit_array"))) static early_function *const early =
    before_libraries_start;
#endif
