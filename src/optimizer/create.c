/* An optimizer's beginning and end. */
#include "config/config.h"
#include "optimizer/overlap.h"
#include "optimizer/state_memory.h"
#include "optimizer/thread_count.h"
#include "platform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TENSORS = 1 << 28 };

static const char *first_disagreement(const gradstep_config *a, const gradstep_config *b) {
    if (a->variant != b->variant) return "variant";
    if (a->threads != b->threads) return "threads";
    if (a->clip_norm != b->clip_norm) return "clip_norm";
    if (a->skip_nonfinite != b->skip_nonfinite) return "skip_nonfinite";
    return NULL;
}

static gradstep_status check_groups(const gradstep_config *configs, size_t count) {
    if (count == 0 || count > MAX_TENSORS)
        return INVALID("there can be 1 to %d groups, not %zu", MAX_TENSORS, count);
    for (size_t i = 0; i < count; i++) {
        gradstep_status status = gradstep_config_check_runnable(&configs[i]);
        if (status != GRADSTEP_OK) {
            if (count > 1) gradstep_error_append(" (in group %zu)", i);
            return status;
        }
        const char *key = first_disagreement(configs, &configs[i]);
        if (key)
            return INVALID("groups 0 and %zu differ in %s, which holds for the whole step", i, key);
    }
    return GRADSTEP_OK;
}

static gradstep_status take_tensors(gradstep_optimizer *optimizer, const gradstep_tensor *tensors) {
    size_t parameters = 0;
    for (size_t i = 0; i < optimizer->tensor_count; i++) {
        tensor_record *record = &optimizer->tensors[i];
        record->group = tensors[i].group;
        if (record->group >= optimizer->group_count)
            return INVALID("tensor %zu is in group %u, and the last group is %zu", i,
                           (unsigned)record->group, optimizer->group_count - 1);
        const gradstep_config *config = config_of(optimizer, i);
        gradstep_status status = gradstep_tensor_check(config, &tensors[i], i, &record->whole);
        if (status != GRADSTEP_OK) return status;
        optimizer->clears_grads |= config->zero_grads;
        if (!tensors[i].grads) optimizer->tensors_without_grads++;
        parameters += tensors[i].count;
        if (parameters > MAX_PARAMETERS) return INVALID("the sum of the tensors' counts overflows");
    }
    return gradstep_overlap_check_all(optimizer);
}

static gradstep_status build(gradstep_optimizer *optimizer, const gradstep_config *configs,
                             const gradstep_tensor *tensors) {
    optimizer->groups = calloc(optimizer->group_count, sizeof *configs);
    optimizer->tensors = calloc(optimizer->tensor_count + 1, sizeof(tensor_record));
    if (!optimizer->groups || !optimizer->tensors)
        return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for %zu tensors", optimizer->tensor_count);
    memcpy(optimizer->groups, configs, optimizer->group_count * sizeof *configs);
    gradstep_status status = take_tensors(optimizer, tensors);
    if (status == GRADSTEP_OK) status = gradstep_thread_count_start(optimizer);
    if (status == GRADSTEP_OK) status = gradstep_state_memory_allocate(optimizer);
    return status;
}

gradstep_status gradstep_create_groups(const gradstep_config *configs, size_t group_count,
                                       const gradstep_tensor *tensors, size_t tensor_count,
                                       gradstep_optimizer **optimizer) {
    if (!configs) return INVALID("the config is NULL");
    if (!tensors && tensor_count) return INVALID("tensors is NULL");
    if (!optimizer) return INVALID("the place for the optimizer is NULL");
    if (tensor_count > MAX_TENSORS)
        return INVALID("%zu tensors overflow the limit of %d", tensor_count, MAX_TENSORS);
    gradstep_status status = check_groups(configs, group_count);
    if (status != GRADSTEP_OK) return status;

    gradstep_optimizer *created = malloc(sizeof *created);
    if (!created) return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for an optimizer");
    *created = (gradstep_optimizer){.kernels = gradstep_kernels(configs->variant),
                                    .group_count = group_count,
                                    .tensor_count = tensor_count,
                                    .grad_norm = NAN};
    status = build(created, configs, tensors);
    if (status == GRADSTEP_OK)
        *optimizer = created;
    else
        gradstep_destroy(created);
    return status;
}

gradstep_status gradstep_create(const gradstep_config *config, const gradstep_tensor *tensors,
                                size_t tensor_count, gradstep_optimizer **optimizer) {
    return gradstep_create_groups(config, 1, tensors, tensor_count, optimizer);
}

void gradstep_destroy(gradstep_optimizer *optimizer) {
    if (!optimizer) return;
    gradstep_platform_unmap(optimizer->state, optimizer->mapped_bytes);
    free(optimizer->choices);
    free(optimizer->all.cuts);
    free(optimizer->with_grads.cuts);
    free(optimizer->written);
    free(optimizer->tensors);
    free(optimizer->groups);
    free(optimizer);
}
