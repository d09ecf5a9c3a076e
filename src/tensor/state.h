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

static inline size_t array_bytes(const gradstep_config *config, gradstep_format moments,
                                 state_array array, size_t count) {
    return format_bytes(array_format(config, moments, array), count);
}

static inline void *array_of(const piece *tensor, state_array array) {
    void *arrays[STATE_ARRAYS] = {tensor->m, tensor->v, tensor->average, tensor->remainder};
    return arrays[array];
}

static inline const char *array_name(state_array array) {
    static const char *const names[STATE_ARRAYS] = {"m", "v", "average", "remainder"};
    return names[array];
}

static inline piece with_arrays_of(piece tensor, const gradstep_state *state) {
    tensor.m = state->m_bytes ? state->m : NULL;
    tensor.v = state->v_bytes ? state->v : NULL;
    tensor.average = state->average_bytes ? state->average : NULL;
    tensor.remainder = state->remainder_bytes ? state->remainder : NULL;
    return tensor;
}

/* Checks that a caller's state belongs to the config and the tensor, and that its arrays overlap
 * neither each other nor the tensor's buffers. Gives the tensor with those arrays as its state. */
gradstep_status gradstep_state_attach(const gradstep_state *state, const gradstep_config *config,
                                      const piece *tensor, size_t index, piece *out);

/* The same for a state that is to be stepped where it lies, and so can't be converted. */
gradstep_status gradstep_state_attach_in_place(const gradstep_state *state,
                                               const gradstep_config *config, const piece *tensor,
                                               size_t index, piece *out);

/* Fails for moments that no run could have stored. */
gradstep_status gradstep_state_check_values(const kernel_set *kernels, const piece *outside,
                                            gradstep_format format, size_t tensor);

#endif
