/* Every repetition, in the JSON that Google Benchmark's own tools read. */
#ifndef JSON_H
#define JSON_H

#include <stdint.h>
#include <stdio.h>

#include "cases/sample.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    char *name;
    const sample *samples;
    uint32_t rounds;
    uint64_t steps;       /* in a repetition */
    double params, bytes; /* of a step */
} json_case;

/* Each case's repetitions, and their mean, median, stddev and cv. */
void json_write(FILE *out, const json_case *cases, size_t count, bool only_aggregates);

#ifdef __cplusplus
}
#endif

#endif
