/* Export and import of an optimizer's state, a tensor at a time. */
#include "error.h"
#include "optimizer/step_counts.h"
#include "simd/float_mode.h"
#include "tensor/state.h"

#include <string.h>

static gradstep_status attach(const gradstep_optimizer *optimizer, size_t tensor,
                              const gradstep_state *state, piece *outside) {
    gradstep_status status = check_tensor_index(optimizer, tensor);
    if (status == GRADSTEP_OK) status = check_between_steps(optimizer, "a checkpoint");
    if (status != GRADSTEP_OK) return status;
    /* Between steps the caller may have freed the gradients, and got their memory back as these. */
    piece inside = optimizer->tensors[tensor].whole;
    inside.grads = NULL;
    return gradstep_state_attach(state, config_of(optimizer, tensor), &inside, tensor, outside);
}

static void copy_arrays(const kernel_set *kernels, const gradstep_config *config, const piece *to,
                        gradstep_format to_moments, const piece *from,
                        gradstep_format from_moments) {
    for (state_array array = 0; array < STATE_ARRAYS && from->count; array++) {
        gradstep_format to_format = array_format(config, to_moments, array);
        gradstep_format from_format = array_format(config, from_moments, array);
        if (to_format != from_format) {
            moment which = array == ARRAY_M ? first_moment(rule_traits(config)) : MOMENT_V;
            float_mode host = float_mode_enter();
            kernels->convert_moment(which, array_of(to, array), to_format, array_of(from, array),
                                    from_format, from->count);
            float_mode_leave(host);
        } else if (array_of(to, array) != array_of(from, array)) {
            memmove(array_of(to, array), array_of(from, array),
                    format_bytes(to_format, from->count));
        }
    }
}

gradstep_status gradstep_get_state(const gradstep_optimizer *optimizer, size_t tensor,
                                   gradstep_state *state) {
    gradstep_status status = check_tensor_index(optimizer, tensor);
    if (status == GRADSTEP_OK) status = check_between_steps(optimizer, "a checkpoint");
    if (status != GRADSTEP_OK) return status;
    const piece *whole = &optimizer->tensors[tensor].whole;
    status = gradstep_state_init(state, config_of(optimizer, tensor), whole->count);
    if (status != GRADSTEP_OK) return status;
    state->m = whole->m;
    state->v = whole->v;
    state->average = whole->average;
    state->remainder = whole->remainder;
    gradstep_step_counts_give(optimizer, tensor, state);
    return GRADSTEP_OK;
}

gradstep_status gradstep_export(const gradstep_optimizer *optimizer, size_t tensor,
                                gradstep_state *state) {
    piece outside;
    gradstep_status status = attach(optimizer, tensor, state, &outside);
    if (status != GRADSTEP_OK) return status;
    const tensor_record *record = &optimizer->tensors[tensor];
    const gradstep_config *config = config_of(optimizer, tensor);
    copy_arrays(optimizer->kernels, config, &outside, state->format, &record->whole, config->state);
    gradstep_step_counts_give(optimizer, tensor, state);
    return GRADSTEP_OK;
}

gradstep_status gradstep_import(gradstep_optimizer *optimizer, size_t tensor,
                                const gradstep_state *state) {
    piece outside;
    gradstep_status status = attach(optimizer, tensor, state, &outside);
    if (status == GRADSTEP_OK)
        status = gradstep_state_check_values(optimizer->kernels, &outside, state->format, tensor);
    if (status != GRADSTEP_OK) return status;
    tensor_record *record = &optimizer->tensors[tensor];
    const gradstep_config *config = config_of(optimizer, tensor);
    copy_arrays(optimizer->kernels, config, &record->whole, config->state, &outside, state->format);
    gradstep_step_counts_take(optimizer, tensor, state);
    gradstep_step_counts_tell_caller(optimizer, tensor);
    return GRADSTEP_OK;
}
