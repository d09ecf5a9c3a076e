/* An optimizer's beginning and end. It begins empty, and gradstep_change fills it. */
#include "optimizer/arrange.h"

#include <math.h>
#include <stdlib.h>

gradstep_status gradstep_create_groups(const gradstep_config *configs, size_t group_count,
                                       const gradstep_tensor *tensors, size_t tensor_count,
                                       gradstep_optimizer **optimizer) {
    if (!configs) return INVALID("the config is NULL");
    if (!tensors && tensor_count) return INVALID("tensors is NULL");
    if (!optimizer) return INVALID("the place for the optimizer is NULL");
    gradstep_optimizer *created = malloc(sizeof *created);
    if (!created) return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for an optimizer");
    *created = (gradstep_optimizer){.grad_norm = NAN};
    gradstep_status status = gradstep_change(created, configs, group_count, tensors, tensor_count);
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
    gradstep_arrangement_free(optimizer, 0);
    free(optimizer->choices);
    free(optimizer->all.cuts);
    free(optimizer->due.cuts);
    free(optimizer);
}
