/* The optimizer object's data. Each file of this folder does one thing with it. */
#ifndef GRADSTEP_OPTIMIZER_H
#define GRADSTEP_OPTIMIZER_H

#include "error.h"
#include "tensor/kernel_call.h"
#include "tensor/tensor.h"
#include "tuning/choice.h"
#include "tuning/loop_choice.h"

/* The head of the pages that hold the state of the tensors that were added together. */
typedef struct {
    size_t bytes;
} state_mapping;

/* Its counts are kept as distances from the optimizer's `ticks`, so a step writes nothing here. */
typedef struct {
    piece whole;
    uint64_t steps_lag, schedule_lag; /* of its state's steps and optimizer_steps */
    gradstep_state *callers_state;    /* NULL if the optimizer owns its state */
    state_mapping *mapping;           /* only in the first of those tensors */
    uint32_t group;
    bool is_replica;
    bool is_ahead; /* a part of the current step has updated it */
} tensor_record;

typedef struct {
    size_t entry, element; /* the entry is a place in the partition's list */
} position;

/* A list of tensors, cut into equal shares: share i runs from cuts[i] to cuts[i + 1]. */
typedef struct {
    uint32_t *tensors;
    size_t count;
    uint64_t work;
    uint32_t shares;
    position *cuts;
} partition;

typedef struct {
    uint32_t group;
    uint64_t steps_lag;
    kernel_call call;
} kept_call;

/* A thread keeps a few calls, because groups often alternate: matrices with decay, biases without.
 */
enum { KEPT_CALLS = 8 };
typedef struct {
    unsigned filled, steady; /* a bit for each slot */
    kept_call slots[KEPT_CALLS];
} call_cache;

struct gradstep_optimizer {
    const kernel_set *kernels;
    gradstep_config *groups;
    tensor_record *tensors;
    size_t group_count, tensor_count;

    uint32_t team;         /* threads in a parallel region, whether or not they all have a share */
    uint32_t default_team; /* for threads=0, which is slow to find out; 0 until then */
    partition all;         /* every tensor: who touches what first */
    partition due;         /* what the next step, or a part of it, updates */

    choice *choices;       /* of the number of shares, for each size of step */
    choice *choice;        /* the one in use; NULL if there is nothing to choose */
    uint32_t held_threads; /* 0 while they are chosen by measuring */

    /* All buffers but the gradients, in address order: which they are, and where they end.
     */
    uint32_t *fixed;
    uintptr_t *fixed_ends;
    size_t fixed_count;
    bool clears_grads;      /* in any group */
    bool has_callers_state; /* for any tensor */

    size_t state_bytes;

    gradstep_norm_exchange *exchange;
    void *exchange_context;

    /* Steps write what follows. Only the calling thread reads it, so it stays in that core's cache.
     */
    bool due_is_stale;
    bool due_was_good;  /* the last step took the same tensors, and met no bad gradient */
    gradstep_loop form; /* the winner of the last trial */
    loop_trial trial;
    uint64_t trial_work; /* with the next, the step that the trial is for */
    uint32_t trial_shares;
    uint64_t next_trial_tick;

    uint64_t ticks;      /* steps since its creation */
    uint64_t steps;      /* the same for the whole run, which imports set */
    bool has_new_counts; /* imported ones, which may disagree */
    bool parts_saw_bad_value;
    bool is_mid_step; /* after a part */

    double grad_norm;
    double *last_rates; /* each group's lr in the last step, once a config has changed since */
    uint64_t last_rates_step; /* the step that they are from, or 0 */

    call_cache first_threads_calls; /* only this thread's outlast a step */
};

static inline const gradstep_config *config_of(const gradstep_optimizer *optimizer, size_t tensor) {
    return &optimizer->groups[optimizer->tensors[tensor].group];
}

static inline uint64_t steps_of(const gradstep_optimizer *optimizer, size_t tensor) {
    return optimizer->ticks - optimizer->tensors[tensor].steps_lag;
}

static inline bool is_due(const tensor_record *tensor) {
    return tensor->whole.grads && !tensor->is_ahead;
}

static inline void forget_calls(gradstep_optimizer *optimizer) {
    optimizer->first_threads_calls.filled = 0;
}

static inline void set_due_was_good(gradstep_optimizer *optimizer, bool was_good) {
    if (was_good == optimizer->due_was_good) return;
    optimizer->due_was_good = was_good;
    forget_calls(optimizer);
}

static inline void bind_grads(gradstep_optimizer *optimizer, size_t tensor, void *grads) {
    piece *whole = &optimizer->tensors[tensor].whole;
    optimizer->due_is_stale |= !grads != !whole->grads;
    /* Even an idle store would take the record out of the other cores' caches. */
    if (grads != whole->grads) whole->grads = grads;
}

static inline gradstep_status check_tensor_index(const gradstep_optimizer *optimizer,
                                                 size_t tensor) {
    if (!optimizer) return INVALID("the optimizer is NULL");
    if (tensor < optimizer->tensor_count) return GRADSTEP_OK;
    return INVALID("there is no tensor %zu: the optimizer has %zu", tensor,
                   optimizer->tensor_count);
}

static inline gradstep_status check_group_index(const gradstep_optimizer *optimizer, size_t group) {
    if (!optimizer) return INVALID("the optimizer is NULL");
    if (group < optimizer->group_count) return GRADSTEP_OK;
    return INVALID("there is no group %zu: the optimizer has %zu", group, optimizer->group_count);
}

static inline gradstep_status check_between_steps(const gradstep_optimizer *optimizer,
                                                  const char *what) {
    if (!optimizer->is_mid_step) return GRADSTEP_OK;
    return INVALID("%s must wait until gradstep_step completes the step that is under way", what);
}

#endif
