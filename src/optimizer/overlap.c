#include "optimizer/overlap.h"

#include <stdlib.h>

typedef struct {
    span buffer;
    buffer_kind kind;
} listed_buffer;

static span buffer_of(const gradstep_optimizer *optimizer, size_t tensor, buffer_kind kind) {
    return gradstep_tensor_span(config_of(optimizer, tensor), &optimizer->tensors[tensor].whole,
                                tensor, kind);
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
        if (!is_grads)
            optimizer->written[optimizer->written_count++] =
                (uint32_t)(buffer.tensor * BUFFER_KINDS + sorted[i].kind);
    }
    return GRADSTEP_OK;
}

gradstep_status gradstep_overlap_check_all(gradstep_optimizer *optimizer) {
    size_t tensors = optimizer->tensor_count, count = 0;
    optimizer->written = calloc(tensors * BUFFER_GRADS + 1, sizeof *optimizer->written);
    listed_buffer *buffers = calloc(tensors * BUFFER_KINDS + 1, sizeof *buffers);
    if (!optimizer->written || !buffers) {
        free(buffers);
        return FAIL(GRADSTEP_ERROR_MEMORY, "no memory to check %zu tensors", tensors);
    }
    for (size_t tensor = 0; tensor < tensors; tensor++) {
        for (buffer_kind kind = 0; kind < BUFFER_KINDS; kind++) {
            span buffer = buffer_of(optimizer, tensor, kind);
            if (buffer.begin != buffer.end) buffers[count++] = (listed_buffer){buffer, kind};
        }
    }
    qsort(buffers, count, sizeof *buffers, by_address);
    gradstep_status status = check_sorted(optimizer, buffers, count);
    free(buffers);
    return status;
}

static span written_buffer(const gradstep_optimizer *optimizer, size_t index) {
    uint32_t entry = optimizer->written[index];
    return buffer_of(optimizer, entry / BUFFER_KINDS, entry % BUFFER_KINDS);
}

/* Callers may repoint every tensor before every step, so this is a binary search. */
static gradstep_status check_against_weights(const gradstep_optimizer *optimizer, span grads) {
    size_t low = 0, high = optimizer->written_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (written_buffer(optimizer, middle).end <= grads.begin)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == optimizer->written_count) return GRADSTEP_OK;
    return span_check_apart(grads, written_buffer(optimizer, low));
}

gradstep_status gradstep_overlap_check_grads(const gradstep_optimizer *optimizer, span grads) {
    gradstep_status status = check_against_weights(optimizer, grads);
    if (status == GRADSTEP_OK) {
        span state = span_of(optimizer->state, optimizer->mapped_bytes, "the state", grads.tensor);
        status = span_check_apart(grads, state);
    }
    /* A scan serves here: those who have gradients cleared keep their buffers. */
    if (!optimizer->clears_grads) return status;
    bool cleared = config_of(optimizer, grads.tensor)->zero_grads;
    for (size_t other = 0; other < optimizer->tensor_count && status == GRADSTEP_OK; other++) {
        if (other != grads.tensor && (cleared || config_of(optimizer, other)->zero_grads))
            status = span_check_apart(grads, buffer_of(optimizer, other, BUFFER_GRADS));
    }
    return status;
}
