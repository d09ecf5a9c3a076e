#include "optimizer/state_memory.h"

#include "platform.h"
#include "tensor/state.h"

#include <inttypes.h>

enum {
    PAGE_BYTES = 4096,
    STAGGER_BYTES = STAGGER_LINES * CACHE_LINE_BYTES,
    /* Below this, asking for the container's limit would take longer than the allocation. */
    CHECKED_BYTES = 16 << 20
};

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static void set_array(piece *tensor, state_array array, void *memory) {
    if (array == ARRAY_M) tensor->m = memory;
    if (array == ARRAY_V) tensor->v = memory;
    if (array == ARRAY_AVERAGE) tensor->average = memory;
    if (array == ARRAY_REMAINDER) tensor->remainder = memory;
}

/* The first place from `at` on where one of a tensor's arrays may start. */
static size_t start_of_array(const gradstep_config *config, const piece *tensor, state_array array,
                             size_t at) {
    /* Its tiles straddle cache lines wherever it starts. */
    if (array_format(config, config->state, array) == GRADSTEP_FORMAT_INT8)
        return round_up(at, _Alignof(int8_tile));
    /* Half a line for small tensors, which would otherwise be mostly padding. */
    if (tensor->count < WORTH_ALIGNING) return round_up(at, CACHE_LINE_BYTES / 2);
    /* As far into a line as the weights, so that a step can align all of them at once. */
    size_t into_line = has_compact_arrays(config) ? 0 : offset_in_line(tensor->weights);
    return at + (into_line - at) % CACHE_LINE_BYTES;
}

static size_t stored_bytes(const gradstep_optimizer *optimizer, size_t tensor, state_array array) {
    const gradstep_config *config = config_of(optimizer, tensor);
    return array_bytes(config, config->state, array, optimizer->tensors[tensor].whole.count);
}

/* Returns the mapping's size. Given its pages, it also sets each tensor's arrays. */
static size_t lay_out(gradstep_optimizer *optimizer, size_t first, char *pages) {
    size_t end = 0;
    for (state_array array = 0; array < STATE_ARRAYS; array++) {
        size_t at = round_up(end, PAGE_BYTES) + ((size_t)array + 1) * STAGGER_BYTES;
        for (size_t i = first; i < optimizer->tensor_count; i++) {
            piece *tensor = &optimizer->tensors[i].whole;
            size_t bytes = stored_bytes(optimizer, i, array);
            if (bytes == 0 || optimizer->tensors[i].callers_state) continue;
            at = start_of_array(config_of(optimizer, i), tensor, array, at);
            if (pages) set_array(tensor, array, pages + at);
            end = at += bytes;
        }
    }
    return end;
}

typedef struct {
    const gradstep_optimizer *optimizer;
    size_t first;
} new_tensors;

/* The pages are zero already. Writing places them, and keeps their faults out of the first step. */
static void touch(void *context, size_t tensor, size_t begin, size_t count) {
    const new_tensors *added = context;
    const gradstep_optimizer *optimizer = added->optimizer;
    if (tensor < added->first || optimizer->tensors[tensor].callers_state) return;
    const gradstep_config *config = config_of(optimizer, tensor);
    for (state_array array = 0; array < STATE_ARRAYS; array++) {
        gradstep_format format = array_format(config, config->state, array);
        char *bytes = element_at(array_of(&optimizer->tensors[tensor].whole, array), format, begin);
        if (!bytes) continue;
        size_t length = format_bytes(format, count);
        for (size_t at = 0; at < length; at += PAGE_BYTES) bytes[at] = 0;
        bytes[length - 1] = 0;
    }
}

gradstep_status gradstep_state_memory_map(gradstep_optimizer *optimizer, size_t first) {
    for (size_t i = first; i < optimizer->tensor_count; i++)
        for (state_array array = 0; array < STATE_ARRAYS; array++)
            optimizer->state_bytes += stored_bytes(optimizer, i, array);
    size_t bytes = lay_out(optimizer, first, NULL);
    if (bytes == 0) return GRADSTEP_OK;
    /* Past the limit, the mapping would succeed and the first touch would end the process. */
    uint64_t limit = bytes > CHECKED_BYTES ? gradstep_platform_memory_bytes("") : UINT64_MAX;
    if (bytes > limit)
        return FAIL(GRADSTEP_ERROR_MEMORY,
                    "the state needs %zu bytes of memory, and this process may have %" PRIu64,
                    bytes, limit);
    state_mapping *added = gradstep_platform_map(bytes);
    if (!added) return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for %zu bytes of state", bytes);
    added->bytes = bytes; /* in the space that the first stagger leaves */
    optimizer->tensors[first].mapping = added;
    lay_out(optimizer, first, (char *)added);
    return GRADSTEP_OK;
}

void gradstep_state_memory_touch(const gradstep_optimizer *optimizer, size_t first) {
    if (first < optimizer->tensor_count && optimizer->tensors[first].mapping)
        (void)gradstep_visit(optimizer, touch, &(new_tensors){optimizer, first});
}

void gradstep_state_memory_unmap(const gradstep_optimizer *optimizer, size_t first) {
    for (size_t i = first; optimizer->tensors && i < optimizer->tensor_count; i++) {
        state_mapping *mapping = optimizer->tensors[i].mapping;
        if (mapping) gradstep_platform_unmap(mapping, mapping->bytes);
    }
}
