#include "tensor/tensor.h"

#include "error.h"

#include <inttypes.h>

gradstep_status gradstep_span_check(span buffer, gradstep_format format, size_t count) {
    if (count == 0) return GRADSTEP_OK;
    size_t alignment =
        format == GRADSTEP_FORMAT_INT8 ? _Alignof(int8_tile) : format_bytes(format, 1);
    if (!buffer.begin) return INVALID("tensor %zu: %s is NULL", buffer.tensor, buffer.name);
    if (buffer.begin & (alignment - 1))
        return INVALID("tensor %zu: %s is not aligned to %zu bytes", buffer.tensor, buffer.name,
                       alignment);
    if (buffer.end < buffer.begin)
        return INVALID("tensor %zu: with a count of %zu, %s overflows the address space",
                       buffer.tensor, count, buffer.name);
    return GRADSTEP_OK;
}

span gradstep_tensor_span(const gradstep_config *config, const piece *tensor, size_t index,
                          buffer_kind kind) {
    size_t count = tensor->count;
    if (kind == BUFFER_WEIGHTS)
        return span_of(tensor->weights, format_bytes(config->weights, count), "weights", index);
    if (kind == BUFFER_COPY)
        return span_of(tensor->copy, format_bytes(config->copy, count), "copy", index);
    return span_of(tensor->grads, format_bytes(config->grads, count), "grads", index);
}

gradstep_status gradstep_tensor_check(const gradstep_config *config, const gradstep_tensor *tensor,
                                      size_t index, piece *out) {
    if (!has_blank_reserve(tensor))
        return INVALID("tensor %zu: its reserved space is not zero; start from an initializer",
                       index);
    if (tensor->count > MAX_PARAMETERS)
        return INVALID("tensor %zu: a count of %zu overflows", index, tensor->count);
    if (tensor->offset % GRADSTEP_BLOCK != 0)
        return INVALID("tensor %zu: offset %" PRIu64 " is not a multiple of GRADSTEP_BLOCK (%d)",
                       index, tensor->offset, GRADSTEP_BLOCK);

    out->weights = tensor->weights;
    out->grads = tensor->grads;
    out->copy = config->copy != GRADSTEP_FORMAT_NONE ? tensor->copy : NULL;
    out->count = tensor->count;
    out->offset = tensor->offset;
    out->id = id_of(tensor, index);
    const gradstep_format formats[BUFFER_KINDS] = {
        [BUFFER_WEIGHTS] = config->weights,
        [BUFFER_COPY] = config->copy,
        [BUFFER_GRADS] = tensor->grads ? config->grads : GRADSTEP_FORMAT_NONE};
    gradstep_status status = GRADSTEP_OK;
    for (buffer_kind kind = 0; kind < BUFFER_KINDS && status == GRADSTEP_OK; kind++) {
        if (formats[kind] == GRADSTEP_FORMAT_NONE) continue;
        span buffer = gradstep_tensor_span(config, out, index, kind);
        status = gradstep_span_check(buffer, formats[kind], tensor->count);
    }
    return status;
}
