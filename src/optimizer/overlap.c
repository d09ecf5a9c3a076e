#include "optimizer/overlap.h"

#include "tensor/state.h"

#include <stdlib.h>

/* A tensor's buffers, then the arrays of a state that the caller owns, then its mapping. The
 * optimizer's `fixed` holds tensor * KINDS + kind. */
enum { MAPPING = (int)BUFFER_KINDS + (int)STATE_ARRAYS, KINDS };

typedef struct {
    span buffer;
    unsigned kind;
} listed_buffer;

static span buffer_of(const gradstep_optimizer *optimizer, size_t tensor, unsigned kind) {
    const gradstep_config *config = config_of(optimizer, tensor);
    const piece *whole = &optimizer->tensors[tensor].whole;
    if (kind < BUFFER_KINDS) return gradstep_tensor_span(config, whole, tensor, kind);
    const state_mapping *mapping = optimizer->tensors[tensor].mapping;
    if (kind == MAPPING) return span_of(mapping, mapping ? mapping->bytes : 0, "the state", tensor);
    if (!optimizer->tensors[tensor].callers_state) return (span){0};
    state_array array = kind - BUFFER_KINDS;
    return span_of(array_of(whole, array), array_bytes(config, config->state, array, whole->count),
                   array_name(array), tensor);
}

static int by_address(const void *a, const void *b) {
    uintptr_t left = ((const listed_buffer *)a)->buffer.begin;
    uintptr_t right = ((const listed_buffer *)b)->buffer.begin;
    return (left > right) - (left < right);
}

static gradstep_status check_sorted(gradstep_optimizer *optimizer, const listed_buffer *sorted,
                                    size_t count) {
    span furthest = {0}, last_written = {0};
    for (size_t i = 0; i < count; i++) {
        span buffer = sorted[i].buffer;
        bool is_grads = sorted[i].kind == BUFFER_GRADS;
        bool written = !is_grads || config_of(optimizer, buffer.tensor)->zero_grads;
        gradstep_status status = span_check_apart(written ? furthest : last_written, buffer);
        if (status != GRADSTEP_OK) return status;
        if (written) last_written = buffer;
        if (buffer.end > furthest.end) furthest = buffer;
        if (is_grads) continue;
        optimizer->fixed_ends[optimizer->fixed_count] = buffer.end;
        optimizer->fixed[optimizer->fixed_count++] =
            (uint32_t)(buffer.tensor * KINDS + sorted[i].kind);
    }
    return GRADSTEP_OK;
}

/* With NULL, it only counts them. */
static size_t list_buffers(const gradstep_optimizer *optimizer, listed_buffer *list) {
    size_t count = 0;
    for (size_t tensor = 0; tensor < optimizer->tensor_count; tensor++) {
        for (unsigned kind = 0; kind < KINDS; kind++) {
            span buffer = buffer_of(optimizer, tensor, kind);
            if (buffer.begin == buffer.end) continue;
            if (list) list[count] = (listed_buffer){buffer, kind};
            count++;
        }
    }
    return count;
}

gradstep_status gradstep_overlap_check_all(gradstep_optimizer *optimizer) {
    size_t count = list_buffers(optimizer, NULL);
    optimizer->fixed_count = 0;
    optimizer->fixed = calloc(count + 1, sizeof *optimizer->fixed);
    optimizer->fixed_ends = calloc(count + 1, sizeof *optimizer->fixed_ends);
    listed_buffer *buffers = calloc(count + 1, sizeof *buffers);
    if (!optimizer->fixed || !optimizer->fixed_ends || !buffers) {
        free(buffers);
        return FAIL(GRADSTEP_ERROR_MEMORY, "no memory to check %zu buffers", count);
    }
    list_buffers(optimizer, buffers);
    qsort(buffers, count, sizeof *buffers, by_address);
    gradstep_status status = check_sorted(optimizer, buffers, count);
    free(buffers);
    return status;
}

/* Callers may repoint every tensor before every step, so this is a binary search, and one with no
 * branch to mispredict. */
static gradstep_status check_against_fixed(const gradstep_optimizer *optimizer, span grads) {
    const uintptr_t *ends = optimizer->fixed_ends;
    size_t below = 0; /* buffers that end before the gradients begin */
    for (size_t left = optimizer->fixed_count + 1; left > 1; left -= left / 2)
        below += ends[below + left / 2 - 1] <= grads.begin ? left / 2 : 0;
    if (below == optimizer->fixed_count) return GRADSTEP_OK;
    uint32_t next = optimizer->fixed[below];
    return span_check_apart(grads, buffer_of(optimizer, next / KINDS, next % KINDS));
}

gradstep_status gradstep_overlap_check_grads(const gradstep_optimizer *optimizer, size_t tensor,
                                             const void *address) {
    const piece *whole = &optimizer->tensors[tensor].whole;
    if (!address || address == whole->grads) return GRADSTEP_OK;
    gradstep_format format = config_of(optimizer, tensor)->grads;
    span grads = span_of(address, format_bytes(format, whole->count), "grads", tensor);
    gradstep_status status = gradstep_span_check(grads, format, whole->count);
    if (status == GRADSTEP_OK) status = check_against_fixed(optimizer, grads);
    /* A scan serves for one tensor. gradstep_change, which takes many, checks them all at once. */
    if (!optimizer->clears_grads) return status;
    bool cleared = config_of(optimizer, grads.tensor)->zero_grads;
    for (size_t other = 0; other < optimizer->tensor_count && status == GRADSTEP_OK; other++) {
        if (other != grads.tensor && (cleared || config_of(optimizer, other)->zero_grads))
            status = span_check_apart(grads, buffer_of(optimizer, other, BUFFER_GRADS));
    }
    return status;
}
