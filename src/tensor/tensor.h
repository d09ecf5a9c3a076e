/* Checks on the buffers that a caller hands over. */
#ifndef GRADSTEP_TENSOR_H
#define GRADSTEP_TENSOR_H

#include "error.h"
#include "kernel.h"

#include <string.h>

/* Beyond any machine's memory, and small enough that no sum of byte counts overflows. */
#define MAX_PARAMETERS (SIZE_MAX / 64)

/* A buffer, and how to name it in a message. */
typedef struct {
    uintptr_t begin, end;
    const char *name;
    size_t tensor;
} span;

static inline span span_of(const void *array, size_t bytes, const char *name, size_t tensor) {
    return (span){(uintptr_t)array, (uintptr_t)array + (array ? bytes : 0), name, tensor};
}

/* Fails unless the array is there, aligned for its format, and ends inside the address space. */
gradstep_status gradstep_span_check(span buffer, gradstep_format format, size_t count);

static inline gradstep_status span_check_apart(span a, span b) {
    if (a.end <= b.begin || b.end <= a.begin || a.begin == a.end || b.begin == b.end)
        return GRADSTEP_OK;
    return INVALID("buffers overlap: %s of tensor %zu, and %s of tensor %zu", a.name, a.tensor,
                   b.name, b.tensor);
}

static inline uint32_t id_of(const gradstep_tensor *tensor, size_t index) {
    return tensor->id ? tensor->id : (uint32_t)index + 1;
}

static inline bool has_blank_reserve(const gradstep_tensor *tensor) {
    static const gradstep_tensor blank;
    return memcmp(tensor->reserved, blank.reserved, sizeof blank.reserved) == 0;
}

/* Checks all but the overlaps, and sets all of the piece but its state. */
gradstep_status gradstep_tensor_check(const gradstep_config *config, const gradstep_tensor *tensor,
                                      size_t index, piece *out);

typedef enum { BUFFER_WEIGHTS, BUFFER_COPY, BUFFER_GRADS, BUFFER_KINDS } buffer_kind;

/* Empty for a buffer that the tensor doesn't have. */
span gradstep_tensor_span(const gradstep_config *config, const piece *tensor, size_t index,
                          buffer_kind kind);

#endif
