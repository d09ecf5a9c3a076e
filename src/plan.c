/* How many threads a step is worth, and which parameters each takes. */
#include "config.h"
#include "optimizer.h"
#include "team.h"

/* Work is counted in the bytes that a core could stream from its L2 in the same time: some 100 a
 * nanosecond. The figures are those of fast cores, so a slower one only gains more from threads. */
enum {
    TENSOR_WORK = 500,   /* a kernel call */
    REGION_WORK = 100000 /* waking and joining two threads; each doubling adds as much again */
};

static uint64_t parameter_work(const gradstep_optimizer *optimizer, const gradstep_config *config) {
    unsigned traits = rule_traits(config);
    uint64_t bytes = 12 + (traits & KEEPS_M ? 8U : 0) + (traits & KEEPS_V ? 12U : 0) +
                     (config->average != 0 ? 8U : 0) + (needs_norm(config) ? 4U : 0);
    /* Eight lanes keep up with the cache. */
    return optimizer->kernels->lanes >= 8 ? bytes : bytes * (8 / optimizer->kernels->lanes + 1) / 2;
}

static uint64_t tensor_work(const gradstep_optimizer *optimizer, size_t tensor,
                            bool only_with_grads) {
    const piece *whole = &optimizer->tensors[tensor].whole;
    if (only_with_grads && !whole->grads) return 0;
    return TENSOR_WORK + whole->count * parameter_work(optimizer, config_of(optimizer, tensor));
}

static uint64_t total_work(const gradstep_optimizer *optimizer, bool only_with_grads) {
    uint64_t total = 0;
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        total += tensor_work(optimizer, i, only_with_grads);
    return total;
}

/* A region must save more than it costs, with a margin, and each share must outlast its own start.
 */
static uint32_t shares_that_pay(const gradstep_optimizer *optimizer, uint64_t work, uint32_t team) {
    uint64_t region = 0;
    for (uint32_t threads = 1; threads < team; threads *= 2) region += REGION_WORK;
    if (needs_norm(optimizer->groups)) region += region / 2;
    uint64_t shares = work / REGION_WORK < team ? work / REGION_WORK : team;
    return shares > 1 && work - work / shares > 2 * region ? (uint32_t)shares : 1;
}

uint32_t gradstep_plan_team(const gradstep_optimizer *optimizer) {
    /* Small optimizers are spared the look at the container's quota. */
    if (shares_that_pay(optimizer, total_work(optimizer, false), 2) == 1) return 1;
    return gradstep_team_size(optimizer->groups->threads);
}

uint32_t gradstep_plan_count(const gradstep_optimizer *optimizer, bool only_with_grads) {
    return shares_that_pay(optimizer, total_work(optimizer, only_with_grads), optimizer->team);
}

void gradstep_plan_shares(const gradstep_optimizer *optimizer, bool only_with_grads,
                          work_plan *plan) {
    uint64_t total = total_work(optimizer, only_with_grads);
    plan->shares = shares_that_pay(optimizer, total, optimizer->team);
    plan->cuts[0] = (place){0, 0};
    plan->cuts[plan->shares] = (place){optimizer->tensor_count, 0};

    size_t tensor = 0;
    uint64_t before_tensor = 0;
    for (uint32_t share = 1; share < plan->shares; share++) {
        uint64_t before_share = total / plan->shares * share;
        while (before_tensor + tensor_work(optimizer, tensor, only_with_grads) <= before_share)
            before_tensor += tensor_work(optimizer, tensor++, only_with_grads);
        uint64_t work = parameter_work(optimizer, config_of(optimizer, tensor));
        size_t element = smaller((size_t)((before_share - before_tensor) / work),
                                 optimizer->tensors[tensor].whole.count);
        plan->cuts[share] = (place){tensor, element / GRADSTEP_BLOCK * GRADSTEP_BLOCK};
    }
}
