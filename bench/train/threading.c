#include "threading.h"

#include "platform.h"

/* This holds for every parallel region of the program, the library's too. */
#ifdef _OPENMP
#include <omp.h>
static void allow_threads(bool allowed) { omp_set_max_active_levels(allowed); }
#else
static void allow_threads(bool allowed) { (void)allowed; }
#endif

threading threading_start(bool adapts) {
    threading run = {.adapts = adapts};
    gradstep_choice_start(&run.among, 2);
    return run;
}

void threading_begin_step(threading *run) {
    if (!run->adapts) return;
    allow_threads(run->among.running == THREADED);
    run->steps[run->among.running]++;
    run->is_timed = choice_wants_time(&run->among);
    if (run->is_timed) run->start_ns = gradstep_platform_clock_ns();
}

void threading_end_step(threading *run) {
    if (run->is_timed)
        gradstep_choice_record(&run->among, gradstep_platform_clock_ns() - run->start_ns);
}

bool threading_end(const threading *run) {
    if (run->adapts) allow_threads(true);
    return run->steps[ALONE] > run->steps[THREADED];
}
