/* Google Benchmark, for C. It runs and times one repetition at a time, so that the caller decides
 * what runs when, and it writes the JSON that its own tools read. */
#ifndef TIMER_H
#define TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    uint64_t steps;
    double params, bytes; /* of one step */

    /* Takes the steps, and returns their seconds, which count only if `times_itself`. */
    double (*run)(void *context, uint64_t steps);
    void *context;
    bool times_itself;
} timer_job;

/* Returns the seconds of one step, and keeps the repetition under the job's name. */
double timer_run(const timer_job *job);

/* Drop the last repetition kept under a name, or all of them. */
void timer_forget_last(const char *name);
void timer_forget(const char *name);

/* Each name's repetitions, and their mean, median, stddev and cv. */
void timer_write_json(FILE *out, bool only_aggregates);

#ifdef __cplusplus
}
#endif

#endif
