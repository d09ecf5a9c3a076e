/* What a caller can change and read between steps. */
#include "config/config.h"
#include "optimizer/overlap.h"
#include "optimizer/thread_count.h"
#include "simd/float_mode.h"
#include "tensor/kernel_call.h"

static gradstep_status check_group(const gradstep_optimizer *optimizer, size_t group) {
    if (!optimizer) return INVALID("the optimizer is NULL");
    if (group < optimizer->group_count) return GRADSTEP_OK;
    return INVALID("there is no group %zu: the optimizer has %zu", group, optimizer->group_count);
}

static gradstep_status set_real(gradstep_optimizer *optimizer, size_t group, size_t field,
                                double value) {
    gradstep_status status = check_group(optimizer, group);
    if (status != GRADSTEP_OK) return status;
    gradstep_config changed = optimizer->groups[group];
    *(double *)((char *)&changed + field) = value;
    status = gradstep_config_check(&changed);
    if (status == GRADSTEP_OK) optimizer->groups[group] = changed;
    return status;
}

gradstep_status gradstep_set_lr(gradstep_optimizer *optimizer, size_t group, double lr) {
    return set_real(optimizer, group, offsetof(gradstep_config, lr), lr);
}

gradstep_status gradstep_set_grad_scale(gradstep_optimizer *optimizer, size_t group, double scale) {
    return set_real(optimizer, group, offsetof(gradstep_config, grad_scale), scale);
}

gradstep_status gradstep_set_grads(gradstep_optimizer *optimizer, size_t tensor, void *grads) {
    gradstep_status status = check_tensor_index(optimizer, tensor);
    if (status != GRADSTEP_OK) return status;
    piece *whole = &optimizer->tensors[tensor].whole;
    if (grads && grads != whole->grads) {
        gradstep_format format = config_of(optimizer, tensor)->grads;
        span buffer = span_of(grads, format_bytes(format, whole->count), "grads", tensor);
        status = gradstep_span_check(buffer, format, whole->count);
        if (status == GRADSTEP_OK) status = gradstep_overlap_check_grads(optimizer, buffer);
        if (status != GRADSTEP_OK) return status;
    }
    if (!grads != !whole->grads) {
        if (grads)
            optimizer->tensors_without_grads--;
        else
            optimizer->tensors_without_grads++;
        optimizer->shares_are_stale = true;
    }
    whole->grads = grads;
    return GRADSTEP_OK;
}

gradstep_status gradstep_set_norm_exchange(gradstep_optimizer *optimizer,
                                           gradstep_norm_exchange *exchange, void *context) {
    if (!optimizer) return IS_NULL(optimizer);
    optimizer->exchange = exchange;
    optimizer->exchange_context = context;
    return GRADSTEP_OK;
}

/* Past a run's first steps, and with clipping as in the last one. */
static gradstep_loop loop_of(const gradstep_optimizer *optimizer, const gradstep_config *config) {
    enum { SETTLED = 1000 };
    bool has_clipped = config->clip_norm != 0 && optimizer->grad_norm > config->clip_norm;
    kernel_call call;
    float_mode host = float_mode_enter();
    gradstep_call_prepare(&call, optimizer->kernels, config,
                          (step_number){SETTLED, optimizer->steps + 1}, has_clipped ? 0.5 : 1);
    float_mode_leave(host);
    return call.form;
}

gradstep_status gradstep_get_info(const gradstep_optimizer *optimizer, size_t group,
                                  gradstep_info *info) {
    if (!info) return IS_NULL(info);
    gradstep_status status = check_group(optimizer, group);
    if (status != GRADSTEP_OK) return status;
    const gradstep_config *config = &optimizer->groups[group];
    gradstep_loop loop = loop_of(optimizer, config);
    *info = (gradstep_info){
        .steps = optimizer->steps,
        .lr = gradstep_config_lr(config, optimizer->steps ? optimizer->steps : 1),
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

const float *gradstep_get_average(const gradstep_optimizer *optimizer, size_t tensor) {
    static const float of_no_weights[1];
    if (check_tensor_index(optimizer, tensor) != GRADSTEP_OK) return NULL;
    if (config_of(optimizer, tensor)->average == 0)
        return FAIL(NULL, "tensor %zu keeps no average: its config needs average=", tensor);
    if (optimizer->tensors[tensor].steps_missed == optimizer->steps)
        return FAIL(NULL, "tensor %zu has taken no step, so it has no average yet: use its weights",
                    tensor);
    const piece *whole = &optimizer->tensors[tensor].whole;
    return whole->count ? whole->average : of_no_weights;
}
