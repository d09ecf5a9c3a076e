/* Reads a model's tensor list: a tensor a line, as `[NAME] SHAPE [repeat N]`. A shape is written
 * 64x3x7x7, (64, 3, 7, 7) or torch.Size([64, 3, 7, 7]). Prints nothing. */
#ifndef SHAPES_H
#define SHAPES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { SHAPES_MAX_TENSORS = 1000000, SHAPES_MAX_LINE_BYTES = 4096, SHAPES_MESSAGE_BYTES = 256 };
#define SHAPES_MAX_PARAMS (UINT64_C(1) << 44)

/* Start from all zeros. */
typedef struct {
    uint64_t *counts; /* each tensor's parameters; the caller frees this, after a failure too */
    size_t tensor_count, capacity;
    uint64_t params;
    size_t line;                      /* after a failure: where, from 1 */
    char error[SHAPES_MESSAGE_BYTES]; /* and why */
} shape_list;

/* Adds `repeats` tensors, unless they are empty. Returns the limit that they would pass, or NULL.
 */
const char *shapes_add(shape_list *list, uint64_t count, uint64_t repeats);

bool shapes_read(FILE *in, shape_list *list);

#endif
