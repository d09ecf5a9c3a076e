/* One step: measure the gradients' norm if the config needs it, then update, in one region. */
#include "config/config.h"
#include "optimizer/shares.h"
#include "optimizer/team.h"
#include "optimizer/thread_count.h"
#include "platform.h"
#include "simd/float_mode.h"
#include "tensor/kernel_call.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    const gradstep_optimizer *optimizer;
    _Atomic uint64_t *squares; /* NORM_SUMS of them */
    int exchange_status;
    atomic_bool saw_bad_value;
    double norm; /* written by share 0 */
    bool is_timed;
    uint64_t exchange_ns;
} step_context;

static void measure_share(void *context, uint32_t share) {
    step_context *work = context;
    const gradstep_optimizer *optimizer = work->optimizer;
    norm_accumulator own = {0};
    float_mode host = float_mode_enter();
    FOR_EACH_RANGE(r, optimizer, &optimizer->with_grads, share) {
        const gradstep_config *config = config_of(optimizer, r.tensor);
        void *grads = element_at(optimizer->tensors[r.tensor].whole.grads, config->grads, r.begin);
        if (grads)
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
    FOR_EACH_RANGE(r, optimizer, &optimizer->with_grads, share) {
        const gradstep_config *config = config_of(optimizer, r.tensor);
        void *grads = element_at(optimizer->tensors[r.tensor].whole.grads, config->grads, r.begin);
        if (grads && config->zero_grads) memset(grads, 0, format_bytes(config->grads, r.count));
    }
}

/* Each thread works out its own kernel calls, which is quicker than fetching them from another
 * core. It keeps a few, because groups often alternate: matrices with decay, biases without. */
enum { KEPT_CALLS = 8 };
typedef struct {
    unsigned filled; /* a bit for each slot */
    const tensor_record *made_for[KEPT_CALLS];
    kernel_call slots[KEPT_CALLS];
} call_cache;

static const kernel_call *call_for(call_cache *cache, const gradstep_optimizer *optimizer,
                                   const tensor_record *tensor, double clip) {
    unsigned slot = tensor->group % KEPT_CALLS;
    if (!(cache->filled >> slot & 1) || cache->made_for[slot]->group != tensor->group ||
        cache->made_for[slot]->steps_missed != tensor->steps_missed) {
        uint64_t step = optimizer->steps + 1;
        gradstep_call_prepare(&cache->slots[slot], optimizer->kernels,
                              &optimizer->groups[tensor->group],
                              (step_number){step - tensor->steps_missed, step}, clip);
        cache->made_for[slot] = tensor;
        cache->filled |= 1U << slot;
    }
    return &cache->slots[slot];
}

static bool update_ranges(const gradstep_optimizer *optimizer, uint32_t share, double clip) {
    call_cache cache;
    cache.filled = 0;
    bool good = true;
    FOR_EACH_RANGE(r, optimizer, &optimizer->with_grads, share) {
        const tensor_record *tensor = &optimizer->tensors[r.tensor];
        if (!tensor->whole.grads) continue;
        good &= gradstep_call_apply(call_for(&cache, optimizer, tensor, clip), &tensor->whole,
                                    r.begin, r.count);
    }
    return good;
}

static void update_share(void *context, uint32_t share) {
    step_context *work = context;
    const gradstep_optimizer *optimizer = work->optimizer;
    if (work->exchange_status != 0) return;
    float_mode host = float_mode_enter();
    double norm = needs_norm(optimizer->groups) ? norm_of(work) : NAN;
    double limit = optimizer->groups->clip_norm;
    if (share == 0) work->norm = norm;
    if (isinf(norm))
        clear_gradients(optimizer, share);
    else if (!update_ranges(optimizer, share, limit != 0 && norm > limit ? limit / norm : 1))
        work->saw_bad_value = true;
    float_mode_leave(host);
}

static void count_step(gradstep_optimizer *optimizer) {
    optimizer->steps++;
    if (optimizer->tensors_without_grads == 0) return;
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        if (!optimizer->tensors[i].whole.grads) optimizer->tensors[i].steps_missed++;
}

/* Where the caller can have no threads, times would say nothing about them. */
static bool is_to_be_timed(gradstep_optimizer *optimizer) {
    return optimizer->choice && choice_wants_time(optimizer->choice) &&
           gradstep_team_threads(optimizer->team) > 1;
}

gradstep_status gradstep_step(gradstep_optimizer *optimizer) {
    if (!optimizer) return IS_NULL(optimizer);
    if (optimizer->shares_are_stale) gradstep_thread_count_apply(optimizer);

    bool measures = needs_norm(optimizer->groups);
    /* Clearing these would be a sixth of the smallest steps, which don't use them. */
    _Atomic uint64_t squares[NORM_SUMS];
    for (size_t i = 0; measures && i < NORM_SUMS; i++) atomic_init(&squares[i], 0);
    step_context work = {
        .optimizer = optimizer, .squares = squares, .is_timed = is_to_be_timed(optimizer)};
    uint64_t start_ns = work.is_timed ? gradstep_platform_clock_ns() : 0;
    gradstep_team_run(
        optimizer->team, optimizer->with_grads.shares,
        &(team_work){.first = measures ? measure_share : NULL,
                     .between = measures && optimizer->exchange ? exchange_squares : NULL,
                     .last = update_share,
                     .context = &work});
    if (work.exchange_status != 0)
        return FAIL(GRADSTEP_ERROR_EXCHANGE,
                    "the norm exchange failed with %d, so no step was taken", work.exchange_status);
    optimizer->grad_norm = work.norm;
    if (isinf(work.norm)) return GRADSTEP_SKIPPED;
    /* The wait for other shards would hide whatever this one gains. */
    if (work.is_timed)
        gradstep_thread_count_record(optimizer,
                                     gradstep_platform_clock_ns() - start_ns - work.exchange_ns);
    count_step(optimizer);
    return work.saw_bad_value ? GRADSTEP_NONFINITE : GRADSTEP_OK;
}
