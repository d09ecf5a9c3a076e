/* Google Benchmark, for C. It times one repetition at a time, so the caller decides what runs when.
 */
#ifndef TIMER_H
#define TIMER_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* Takes the steps, and returns their seconds, which count only if `times_itself`. */
    double (*run)(void *context, uint64_t steps);
    void *context;
    uint64_t steps;
    bool times_itself;
} timer_task;

/* Returns the seconds of one step, and gives the calling thread's CPU time for one. */
double timer_run(const timer_task *task, double *cpu_seconds);

#ifdef __cplusplus
}
#endif

#endif
