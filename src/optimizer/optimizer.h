/* The optimizer object's data. Each file of this folder does one thing with it. */
#ifndef GRADSTEP_OPTIMIZER_H
#define GRADSTEP_OPTIMIZER_H

#include "error.h"
#include "optimizer/choice.h"
#include "tensor/tensor.h"

typedef struct {
    piece whole;
    uint64_t steps_missed; /* the optimizer's steps less its own: a step then writes nothing here */
    uint32_t group;
} tensor_record;

typedef struct {
    size_t tensor, element;
} position;

/* The parameters, cut into equal shares: share i runs from cuts[i] to cuts[i + 1]. */
typedef struct {
    uint32_t shares;
    position *cuts;
} partition;

struct gradstep_optimizer {
    const kernel_set *kernels;
    gradstep_config *groups;
    tensor_record *tensors;
    size_t group_count, tensor_count;

    uint32_t team;        /* threads in a parallel region, whether or not they all have a share */
    partition all;        /* every tensor: who touches what first */
    partition with_grads; /* what a step runs; the same while no tensor sits out */

    choice *choices;       /* of the number of shares, for each size of step */
    choice *choice;        /* the one in use; NULL if there is nothing to choose */
    uint32_t full_size;    /* of a step that no tensor sits out */
    uint32_t held_threads; /* 0 while they are chosen by measuring */

    /* Weights and copies in address order, as tensor * BUFFER_KINDS + kind. */
    uint32_t *written;
    size_t written_count;
    bool clears_grads; /* in any group */

    void *state;
    size_t mapped_bytes, state_bytes;

    gradstep_norm_exchange *exchange;
    void *exchange_context;

    size_t tensors_without_grads;
    bool shares_are_stale;
    uint64_t steps;
    double grad_norm;
};

static inline const gradstep_config *config_of(const gradstep_optimizer *optimizer, size_t tensor) {
    return &optimizer->groups[optimizer->tensors[tensor].group];
}

static inline gradstep_status check_tensor_index(const gradstep_optimizer *optimizer,
                                                 size_t tensor) {
    if (!optimizer) return INVALID("the optimizer is NULL");
    if (tensor < optimizer->tensor_count) return GRADSTEP_OK;
    return INVALID("there is no tensor %zu: the optimizer has %zu", tensor,
                   optimizer->tensor_count);
}

#endif
