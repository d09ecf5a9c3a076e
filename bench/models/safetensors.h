/* A model's tensors from the headers of its .safetensors files. The weights are never read. */
#ifndef SAFETENSORS_H
#define SAFETENSORS_H

#include <jansson.h>

#include "workload.h"

enum { SAFETENSORS_MAX_HEADER_BYTES = 100 * 1000 * 1000 }; /* as in the format's own library */

bool safetensors_is_named(const char *path);

/* Start from all zeros. The caller frees the counts, and calls json_decref on `seen`. */
typedef struct {
    workload shapes;
    size_t left_out; /* tensors of integers, which no optimizer steps */
    json_t *seen;
} safetensors_reader;

/* Adds one file's tensors. Returns why it can't, or "". */
short_text safetensors_read(safetensors_reader *reader, FILE *in);

/* Of one file, or of the shards in a folder. Exits on bad input. The caller frees the counts. */
workload safetensors_load(const char *path, bool is_folder);

#endif
