/* State in the caller's memory: its description, and the checks on it. */
#include "tensor/state.h"

#include "error.h"

#include <string.h>

static size_t array_bytes(const gradstep_config *config, const gradstep_state *state,
                          state_array array) {
    return format_bytes(array_format(config, state->format, array), state->count);
}

gradstep_status gradstep_state_init(gradstep_state *state, const gradstep_config *config,
                                    size_t count) {
    if (!state) return IS_NULL(state);
    gradstep_status status = gradstep_config_check(config);
    if (status != GRADSTEP_OK) return status;
    if (count > MAX_PARAMETERS) return INVALID("a count of %zu overflows", count);
    *state = (gradstep_state){.rule = config->rule, .format = config->state, .count = count};
    state->m_bytes = array_bytes(config, state, ARRAY_M);
    state->v_bytes = array_bytes(config, state, ARRAY_V);
    state->average_bytes = array_bytes(config, state, ARRAY_AVERAGE);
    state->remainder_bytes = array_bytes(config, state, ARRAY_REMAINDER);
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
    *out = *tensor;
    out->m = state->m_bytes ? state->m : NULL;
    out->v = state->v_bytes ? state->v : NULL;
    out->average = state->average_bytes ? state->average : NULL;
    out->remainder = state->remainder_bytes ? state->remainder : NULL;

    static const char *const names[STATE_ARRAYS] = {"m", "v", "average", "remainder"};
    const size_t given[STATE_ARRAYS] = {state->m_bytes, state->v_bytes, state->average_bytes,
                                        state->remainder_bytes};
    span spans[STATE_ARRAYS + BUFFER_KINDS];
    for (state_array array = 0; array < STATE_ARRAYS && status == GRADSTEP_OK; array++) {
        size_t needed = array_bytes(config, state, array);
        if (given[array] != needed)
            return INVALID("tensor %zu: the state's %s has %zu bytes, and this config needs %zu",
                           index, names[array], given[array], needed);
        spans[array] = span_of(array_of(out, array), needed, names[array], index);
        if (needed)
            status = gradstep_span_check(spans[array], array_format(config, state->format, array),
                                         state->count);
    }
    for (buffer_kind kind = 0; kind < BUFFER_KINDS; kind++)
        spans[STATE_ARRAYS + kind] = gradstep_tensor_span(config, tensor, index, kind);
    for (size_t a = 0; a < STATE_ARRAYS + BUFFER_KINDS; a++)
        for (size_t b = 0; b < a && status == GRADSTEP_OK; b++)
            status = span_check_apart(spans[b], spans[a]);
    return status;
}
