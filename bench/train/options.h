/* gradstep-train's command line. */
#ifndef TRAIN_OPTIONS_H
#define TRAIN_OPTIONS_H

#include "network.h"
#include "studies.h"
#include "surfaces.h"

enum { DEFAULT_BATCH = 64 };

typedef struct {
    spec rule;
    size_t batch; /* may be more than the training set holds; 0 on a surface */
} contender;

typedef struct {
    contender *contenders;
    size_t contender_count;
    uint64_t seed;
    const char *out, *plot;

    descent_setup descent; /* with a terrain, the fields below don't apply */

    const study *study;
    const char *data;
    sheet_request table; /* with a label, `data` is a CSV file */
    double test_share;
    size_t hidden_widths[MOST_LAYERS - 1], hidden_layers;
    size_t epochs; /* 0: as suits the data */
    size_t seeds;
    double target_accuracy;
    uint32_t threads;
    bool every_batch;
} train_options;

/* Ends the program after --help, --version or bad usage. */
train_options *options_parse(int argc, char **argv);

/* The characters in the longest spec, for a table's first column. */
int options_widest_rule(const train_options *plan);

#endif
