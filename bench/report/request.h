/* gradstep-report's command line. */
#ifndef REQUEST_H
#define REQUEST_H

#include "workload.h"

typedef struct {
    char **files, **baselines; /* each ends with NULL; the caller frees the second */
    size_t baseline_count;
    const char *rule, *variant, *among, *html, *csv, *plot_folder, *plot_format;
    workload
        model; /* to extrapolate to, unless it has no parameters; the caller frees its counts */
    double max_percent;
} request;

/* Ends the program after --help, --version or bad usage. */
request request_parse(int argc, char **argv);

#endif
