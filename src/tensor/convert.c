/* An array from one format of floats to another. */
#include "simd/float_mode.h"
#include "tensor/tensor.h"

static gradstep_status check_array(span array, gradstep_format format, size_t count) {
    if (format < GRADSTEP_FORMAT_F32 || format > GRADSTEP_FORMAT_F16)
        return INVALID("the format of %s is none of f32, bf16 and f16", array.name);
    if (gradstep_span_check(array, format, count) == GRADSTEP_OK) return GRADSTEP_OK;
    return INVALID("%s is NULL, is not aligned for its format, or overflows the address space",
                   array.name);
}

gradstep_status gradstep_convert(void *to, gradstep_format to_format, const void *from,
                                 gradstep_format from_format, size_t count) {
    if (count > MAX_PARAMETERS) return INVALID("a count of %zu overflows", count);
    span target = span_of(to, format_bytes(to_format, count), "to", 0);
    span source = span_of(from, format_bytes(from_format, count), "from", 0);
    gradstep_status status = check_array(target, to_format, count);
    if (status == GRADSTEP_OK) status = check_array(source, from_format, count);
    if (status != GRADSTEP_OK || count == 0) return status;
    if (span_check_apart(target, source) != GRADSTEP_OK) return INVALID("to and from overlap");

    if (to_format == from_format) {
        memcpy(to, from, format_bytes(to_format, count));
        return GRADSTEP_OK;
    }
    const kernel_set *kernels = gradstep_kernels(GRADSTEP_VARIANT_AUTO);
    float_mode host = float_mode_enter();
    bool all_fit = kernels->convert(to, to_format, from, from_format, count);
    float_mode_leave(host);
    return all_fit ? GRADSTEP_OK : GRADSTEP_NONFINITE;
}
