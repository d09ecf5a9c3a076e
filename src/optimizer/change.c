/* What a caller can change between steps. New hyperparameters and gradients, which may come before
 * every step, are put in place. Anything more has the optimizer arranged anew. */
#include "config/config.h"
#include "optimizer/arrange.h"
#include "optimizer/overlap.h"
#include "optimizer/step_counts.h"
#include "optimizer/thread_count.h"

enum { MAX_TENSORS = 1 << 28 };

static const char *first_disagreement(const gradstep_config *a, const gradstep_config *b) {
    if (a->variant != b->variant) return "variant";
    if (a->threads != b->threads) return "threads";
    if (a->clip_norm != b->clip_norm) return "clip_norm";
    if (a->skip_nonfinite != b->skip_nonfinite) return "skip_nonfinite";
    return NULL;
}

static const char *first_change_of_layout(const gradstep_config *a, const gradstep_config *b) {
    if (a->rule != b->rule) return "the rule";
    if (a->state != b->state) return "state";
    if (a->weights != b->weights) return "weights";
    if (a->master != b->master) return "master";
    if (a->grads != b->grads) return "grads";
    if (a->copy != b->copy) return "copy";
    if ((a->average == 0) != (b->average == 0)) return "whether there is an average";
    return NULL;
}

static gradstep_status check_count(size_t count, size_t fewest, const char *things) {
    if (count > MAX_TENSORS)
        return INVALID("%zu %s overflow the limit of %d", count, things, MAX_TENSORS);
    if (count < fewest)
        return INVALID("too few %s: there must be %zu or more, not %zu", things, fewest, count);
    return GRADSTEP_OK;
}

static gradstep_status check_groups(const gradstep_optimizer *optimizer,
                                    const gradstep_config *configs, size_t count) {
    gradstep_status status =
        check_count(count, optimizer->group_count ? optimizer->group_count : 1, "groups");
    for (size_t i = 0; i < count && status == GRADSTEP_OK; i++) {
        status = gradstep_config_check_runnable(&configs[i]);
        if (status != GRADSTEP_OK) {
            if (count > 1) gradstep_error_append(" (in group %zu)", i);
            return status;
        }
        const char *key = first_disagreement(configs, &configs[i]);
        if (key)
            return INVALID("groups 0 and %zu differ in %s, which holds for the whole step", i, key);
        key = i < optimizer->group_count
                  ? first_change_of_layout(&optimizer->groups[i], &configs[i])
                  : NULL;
        if (key) return INVALID("group %zu: %s can't change, since the buffers follow it", i, key);
    }
    if (status != GRADSTEP_OK || !needs_norm(configs)) return status;
    return check_between_steps(optimizer, "clip_norm or skip_nonfinite");
}

static bool fits_in_place(const gradstep_optimizer *optimizer, const gradstep_config *configs,
                          size_t group_count, const gradstep_tensor *tensors, size_t tensor_count) {
    if (group_count != optimizer->group_count || tensor_count != optimizer->tensor_count ||
        configs->variant != optimizer->groups->variant)
        return false;
    for (size_t i = 0; i < group_count; i++)
        if (configs[i].zero_grads != optimizer->groups[i].zero_grads) return false;
    for (size_t i = 0; tensors && i < tensor_count; i++) {
        /* Gradients that a step clears must also be checked against each other. */
        if (optimizer->clears_grads && tensors[i].grads != optimizer->tensors[i].whole.grads)
            return false;
        if (!gradstep_arrangement_fits(optimizer, i, &tensors[i])) return false;
    }
    return true;
}

static gradstep_status change_in_place(gradstep_optimizer *optimizer,
                                       const gradstep_config *configs,
                                       const gradstep_tensor *tensors) {
    gradstep_status status = GRADSTEP_OK;
    for (size_t i = 0; tensors && i < optimizer->tensor_count && status == GRADSTEP_OK; i++)
        status = gradstep_overlap_check_grads(optimizer, i, tensors[i].grads);
    if (status == GRADSTEP_OK && configs->threads != optimizer->groups->threads)
        status = gradstep_thread_count_limit(optimizer, configs->threads);
    if (status != GRADSTEP_OK) return status;
    for (size_t i = 0; i < optimizer->group_count; i++) optimizer->groups[i] = configs[i];
    for (size_t i = 0; tensors && i < optimizer->tensor_count; i++)
        bind_grads(optimizer, i, tensors[i].grads);
    return GRADSTEP_OK;
}

static void leave_configs(gradstep_optimizer *optimizer) {
    gradstep_step_counts_keep_last_rates(optimizer);
    forget_calls(optimizer);
}

gradstep_status gradstep_change(gradstep_optimizer *optimizer, const gradstep_config *configs,
                                size_t group_count, const gradstep_tensor *tensors,
                                size_t tensor_count) {
    if (!optimizer) return IS_NULL(optimizer);
    gradstep_status status = configs ? check_groups(optimizer, configs, group_count) : GRADSTEP_OK;
    if (status == GRADSTEP_OK && tensors)
        status = check_count(tensor_count, optimizer->tensor_count, "tensors");
    if (status != GRADSTEP_OK) return status;

    if (configs) {
        leave_configs(optimizer);
    } else {
        configs = optimizer->groups;
        group_count = optimizer->group_count;
    }
    if (!tensors) tensor_count = optimizer->tensor_count;
    return fits_in_place(optimizer, configs, group_count, tensors, tensor_count)
               ? change_in_place(optimizer, configs, tensors)
               : gradstep_arrange(optimizer, configs, group_count, tensors, tensor_count);
}

static gradstep_status set_real(gradstep_optimizer *optimizer, size_t group, size_t field,
                                double value) {
    gradstep_status status = check_group_index(optimizer, group);
    if (status != GRADSTEP_OK) return status;
    gradstep_config changed = optimizer->groups[group];
    *(double *)((char *)&changed + field) = value;
    status = gradstep_config_check(&changed);
    if (status != GRADSTEP_OK) return status;
    leave_configs(optimizer);
    optimizer->groups[group] = changed;
    return GRADSTEP_OK;
}

gradstep_status gradstep_set_lr(gradstep_optimizer *optimizer, size_t group, double lr) {
    return set_real(optimizer, group, offsetof(gradstep_config, lr), lr);
}

gradstep_status gradstep_set_grad_scale(gradstep_optimizer *optimizer, size_t group, double scale) {
    return set_real(optimizer, group, offsetof(gradstep_config, grad_scale), scale);
}

gradstep_status gradstep_set_grads(gradstep_optimizer *optimizer, size_t tensor, void *grads) {
    gradstep_status status = check_tensor_index(optimizer, tensor);
    if (status == GRADSTEP_OK) status = gradstep_overlap_check_grads(optimizer, tensor, grads);
    if (status == GRADSTEP_OK) bind_grads(optimizer, tensor, grads);
    return status;
}

gradstep_status gradstep_set_norm_exchange(gradstep_optimizer *optimizer,
                                           gradstep_norm_exchange *exchange, void *context) {
    if (!optimizer) return IS_NULL(optimizer);
    optimizer->exchange = exchange;
    optimizer->exchange_context = context;
    return GRADSTEP_OK;
}
