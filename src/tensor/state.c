/* State in the caller's memory: its description, and the checks on it. */
#include "tensor/state.h"

#include "error.h"
#include "simd/float_mode.h"

#include <string.h>

gradstep_status gradstep_state_init(gradstep_state *state, const gradstep_config *config,
                                    size_t count) {
    if (!state) return IS_NULL(state);
    gradstep_status status = gradstep_config_check(config);
    if (status != GRADSTEP_OK) return status;
    if (count > MAX_PARAMETERS) return INVALID("a count of %zu overflows", count);
    *state = (gradstep_state){.rule = config->rule, .format = config->state, .count = count};
    state->m_bytes = array_bytes(config, state->format, ARRAY_M, state->count);
    state->v_bytes = array_bytes(config, state->format, ARRAY_V, state->count);
    state->average_bytes = array_bytes(config, state->format, ARRAY_AVERAGE, state->count);
    state->remainder_bytes = array_bytes(config, state->format, ARRAY_REMAINDER, state->count);
    return GRADSTEP_OK;
}

static gradstep_status check_description(const gradstep_state *state, const gradstep_config *config,
                                         size_t count, size_t index) {
    static const gradstep_state blank;
    if (!state) return INVALID("the state is NULL");
    if (memcmp(state->reserved, blank.reserved, sizeof blank.reserved) != 0)
        return INVALID("the state's reserved space is not zero: start it with gradstep_state_init");
    if (state->rule != config->rule) {
        const char *name = gradstep_rule_name(state->rule);
        return INVALID("tensor %zu has the rule %s, and the state is for %s", index,
                       gradstep_rule_name(config->rule), name ? name : "none");
    }
    if (state->count != count)
        return INVALID("tensor %zu has a count of %zu, and the state of %zu", index, count,
                       state->count);
    if (state->format != config->state && state->format != GRADSTEP_FORMAT_F32)
        return INVALID("tensor %zu: the state's format is neither the config's nor f32", index);
    if (state->steps > INT64_MAX || state->optimizer_steps > INT64_MAX)
        return INVALID("tensor %zu: the state's count of steps overflows", index);
    return GRADSTEP_OK;
}

gradstep_status gradstep_state_attach(const gradstep_state *state, const gradstep_config *config,
                                      const piece *tensor, size_t index, piece *out) {
    gradstep_status status = check_description(state, config, tensor->count, index);
    if (status != GRADSTEP_OK) return status;
    *out = with_arrays_of(*tensor, state);

    const size_t given[STATE_ARRAYS] = {state->m_bytes, state->v_bytes, state->average_bytes,
                                        state->remainder_bytes};
    enum { SPANS = (int)STATE_ARRAYS + (int)BUFFER_KINDS };
    span spans[SPANS];
    for (state_array array = 0; array < STATE_ARRAYS && status == GRADSTEP_OK; array++) {
        size_t needed = array_bytes(config, state->format, array, state->count);
        if (given[array] != needed)
            return INVALID("tensor %zu: the state's %s has %zu bytes, and this config needs %zu",
                           index, array_name(array), given[array], needed);
        spans[array] = span_of(array_of(out, array), needed, array_name(array), index);
        if (needed)
            status = gradstep_span_check(spans[array], array_format(config, state->format, array),
                                         state->count);
    }
    for (buffer_kind kind = 0; kind < BUFFER_KINDS; kind++)
        spans[(size_t)STATE_ARRAYS + kind] = gradstep_tensor_span(config, tensor, index, kind);
    for (size_t a = 0; a < SPANS; a++)
        for (size_t b = 0; b < a && status == GRADSTEP_OK; b++)
            status = span_check_apart(spans[b], spans[a]);
    return status;
}

gradstep_status gradstep_state_attach_in_place(const gradstep_state *state,
                                               const gradstep_config *config, const piece *tensor,
                                               size_t index, piece *out) {
    gradstep_status status = gradstep_state_attach(state, config, tensor, index, out);
    if (status != GRADSTEP_OK || state->format == config->state) return status;
    return INVALID("tensor %zu: the state's format is not the config's", index);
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

gradstep_status gradstep_state_check_values(const kernel_set *kernels, const piece *outside,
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
