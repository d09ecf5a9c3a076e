/* What a step runs over: one flat tensor, or a model's list of tensors. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdio.h>

#include "text.h"

enum { WORKLOAD_LABEL_BYTES = 256, WORKLOAD_MAX_TENSORS = 1000000 };
#define WORKLOAD_MAX_PARAMS (UINT64_C(1) << 44)

/* Start from all zeros. */
typedef struct {
    char label[WORKLOAD_LABEL_BYTES]; /* the model's name, or the size: "64K" */
    bool is_model;
    uint64_t *counts; /* each tensor's parameters; the owner frees this */
    size_t tensor_count, capacity;
    uint64_t params;
} workload;

/* Adds `repeats` tensors, unless they are empty. Returns the limit that they would pass, or NULL.
 */
const char *workload_add(workload *list, uint64_t count, uint64_t repeats);
workload workload_flat(uint64_t params);

/* lookup.c: a built-in model, a .safetensors file, a folder of those, or else a file of shapes.
 * Exits, naming `option`, if it is none of these. */
workload workload_model(const char *option, const char *name);

/* shapes.c: adds a file's tensors. Returns "LINE: cause" if it can't, or else "". */
short_text shapes_read(FILE *in, workload *list);

#endif
