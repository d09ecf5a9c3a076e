/* Whatever takes steps: one of the library's variants, a plugin, or the ceiling. All go through the
 * plugin interface, so that all are checked and timed by the same code. */
#ifndef CONTENDER_H
#define CONTENDER_H

#include <gradstep_plugin.h>

#include "arena.h"

typedef enum { CONTENDER_VARIANT, CONTENDER_PLUGIN, CONTENDER_CEILING } contender_kind;

typedef struct {
    contender_kind kind;
    const char *name;
    const gradstep_plugin *calls;
    gradstep_variant variant;
} contender;

contender contender_variant(gradstep_variant variant);

/* Exits if the file is not a plugin of this version. */
contender contender_load(const char *path);

/* A contender's optimizer. It may not move while it runs; a zeroed one is stopped. */
typedef struct {
    contender who;
    gradstep_config config;
    void *optimizer;
    bool is_running;
} runner;

/* All ranks call this together, and all get the worst status that any of them had. */
gradstep_plugin_status runner_start(runner *own, const contender *who,
                                    const gradstep_config *config, const arena *buffers);
void runner_stop(runner *own);

/* Why it declined or failed. */
const char *runner_error(const runner *own);

/* The most threads that it uses on any rank; a plugin is taken to use all that it may. */
uint32_t runner_threads(const runner *own);

/* The seconds that this rank has spent so far in exchanging norms, mostly waiting for others. */
double contender_seconds_waited(void);

#endif
