/* The optimizer object, for the files that together implement it. */
#ifndef GRADSTEP_OPTIMIZER_H
#define GRADSTEP_OPTIMIZER_H

#include "tensor.h"

typedef struct {
    piece whole;
    uint64_t
        steps_missed; /* the optimizer's steps less its own, so that a step writes nothing here */
    uint32_t group;
} tensor_record;

typedef struct {
    size_t tensor, element;
} place;

/* The parameters, cut into equal shares: share i runs from cuts[i] to cuts[i + 1]. */
typedef struct {
    uint32_t shares;
    place *cuts;
} work_plan;

struct gradstep_optimizer {
    const kernel_set *kernels;
    gradstep_config *groups;
    tensor_record *tensors;
    size_t group_count, tensor_count;

    uint32_t team;        /* threads in a parallel region, whether or not they all have a share */
    uint32_t region_ns;   /* what opening one costs */
    work_plan all;        /* every tensor: who touches what first */
    work_plan with_grads; /* what a step runs; the same while no tensor sits out */

    /* Weights and copies in address order, as tensor * BUFFER_KINDS + kind. */
    uint32_t *written;
    size_t written_count;
    bool clears_grads; /* in any group */

    void *state;
    size_t mapped_bytes, state_bytes;

    gradstep_norm_exchange *exchange;
    void *exchange_context;

    size_t tensors_without_grads;
    bool plan_is_stale;
    uint64_t steps;
    double grad_norm;
};

static inline const gradstep_config *config_of(const gradstep_optimizer *optimizer, size_t tensor) {
    return &optimizer->groups[optimizer->tensors[tensor].group];
}

/* Fails for a NULL optimizer, or an index that it doesn't have. */
gradstep_status gradstep_optimizer_check_tensor(const gradstep_optimizer *optimizer, size_t tensor);

/* overlap.c: no buffer that a step writes may overlap another. The first also fills `written`. */
gradstep_status gradstep_overlap_check_all(gradstep_optimizer *optimizer);
gradstep_status gradstep_overlap_check_grads(const gradstep_optimizer *optimizer, span grads);

/* arena.c: maps the state of all tensors, and has each thread touch its own part first. */
gradstep_status gradstep_arena_allocate(gradstep_optimizer *optimizer);

/* plan.c: how many threads a region has, and who takes what. */
void gradstep_plan_team(gradstep_optimizer *optimizer);
uint32_t gradstep_plan_count(const gradstep_optimizer *optimizer);
void gradstep_plan_shares(const gradstep_optimizer *optimizer, bool only_with_grads,
                          work_plan *plan);

/* The part of one tensor that lies in a share. A count of 0 marks the share's end. */
typedef struct {
    size_t tensor, begin, count;
} range;

static inline range range_from(const gradstep_optimizer *optimizer, place from, place end) {
    for (; from.tensor < end.tensor; from = (place){from.tensor + 1, 0}) {
        size_t count = optimizer->tensors[from.tensor].whole.count - from.element;
        if (count) return (range){from.tensor, from.element, count};
    }
    return (range){from.tensor, from.element,
                   from.tensor == end.tensor ? end.element - from.element : 0};
}

#define FOR_EACH_RANGE(r, optimizer, plan, share)                                                  \
    for (range r = range_from(optimizer, (plan)->cuts[share], (plan)->cuts[(share) + 1]);          \
         (r).count;                                                                                \
         (r) = range_from(optimizer, (place){(r).tensor + 1, 0}, (plan)->cuts[(share) + 1]))

#endif
