/* gradstep-report's command line. */
#ifndef REQUEST_H
#define REQUEST_H

#include <regex.h>

#include "workload.h"

typedef struct {
    const char *const *files, **baselines; /* each ends with NULL */
    size_t baseline_count;
    const char *rule, *variant, *among, *html, *csv, *plot_folder, *plot_format;
    workload model; /* to extrapolate to, unless it has no parameters */
    double max_percent;
    regex_t *only; /* NULL without --only */
    bool only_common;
} request;

/* Ends the program after --help, --version or bad usage. */
const request *request_parse(int argc, char **argv);

#endif
