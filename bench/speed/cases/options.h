/* What the command line asks for. An empty list leaves the choice to the sweep. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <regex.h>

#include "cases/contender.h"
#include "machine/topology.h"
#include "workload.h"

typedef enum { DATA_CLEAN, DATA_SUBNORMAL, DATA_UNALIGNED, DATA_KINDS } data_kind;
extern const char *const data_names[];

typedef struct {
    gradstep_config *specs;
    uint32_t *threads;
    workload *workloads;
    contender *plugins;
    size_t spec_count, threads_count, workload_count, plugin_count;
    unsigned variants, data; /* a bit for each */

    pin_policy pin;
    core_kind cores;
    bool cold, dense, quick, list, describe;
    const char *machine, *out;
    uint64_t fingerprint; /* of the arguments, and of the shapes that they name */

    /* Google Benchmark's flags. */
    bool has_filter, filter_excludes;
    regex_t filter;
    uint32_t repetitions; /* 0: the default */
    double min_seconds;
    uint64_t fixed_steps; /* 0: as many as take min_seconds */
    const char *json_out;
    bool prints_json, only_aggregates;
} options;

/* Exits on bad usage, and after --help or --version. The result points into `arguments`. */
void options_parse(options *parsed, int count, char **arguments);
void options_free(options *parsed);

#endif
