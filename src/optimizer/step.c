/* One step: measure the gradients' norm if the config needs it, then update, in one region. */
#include "config/config.h"
#include "optimizer/shares.h"
#include "optimizer/step_counts.h"
#include "optimizer/team.h"
#include "optimizer/thread_count.h"
#include "optimizer/timing.h"
#include "platform.h"
#include "simd/float_mode.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* What a kernel call follows from, beside its tensor and config. */
typedef struct {
    uint64_t ticks, steps; /* the optimizer's */
    gradstep_loop form;
    bool due_was_good;
} step_facts;

typedef struct {
    gradstep_optimizer *optimizer;
    step_facts facts;
    bool is_timed;
    _Atomic uint64_t *squares; /* NORM_SUMS of them */
    double norm;               /* written by share 0 */
    uint64_t exchange_ns;
    int exchange_status;
    atomic_bool saw_bad_value;
} step_context;

static void measure_share(void *context, uint32_t share) {
    step_context *work = context;
    const gradstep_optimizer *optimizer = work->optimizer;
    norm_accumulator own = {0};
    float_mode host = float_mode_enter();
    FOR_EACH_RANGE(r, optimizer, &optimizer->due, share) {
        const gradstep_config *config = config_of(optimizer, r.tensor);
        if (optimizer->tensors[r.tensor].is_replica) continue;
        void *grads = element_at(optimizer->tensors[r.tensor].whole.grads, config->grads, r.begin);
        optimizer->kernels->add_squares(&own, grads, config->grads, (float)config->grad_scale,
                                        r.count);
    }
    float_mode_leave(host);
    for (size_t i = 0; i < NORM_SUMS; i++)
        if (own.sums[i]) work->squares[i] += own.sums[i];
}

static void exchange_squares(void *context) {
    step_context *work = context;
    uint64_t sums[NORM_SUMS];
    for (size_t i = 0; i < NORM_SUMS; i++) sums[i] = work->squares[i];
    uint64_t start_ns = work->is_timed ? gradstep_platform_clock_ns() : 0;
    work->exchange_status =
        work->optimizer->exchange(work->optimizer->exchange_context, sums, NORM_SUMS);
    if (work->is_timed) work->exchange_ns = gradstep_platform_clock_ns() - start_ns;
    for (size_t i = 0; i < NORM_SUMS; i++) work->squares[i] = sums[i];
}

static double norm_of(step_context *work) {
    if (work->squares[NORM_BAD_BLOCKS]) return INFINITY;
    double units = 0;
    for (size_t i = NORM_DIGITS; i-- > 0;) units = units * 0x1p32 + (double)work->squares[i];
    return sqrt(ldexp(units, NORM_LOWEST_EXPONENT));
}

static void clear_gradients(const gradstep_optimizer *optimizer, uint32_t share) {
    FOR_EACH_RANGE(r, optimizer, &optimizer->due, share) {
        const gradstep_config *config = config_of(optimizer, r.tensor);
        void *grads = element_at(optimizer->tensors[r.tensor].whole.grads, config->grads, r.begin);
        if (config->zero_grads) memset(grads, 0, format_bytes(config->grads, r.count));
    }
}

/* Each thread works out its own kernel calls, which is quicker than fetching them from another
 * core. */
static __attribute__((noinline)) void fill_slot(call_cache *cache,
                                                const gradstep_optimizer *optimizer,
                                                const step_facts *facts,
                                                const tensor_record *tensor, double clip) {
    unsigned index = tensor->group % KEPT_CALLS, bit = 1U << index;
    kept_call *slot = &cache->slots[index];
    step_number step = {facts->ticks - tensor->steps_lag + 1, facts->steps + 1,
                        facts->due_was_good};
    gradstep_call_prepare(&slot->call, optimizer->kernels, &optimizer->groups[tensor->group], step,
                          clip, facts->form);
    slot->group = tensor->group;
    slot->steps_lag = tensor->steps_lag;
    cache->filled |= bit;
    cache->steady = slot->call.is_steady ? cache->steady | bit : cache->steady & ~bit;
}

static inline const kernel_call *call_for(call_cache *cache, const gradstep_optimizer *optimizer,
                                          const step_facts *facts, const tensor_record *tensor,
                                          double clip) {
    unsigned index = tensor->group % KEPT_CALLS;
    const kept_call *slot = &cache->slots[index];
    if (!(cache->filled >> index & 1) || slot->group != tensor->group ||
        slot->steps_lag != tensor->steps_lag)
        fill_slot(cache, optimizer, facts, tensor, clip);
    return &slot->call;
}

static bool update_ranges(const step_context *work, uint32_t share, double clip) {
    gradstep_optimizer *optimizer = work->optimizer;
    call_cache own;
    own.filled = own.steady = 0;
    call_cache *cache = share == 0 ? &optimizer->first_threads_calls : &own;
    bool good = true;
    FOR_EACH_RANGE(r, optimizer, &optimizer->due, share) {
        const tensor_record *tensor = &optimizer->tensors[r.tensor];
        good &= call_apply(call_for(cache, optimizer, &work->facts, tensor, clip), &tensor->whole,
                           r.begin, r.count);
    }
    return good;
}

static void update_share(void *context, uint32_t share) {
    step_context *work = context;
    gradstep_optimizer *optimizer = work->optimizer;
    if (work->exchange_status != 0) return;
    float_mode host = float_mode_enter();
    double norm = needs_norm(optimizer->groups) ? norm_of(work) : NAN;
    double limit = optimizer->groups->clip_norm;
    if (share == 0 && !isnan(norm)) work->norm = norm;
    if (isinf(norm))
        clear_gradients(optimizer, share);
    else if (!update_ranges(work, share, limit != 0 && norm > limit ? limit / norm : 1))
        work->saw_bad_value = true;
    float_mode_leave(host);
}

static step_facts facts_of(const gradstep_optimizer *optimizer, gradstep_loop form) {
    return (step_facts){optimizer->ticks, optimizer->steps, form, optimizer->due_was_good};
}

/* For one thread, no norm and no timing. The smallest steps would notice the way through the team
 * and the shares. */
static inline gradstep_status update_alone(gradstep_optimizer *optimizer) {
    const step_facts facts = facts_of(optimizer, optimizer->form);
    optimizer->grad_norm = NAN;
    bool good = true;
    float_mode host = float_mode_enter();
    for (size_t i = 0; i < optimizer->due.count; i++) {
        const tensor_record *tensor = &optimizer->tensors[optimizer->due.tensors[i]];
        good &= call_apply(call_for(&optimizer->first_threads_calls, optimizer, &facts, tensor, 1),
                           &tensor->whole, 0, tensor->whole.count);
    }
    float_mode_leave(host);
    return good ? GRADSTEP_OK : GRADSTEP_NONFINITE;
}

static gradstep_status exchange_error(const step_context *work) {
    return FAIL(GRADSTEP_ERROR_EXCHANGE, "the norm exchange failed with %d, so nothing has changed",
                work->exchange_status);
}

static __attribute__((noinline)) gradstep_status update_in_team(gradstep_optimizer *optimizer,
                                                                timing purpose) {
    bool measures = needs_norm(optimizer->groups);
    _Atomic uint64_t squares[NORM_SUMS];
    for (size_t i = 0; measures && i < NORM_SUMS; i++) atomic_init(&squares[i], 0);
    gradstep_loop form =
        purpose == TIMED_FOR_FORM ? loop_trial_form(&optimizer->trial) : optimizer->form;
    step_context work = {.optimizer = optimizer,
                         .facts = facts_of(optimizer, form),
                         .squares = squares,
                         .norm = NAN,
                         .is_timed = purpose != UNTIMED};
    uint64_t start_ns = work.is_timed ? gradstep_platform_clock_ns() : 0;
    gradstep_team_run(
        optimizer->team, optimizer->due.shares,
        &(team_work){.first = measures ? measure_share : NULL,
                     .between = measures && optimizer->exchange ? exchange_squares : NULL,
                     .last = update_share,
                     .context = &work});
    if (work.exchange_status != 0) return exchange_error(&work);
    optimizer->grad_norm = work.norm;
    if (isinf(work.norm)) return GRADSTEP_SKIPPED;
    /* The wait for other shards would hide whatever this one gains. */
    if (work.is_timed)
        gradstep_timing_record(optimizer, purpose,
                               gradstep_platform_clock_ns() - start_ns - work.exchange_ns);
    return work.saw_bad_value ? GRADSTEP_NONFINITE : GRADSTEP_OK;
}

static inline gradstep_status update_due(gradstep_optimizer *optimizer, bool is_whole_step) {
    timing purpose = gradstep_timing_begin(optimizer, is_whole_step);
    bool is_simple =
        optimizer->due.shares == 1 && purpose == UNTIMED && !needs_norm(optimizer->groups);
    return is_simple ? update_alone(optimizer) : update_in_team(optimizer, purpose);
}

static void refresh_due(gradstep_optimizer *optimizer) {
    set_due_was_good(optimizer, false);
    gradstep_shares_list_due(optimizer);
    gradstep_thread_count_apply(optimizer);
}

static gradstep_status check_ready(gradstep_optimizer *optimizer) {
    if (!optimizer) return INVALID("the optimizer is NULL");
    if (!optimizer->has_new_counts) return GRADSTEP_OK;
    gradstep_status status = gradstep_step_counts_settle(optimizer);
    if (status == GRADSTEP_OK) gradstep_step_counts_tell_callers(optimizer);
    return status;
}

gradstep_status gradstep_step(gradstep_optimizer *optimizer) {
    gradstep_status status = check_ready(optimizer);
    if (status != GRADSTEP_OK) return status;
    if (optimizer->due_is_stale) refresh_due(optimizer);
    status = update_due(optimizer, !optimizer->is_mid_step);
    if (status != GRADSTEP_OK && status != GRADSTEP_NONFINITE) return status;
    set_due_was_good(optimizer, status == GRADSTEP_OK);
    gradstep_step_counts_add_step(optimizer);
    if (optimizer->parts_saw_bad_value) status = GRADSTEP_NONFINITE;
    optimizer->parts_saw_bad_value = false;
    return status;
}

static gradstep_status add_to_part(gradstep_optimizer *optimizer, size_t index) {
    gradstep_status status = check_tensor_index(optimizer, index);
    if (status != GRADSTEP_OK) return status;
    tensor_record *tensor = &optimizer->tensors[index];
    if (tensor->is_ahead) return INVALID("tensor %zu would be updated twice in one step", index);
    tensor->is_ahead = tensor->whole.grads;
    if (tensor->is_ahead) shares_add(optimizer, &optimizer->due, index);
    return GRADSTEP_OK;
}

gradstep_status gradstep_step_part(gradstep_optimizer *optimizer, const size_t *tensors,
                                   size_t count) {
    gradstep_status status = check_ready(optimizer);
    if (status == GRADSTEP_OK) status = gradstep_config_check_needs_no_norm(optimizer->groups);
    if (status != GRADSTEP_OK) return status;
    if (!tensors && count) return IS_NULL(tensors);

    set_due_was_good(optimizer, false);
    shares_clear(&optimizer->due);
    optimizer->due_is_stale = true;
    for (size_t i = 0; i < count && status == GRADSTEP_OK; i++)
        status = add_to_part(optimizer, tensors[i]);
    if (status != GRADSTEP_OK) {
        for (size_t i = 0; i < optimizer->due.count; i++)
            optimizer->tensors[optimizer->due.tensors[i]].is_ahead = false;
        return status;
    }
    gradstep_thread_count_apply(optimizer);
    status = update_due(optimizer, false);
    optimizer->parts_saw_bad_value |= status == GRADSTEP_NONFINITE;
    gradstep_step_counts_add_part(optimizer);
    return status;
}

gradstep_status gradstep_grad_norm(gradstep_optimizer *optimizer, double *norm) {
    if (!optimizer) return IS_NULL(optimizer);
    if (!norm) return IS_NULL(norm);
    if (optimizer->due_is_stale) refresh_due(optimizer);
    _Atomic uint64_t squares[NORM_SUMS] = {0};
    step_context work = {.optimizer = optimizer, .squares = squares};
    gradstep_team_run(optimizer->team, optimizer->due.shares,
                      &(team_work){.last = measure_share, .context = &work});
    if (optimizer->exchange) exchange_squares(&work);
    if (work.exchange_status != 0) return exchange_error(&work);
    float_mode host = float_mode_enter();
    *norm = norm_of(&work);
    float_mode_leave(host);
    return squares[NORM_BAD_BLOCKS] ? GRADSTEP_NONFINITE : GRADSTEP_OK;
}
