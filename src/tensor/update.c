/* One range of one tensor, on the caller's own state and thread. */
#include "error.h"
#include "simd/float_mode.h"
#include "tensor/kernel_call.h"
#include "tensor/state.h"

static gradstep_status check_range(const gradstep_config *config, size_t total, size_t begin,
                                   size_t count) {
    if (begin > total || count > total - begin)
        return INVALID("a range of %zu from %zu overflows the tensor's count of %zu", count, begin,
                       total);
    size_t end = begin + count;
    bool on_blocks = begin % GRADSTEP_BLOCK == 0 && (end % GRADSTEP_BLOCK == 0 || end == total);
    if (count && has_compact_arrays(config) && !on_blocks)
        return INVALID("with a compact format, the range %zu to %zu must lie on multiples of "
                       "GRADSTEP_BLOCK (%d)",
                       begin, end, GRADSTEP_BLOCK);
    return GRADSTEP_OK;
}

static gradstep_status check_arguments(const gradstep_config *config, const gradstep_tensor *tensor,
                                       const gradstep_state *state, piece *whole) {
    gradstep_status status = gradstep_config_check_runnable(config);
    if (status == GRADSTEP_OK) status = gradstep_config_check_needs_no_norm(config);
    if (status != GRADSTEP_OK) return status;
    if (!tensor) return INVALID("the tensor is NULL");
    if (tensor->id == 0 && rounds_stochastically(config))
        return INVALID("the tensor's id is 0: number the tensors from 1, so that each gets its own "
                       "rounding noise");
    status = gradstep_tensor_check(config, tensor, 0, whole);
    if (status != GRADSTEP_OK) return status;
    return gradstep_state_attach_in_place(state, config, whole, 0, whole);
}

gradstep_status gradstep_update(const gradstep_config *config, const gradstep_tensor *tensor,
                                const gradstep_state *state, size_t begin, size_t count) {
    piece whole = {0};
    gradstep_status status = check_arguments(config, tensor, state, &whole);
    if (status == GRADSTEP_OK) status = check_range(config, whole.count, begin, count);
    if (status != GRADSTEP_OK || !whole.grads || count == 0) return status;

    float_mode host = float_mode_enter();
    kernel_call next;
    gradstep_call_prepare(&next, gradstep_kernels(config->variant), config,
                          (step_number){state->steps + 1, state->optimizer_steps + 1, false}, 1,
                          GRADSTEP_LOOP_AUTO);
    bool good = call_apply(&next, &whole, begin, count);
    float_mode_leave(host);
    return good ? GRADSTEP_OK : GRADSTEP_NONFINITE;
}
