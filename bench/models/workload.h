/* What a step runs over: one flat tensor, or a model's list of tensors. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORKLOAD_LABEL_BYTES = 256 };

typedef struct {
    char label[WORKLOAD_LABEL_BYTES]; /* the model's name, or the size: "64K" */
    bool is_model;
    uint64_t *counts; /* each tensor's parameters; the owner frees this */
    size_t tensor_count;
    uint64_t params;
} workload;

workload workload_flat(uint64_t params);

/* Whether the name is a built-in model's, or something on disk. */
bool workload_exists(const char *name);

/* A built-in model, a .safetensors file, a folder of those, or else a file of shapes. Exits, naming
 * `option`, if it is none of these. */
workload workload_model(const char *option, const char *name);

#endif
