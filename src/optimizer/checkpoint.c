/* Export and import of an optimizer's state, a tensor at a time. */
#include "error.h"
#include "optimizer/optimizer.h"
#include "simd/float_mode.h"
#include "tensor/state.h"

#include <string.h>

static gradstep_status attach(const gradstep_optimizer *optimizer, size_t tensor,
                              const gradstep_state *state, piece *outside) {
    gradstep_status status = check_tensor_index(optimizer, tensor);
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
        } else if (to_format != GRADSTEP_FORMAT_NONE) {
            memmove(array_of(to, array), array_of(from, array),
                    format_bytes(to_format, from->count));
        }
    }
}

gradstep_status gradstep_export(const gradstep_optimizer *optimizer, size_t tensor,
                                gradstep_state *state) {
    piece outside;
    gradstep_status status = attach(optimizer, tensor, state, &outside);
    if (status != GRADSTEP_OK) return status;
    const tensor_record *record = &optimizer->tensors[tensor];
    const gradstep_config *config = config_of(optimizer, tensor);
    copy_arrays(optimizer->kernels, config, &outside, state->format, &record->whole, config->state);
    state->steps = optimizer->steps - record->steps_missed;
    state->optimizer_steps = optimizer->steps;
    return GRADSTEP_OK;
}

/* The first value that no run could have stored, or `count`. Steps rely on there being none. */
static size_t first_impossible(const kernel_set *kernels, moment which, void *array,
                               gradstep_format format, size_t count) {
    /* As unsigned bits, a NaN or a negative v lies beyond the limit too. */
    const uint32_t m_limit = (127U + 120) << 23, infinity = 255U << 23;
    const uint32_t limit = which == MOMENT_M ? m_limit : infinity;
    const uint32_t kept_bits = which == MOMENT_M ? INT32_MAX : UINT32_MAX;
    for (size_t at = 0; at < count; at += GRADSTEP_BLOCK) {
        union {
            float values[GRADSTEP_BLOCK];
            uint32_t bits[GRADSTEP_BLOCK];
        } block;
        size_t here = smaller(count - at, GRADSTEP_BLOCK);
        kernels->convert_moment(which, block.values, GRADSTEP_FORMAT_F32,
                                element_at(array, format, at), format, here);
        /* The first pass has no early exit, so that it vectorizes. */
        unsigned impossible = 0;
        for (size_t i = 0; i < here; i++) impossible += (block.bits[i] & kept_bits) >= limit;
        for (size_t i = 0; impossible && i < here; i++)
            if ((block.bits[i] & kept_bits) >= limit) return at + i;
    }
    return count;
}

static gradstep_status check_moments(const kernel_set *kernels, const piece *outside,
                                     gradstep_format format, size_t tensor) {
    for (moment which = MOMENT_M; which <= MOMENT_V; which++) {
        void *array = array_of(outside, (state_array)which);
        if (!array) continue;
        float_mode host = float_mode_enter();
        size_t at = first_impossible(kernels, which, array, format, outside->count);
        float_mode_leave(host);
        if (at < outside->count)
            return INVALID("tensor %zu: the state's %s[%zu] is %s", tensor,
                           which == MOMENT_M ? "m" : "v", at,
                           which == MOMENT_M ? "NaN, or beyond 1e36" : "negative, NaN or infinite");
    }
    return GRADSTEP_OK;
}

/* Each other tensor keeps its own count. */
static void set_optimizer_steps(gradstep_optimizer *optimizer, uint64_t steps) {
    for (size_t i = 0; steps != optimizer->steps && i < optimizer->tensor_count; i++)
        optimizer->tensors[i].steps_missed += steps - optimizer->steps;
    optimizer->steps = steps;
}

gradstep_status gradstep_import(gradstep_optimizer *optimizer, size_t tensor,
                                const gradstep_state *state) {
    piece outside;
    gradstep_status status = attach(optimizer, tensor, state, &outside);
    if (status == GRADSTEP_OK)
        status = check_moments(optimizer->kernels, &outside, state->format, tensor);
    if (status != GRADSTEP_OK) return status;
    tensor_record *record = &optimizer->tensors[tensor];
    const gradstep_config *config = config_of(optimizer, tensor);
    copy_arrays(optimizer->kernels, config, &record->whole, config->state, &outside, state->format);
    set_optimizer_steps(optimizer, state->optimizer_steps);
    record->steps_missed = state->optimizer_steps - state->steps;
    return GRADSTEP_OK;
}
