/* gradstep-report's command line. */
#ifndef REQUEST_H
#define REQUEST_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char **files, **baselines; /* each ends with NULL; the caller frees the second */
    size_t baseline_count;
    const char *rule, *html, *plot_folder, *plot_format;
    uint64_t params; /* 0: no extrapolation */
    double max_percent;
} request;

/* Ends the program after --help, --version or bad usage. */
request request_parse(int argc, char **argv);

#endif
