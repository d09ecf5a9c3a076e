/* What a caller can read between steps. */
#include "optimizer/step_counts.h"
#include "optimizer/thread_count.h"
#include "simd/float_mode.h"

/* Past a run's first steps, and with clipping as in the last one. */
static gradstep_loop loop_of(const gradstep_optimizer *optimizer, const gradstep_config *config) {
    enum { SETTLED = 1000 };
    bool has_clipped = config->clip_norm != 0 && optimizer->grad_norm > config->clip_norm;
    kernel_call call;
    float_mode host = float_mode_enter();
    gradstep_call_prepare(&call, optimizer->kernels, config,
                          (step_number){SETTLED, optimizer->steps + 1, optimizer->due_was_good},
                          has_clipped ? 0.5 : 1, optimizer->form);
    float_mode_leave(host);
    return call.form;
}

gradstep_status gradstep_get_info(const gradstep_optimizer *optimizer, size_t group,
                                  gradstep_info *info) {
    if (!info) return IS_NULL(info);
    gradstep_status status = check_group_index(optimizer, group);
    if (status != GRADSTEP_OK) return status;
    const gradstep_config *config = &optimizer->groups[group];
    gradstep_loop loop = loop_of(optimizer, config);
    *info = (gradstep_info){
        .steps = gradstep_step_counts_of_run(optimizer),
        .lr = gradstep_step_counts_last_rate(optimizer, group),
        .grad_norm = optimizer->grad_norm,
        .loop = loop,
        .fma_roots = fma_roots_of(loop),
        .state_bytes = optimizer->state_bytes,
        .threads = gradstep_thread_count_chosen(optimizer),
        .variant =
            config->variant == GRADSTEP_VARIANT_AUTO ? gradstep_variant_best() : config->variant,
    };
    return GRADSTEP_OK;
}

gradstep_status gradstep_get_config(const gradstep_optimizer *optimizer, size_t group,
                                    gradstep_config *config) {
    if (!config) return IS_NULL(config);
    gradstep_status status = check_group_index(optimizer, group);
    if (status == GRADSTEP_OK) *config = optimizer->groups[group];
    return status;
}

const float *gradstep_get_average(const gradstep_optimizer *optimizer, size_t tensor) {
    static const float of_no_weights[1];
    if (check_tensor_index(optimizer, tensor) != GRADSTEP_OK) return NULL;
    if (config_of(optimizer, tensor)->average == 0)
        return FAIL(NULL, "tensor %zu keeps no average: its config needs average=", tensor);
    if (steps_of(optimizer, tensor) == 0)
        return FAIL(NULL, "tensor %zu has taken no step, so it has no average yet: use its weights",
                    tensor);
    const piece *whole = &optimizer->tensors[tensor].whole;
    return whole->count ? whole->average : of_no_weights;
}
