#include "optimizer/arrange.h"

#include "optimizer/overlap.h"
#include "optimizer/shares.h"
#include "optimizer/state_memory.h"
#include "optimizer/step_counts.h"
#include "optimizer/thread_count.h"
#include "tensor/state.h"

#include <stdlib.h>

static bool has_state(const gradstep_optimizer *optimizer, size_t index,
                      const gradstep_state *state) {
    const tensor_record *record = &optimizer->tensors[index];
    if (state != record->callers_state) return false;
    if (!state) return true;
    gradstep_state counts;
    gradstep_step_counts_give(optimizer, index, &counts);
    piece given = with_arrays_of(record->whole, state);
    return given.m == record->whole.m && given.v == record->whole.v &&
           given.average == record->whole.average && given.remainder == record->whole.remainder &&
           state->steps == counts.steps && state->optimizer_steps == counts.optimizer_steps;
}

bool gradstep_arrangement_fits(const gradstep_optimizer *optimizer, size_t index,
                               const gradstep_tensor *tensor) {
    const tensor_record *record = &optimizer->tensors[index];
    const piece *whole = &record->whole;
    return tensor->weights == whole->weights && (!whole->copy || tensor->copy == whole->copy) &&
           tensor->count == whole->count && tensor->group == record->group &&
           tensor->is_replica == record->is_replica && id_of(tensor, index) == whole->id &&
           tensor->offset == whole->offset && has_blank_reserve(tensor) &&
           has_state(optimizer, index, tensor->state);
}

static gradstep_status check_same_tensor(const tensor_record *record, const gradstep_tensor *tensor,
                                         size_t index) {
    const char *changed = tensor->count != record->whole.count       ? "count"
                          : tensor->group != record->group           ? "group"
                          : !tensor->state != !record->callers_state ? "state's owner"
                                                                     : NULL;
    return changed ? INVALID("tensor %zu: its %s can't change", index, changed) : GRADSTEP_OK;
}

static gradstep_status take_callers_state(gradstep_optimizer *next, size_t index,
                                          gradstep_state *state, bool is_new) {
    tensor_record *record = &next->tensors[index];
    const gradstep_config *config = config_of(next, index);
    bool is_known = !is_new && has_state(next, index, state);
    gradstep_status status =
        gradstep_state_attach_in_place(state, config, &record->whole, index, &record->whole);
    if (status != GRADSTEP_OK || is_known) return status;
    if (!is_new) status = check_between_steps(next, "another state");
    /* A fresh state may be yet to be zeroed, from gradstep_visit. */
    if (status == GRADSTEP_OK && state->steps > 0)
        status = gradstep_state_check_values(next->kernels, &record->whole, config->state, index);
    record->callers_state = state;
    next->has_callers_state = true;
    if (!is_new || state->steps > 0) gradstep_step_counts_take(next, index, state);
    return status;
}

static gradstep_status take_tensor(gradstep_optimizer *next, size_t index,
                                   const gradstep_tensor *tensor, bool is_new) {
    tensor_record *record = &next->tensors[index];
    if (tensor->group >= next->group_count)
        return INVALID("tensor %zu is in group %u, and the last group is %zu", index,
                       (unsigned)tensor->group, next->group_count - 1);
    if (is_new)
        *record = (tensor_record){.steps_lag = next->ticks,
                                  .schedule_lag = next->ticks - next->steps,
                                  .group = tensor->group};
    record->is_replica = tensor->is_replica;
    gradstep_status status = is_new ? GRADSTEP_OK : check_same_tensor(record, tensor, index);
    if (status == GRADSTEP_OK)
        status = gradstep_tensor_check(config_of(next, index), tensor, index, &record->whole);
    if (status != GRADSTEP_OK || !tensor->state) return status;
    return take_callers_state(next, index, tensor->state, is_new);
}

static gradstep_status take_tensors(gradstep_optimizer *next, const gradstep_tensor *tensors,
                                    size_t first_new) {
    size_t parameters = 0;
    for (size_t i = 0; i < next->tensor_count; i++) {
        gradstep_status status = take_tensor(next, i, &tensors[i], i >= first_new);
        if (status != GRADSTEP_OK) return status;
        parameters += tensors[i].count;
        if (parameters > MAX_PARAMETERS) return INVALID("the sum of the tensors' counts overflows");
    }
    return next->has_new_counts ? gradstep_step_counts_settle(next) : GRADSTEP_OK;
}

static gradstep_status copy_tables(gradstep_optimizer *next, const gradstep_optimizer *old,
                                   const gradstep_config *configs) {
    next->groups = calloc(next->group_count, sizeof *next->groups);
    next->last_rates = calloc(next->group_count, sizeof *next->last_rates);
    next->tensors = calloc(next->tensor_count + 1, sizeof *next->tensors);
    next->all.tensors = calloc(next->tensor_count + 1, sizeof *next->all.tensors);
    next->due.tensors = calloc(next->tensor_count + 1, sizeof *next->due.tensors);
    next->fixed = NULL;
    next->fixed_ends = NULL;
    if (!next->groups || !next->last_rates || !next->tensors || !next->all.tensors ||
        !next->due.tensors)
        return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for %zu tensors", next->tensor_count);
    next->clears_grads = false;
    for (size_t i = 0; i < next->group_count; i++) {
        next->groups[i] = configs[i];
        next->last_rates[i] =
            i < old->group_count ? old->last_rates[i] : gradstep_config_lr(&configs[i], 1);
        next->clears_grads |= configs[i].zero_grads;
    }
    for (size_t i = 0; i < old->tensor_count; i++) next->tensors[i] = old->tensors[i];
    return GRADSTEP_OK;
}

gradstep_status gradstep_arrange(gradstep_optimizer *optimizer, const gradstep_config *configs,
                                 size_t group_count, const gradstep_tensor *tensors,
                                 size_t tensor_count) {
    gradstep_optimizer next = *optimizer;
    size_t first_new = optimizer->tensor_count;
    next.kernels = gradstep_kernels(configs->variant);
    next.due_was_good = false;
    forget_calls(&next);
    if (next.kernels != optimizer->kernels)
        next.trial_work = next.next_trial_tick = next.trial.timings = 0;
    next.group_count = group_count;
    next.tensor_count = tensor_count;
    gradstep_status status = copy_tables(&next, optimizer, configs);
    if (status == GRADSTEP_OK && tensors) status = take_tensors(&next, tensors, first_new);
    if (status == GRADSTEP_OK) status = gradstep_state_memory_map(&next, first_new);
    if (status == GRADSTEP_OK) status = gradstep_overlap_check_all(&next);
    if (status == GRADSTEP_OK) {
        gradstep_shares_list_all(&next);
        gradstep_shares_list_due(&next);
        /* The last that can fail, as it frees what the optimizer had for its threads. */
        status = gradstep_thread_count_limit(&next, configs->threads);
    }
    gradstep_arrangement_free(status == GRADSTEP_OK ? optimizer : &next, first_new);
    if (status != GRADSTEP_OK) return status;
    *optimizer = next;
    gradstep_state_memory_touch(optimizer, first_new);
    if (tensors) gradstep_step_counts_tell_callers(optimizer);
    return GRADSTEP_OK;
}

void gradstep_arrangement_free(gradstep_optimizer *optimizer, size_t first) {
    gradstep_state_memory_unmap(optimizer, first);
    free(optimizer->fixed_ends);
    free(optimizer->fixed);
    free(optimizer->due.tensors);
    free(optimizer->all.tensors);
    free(optimizer->tensors);
    free(optimizer->last_rates);
    free(optimizer->groups);
}
