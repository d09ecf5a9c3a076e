/* Runs any contender through the plugin interface, so that one code checks and times them all. */
#ifndef RUNNER_H
#define RUNNER_H

#include "cases/contender.h"
#include "measure/buffers.h"

/* A contender's optimizer. It may not move while it runs; a zeroed one is stopped. */
typedef struct {
    contender who;
    gradstep_config config;
    void *optimizer;
    bool is_running;
} runner;

/* All ranks call this together, and all get the worst status that any of them had. */
gradstep_plugin_status runner_start(runner *own, const contender *who,
                                    const gradstep_config *config, const shared_buffers *buffers);
void runner_stop(runner *own);

/* Why it declined or failed. */
const char *runner_error(const runner *own);

/* On this rank. Of a plugin only `threads` is known: it is taken to use all that it may. */
gradstep_info runner_info(const runner *own);

/* False while the library, on any rank, has thread counts left to time. All ranks call this. */
bool runner_is_settled(const runner *own);

/* The same for the forms of its loop. */
bool runner_has_chosen_loop(const runner *own);

/* Keeps the library to one thread count, so that a row's times and its ceiling all share it. */
void runner_hold_threads(const runner *own, uint32_t threads);

/* A tensor's running average, or NULL. A plugin's is read into *copy, which the caller frees. */
const float *runner_average(const runner *own, size_t tensor, size_t count, float **copy);

/* The seconds that this rank has spent so far in exchanging norms, mostly waiting for others. */
double runner_seconds_waited(void);

#endif
