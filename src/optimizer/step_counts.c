#include "optimizer/step_counts.h"

#include <inttypes.h>

static uint64_t schedule_of(const gradstep_optimizer *optimizer, size_t tensor) {
    return optimizer->ticks - optimizer->tensors[tensor].schedule_lag;
}

/* A tensor that has taken no step, such as a new or a reset one, has no say in the schedule. */
static size_t next_with_a_say(const gradstep_optimizer *optimizer, size_t tensor) {
    while (tensor < optimizer->tensor_count && steps_of(optimizer, tensor) == 0) tensor++;
    return tensor;
}

void gradstep_step_counts_give(const gradstep_optimizer *optimizer, size_t tensor,
                               gradstep_state *state) {
    state->steps = steps_of(optimizer, tensor);
    state->optimizer_steps = schedule_of(optimizer, tensor);
}

void gradstep_step_counts_take(gradstep_optimizer *optimizer, size_t tensor,
                               const gradstep_state *state) {
    optimizer->tensors[tensor].steps_lag = optimizer->ticks - state->steps;
    optimizer->tensors[tensor].schedule_lag = optimizer->ticks - state->optimizer_steps;
    optimizer->steps = state->optimizer_steps;
    optimizer->has_new_counts = true;
    optimizer->due_was_good = false;
    forget_calls(optimizer);
}

uint64_t gradstep_step_counts_of_run(const gradstep_optimizer *optimizer) {
    if (!optimizer->has_new_counts) return optimizer->steps;
    size_t first = next_with_a_say(optimizer, 0);
    return first < optimizer->tensor_count ? schedule_of(optimizer, first) : optimizer->steps;
}

gradstep_status gradstep_step_counts_settle(gradstep_optimizer *optimizer) {
    uint64_t steps = gradstep_step_counts_of_run(optimizer);
    size_t first = next_with_a_say(optimizer, 0);
    for (size_t i = first; i < optimizer->tensor_count; i = next_with_a_say(optimizer, i + 1))
        if (schedule_of(optimizer, i) != steps)
            return INVALID("the states disagree on optimizer_steps: tensor %zu has %" PRIu64
                           ", and tensor %zu has %" PRIu64 ". Take them all from one checkpoint",
                           first, steps, i, schedule_of(optimizer, i));
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        optimizer->tensors[i].schedule_lag = optimizer->ticks - steps;
    optimizer->steps = steps;
    optimizer->has_new_counts = false;
    return GRADSTEP_OK;
}

void gradstep_step_counts_tell_caller(const gradstep_optimizer *optimizer, size_t tensor) {
    gradstep_state *state = optimizer->tensors[tensor].callers_state;
    if (state) gradstep_step_counts_give(optimizer, tensor, state);
}

void gradstep_step_counts_tell_callers(const gradstep_optimizer *optimizer) {
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        gradstep_step_counts_tell_caller(optimizer, i);
}

void gradstep_step_counts_add_part(gradstep_optimizer *optimizer) {
    for (size_t i = 0; i < optimizer->due.count; i++) {
        optimizer->tensors[optimizer->due.tensors[i]].steps_lag--;
        gradstep_step_counts_tell_caller(optimizer, optimizer->due.tensors[i]);
    }
    optimizer->is_mid_step |= optimizer->due.count > 0;
}

void gradstep_step_counts_add_step(gradstep_optimizer *optimizer) {
    optimizer->ticks++;
    optimizer->steps++;
    optimizer->first_threads_calls.filled &= optimizer->first_threads_calls.steady;
    optimizer->last_rates_step = 0;
    if (optimizer->due.count == optimizer->tensor_count && !optimizer->has_callers_state) return;
    for (size_t i = 0; i < optimizer->tensor_count; i++) {
        tensor_record *tensor = &optimizer->tensors[i];
        if (!is_due(tensor)) {
            tensor->steps_lag++;
            tensor->is_ahead = false;
        }
        gradstep_step_counts_tell_caller(optimizer, i);
    }
    optimizer->due_is_stale |= optimizer->is_mid_step;
    optimizer->is_mid_step = false;
}

void gradstep_step_counts_keep_last_rates(gradstep_optimizer *optimizer) {
    uint64_t steps = gradstep_step_counts_of_run(optimizer);
    if (steps == optimizer->last_rates_step) return;
    for (size_t group = 0; group < optimizer->group_count; group++)
        optimizer->last_rates[group] = gradstep_step_counts_last_rate(optimizer, group);
    optimizer->last_rates_step = steps;
}

double gradstep_step_counts_last_rate(const gradstep_optimizer *optimizer, size_t group) {
    uint64_t steps = gradstep_step_counts_of_run(optimizer);
    if (steps > 0 && steps == optimizer->last_rates_step) return optimizer->last_rates[group];
    return gradstep_config_lr(&optimizer->groups[group], steps ? steps : 1);
}
