/* gradstep-train's command line. */
#ifndef TRAIN_OPTIONS_H
#define TRAIN_OPTIONS_H

#include "network.h"
#include "studies.h"
#include "surfaces.h"

typedef struct {
    spec rule;
    size_t batch; /* may be more than the training set holds; 0 on a surface */
} contender;

typedef struct {
    contender *contenders; /* the caller frees them */
    size_t contender_count;
    uint64_t seed;
    const char *out, *plot;

    descent_setup descent; /* with a terrain, the fields below don't apply */

    const study *study;
    const char *data;
    size_t hidden_widths[MOST_LAYERS - 1], hidden_layers;
    size_t epochs, seeds;
    double target_accuracy;
    uint32_t threads;
} train_options;

/* Ends the program after --help, --version or bad usage. */
train_options options_parse(int argc, char **argv);

/* The characters in the longest spec, for a table's first column. */
int options_widest_rule(const train_options *options);

#endif
