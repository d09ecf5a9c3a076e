/* A model's weights and gradients, and the optimizer that steps them. The model always computes in
 * f32. Where the spec has 16-bit gradients, weights or a copy, the numbers really pass through that
 * format, as they do in mixed-precision training. */
#ifndef PARAMETERS_H
#define PARAMETERS_H

#include <gradstep.h>

enum { MOST_TENSORS = 32 };

/* Where a model's tensors lie in one array of `length` elements. Start from zero. */
typedef struct {
    size_t tensors, length;
    size_t begin[MOST_TENSORS], count[MOST_TENSORS];
} tensor_layout;

void layout_append(tensor_layout *layout, size_t count);

/* Zeroed, and aligned for the widest vectors. Release it with free. */
void *allocate_aligned(size_t count, size_t element_bytes);

typedef struct {
    float *weights; /* the model reads these */
    float *grads;   /* and overwrites these before each step */
    gradstep_optimizer *optimizer;
    double optimizer_seconds; /* spent in its steps so far */

    const tensor_layout *layout;
    gradstep_config config;
    void *stored_weights, *stored_grads,
        *copy; /* the optimizer's; the arrays above where those serve */
    float *average;
} parameters;

/* Keeps `layout`, and copies `initial`. Ends the program if the library refuses the config. */
parameters parameters_create(const gradstep_config *config, const tensor_layout *layout,
                             const float *initial);
void parameters_destroy(parameters *model);

/* Returns false if a gradient or weight is no longer finite, unless the spec skips such steps. */
bool parameters_step(parameters *model);

/* The weights to judge the model by: their running average, if the spec keeps one. Valid until the
 * next step. */
const float *parameters_result(parameters *model);

gradstep_info parameters_info(const parameters *model);

#endif
