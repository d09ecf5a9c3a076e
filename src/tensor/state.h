/* The arrays that a tensor's state can have. */
#ifndef GRADSTEP_STATE_H
#define GRADSTEP_STATE_H

#include "config/config.h"
#include "tensor/tensor.h"

typedef enum {
    ARRAY_M = MOMENT_M,
    ARRAY_V = MOMENT_V,
    ARRAY_AVERAGE,
    ARRAY_REMAINDER,
    STATE_ARRAYS
} state_array;

/* With the moments in `moments`; GRADSTEP_FORMAT_NONE for an array that the config doesn't keep. */
static inline gradstep_format array_format(const gradstep_config *config, gradstep_format moments,
                                           state_array array) {
    /* A remainder is no float, but has a bf16's size. */
    if (array == ARRAY_REMAINDER)
        return config->master == GRADSTEP_MASTER_SPLIT ? GRADSTEP_FORMAT_BF16
                                                       : GRADSTEP_FORMAT_NONE;
    if (array == ARRAY_AVERAGE)
        return config->average != 0 ? GRADSTEP_FORMAT_F32 : GRADSTEP_FORMAT_NONE;
    return rule_traits(config) & (array == ARRAY_M ? KEEPS_M : KEEPS_V) ? moments
                                                                        : GRADSTEP_FORMAT_NONE;
}

static inline void *array_of(const piece *tensor, state_array array) {
    void *arrays[STATE_ARRAYS] = {tensor->m, tensor->v, tensor->average, tensor->remainder};
    return arrays[array];
}

/* Checks that a caller's state belongs to the config and the tensor, and that its arrays overlap
 * neither each other nor the tensor's buffers. Gives the tensor with those arrays as its state. */
gradstep_status gradstep_state_attach(const gradstep_state *state, const gradstep_config *config,
                                      const piece *tensor, size_t index, piece *out);

#endif
