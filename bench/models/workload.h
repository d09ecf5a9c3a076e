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

/* A built-in model, or else a file of shapes. Exits if it is neither. */
workload workload_model(const char *name);

/* NULL past the last one. */
const char *workload_model_name(size_t index);

#endif
