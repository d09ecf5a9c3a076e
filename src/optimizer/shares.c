#include "optimizer/shares.h"

#include "config/traits.h"
#include "optimizer/team.h"

/* Work is counted in units of about 6 ps: the time in which a fast core streams one byte through
 * its L2. A slower core, or data further out, only gains more from threads. */
enum {
    WORK_PER_NS = 160,
    ROOT_WORK = 40,          /* a square root and a division, which hide the traffic beside them */
    TENSOR_WORK = 800,       /* a kernel call */
    SMALLEST_SHARE = 1 << 17 /* below this a thread spends as long on starting as on working */
};

static uint64_t parameter_work(const gradstep_optimizer *optimizer, const gradstep_config *config) {
    unsigned traits = rule_traits(config), lanes = optimizer->kernels->lanes;
    uint64_t work = traits & KEEPS_V ? ROOT_WORK : 12 + (traits & KEEPS_M ? 8U : 0);
    work += (config->average != 0 ? 8U : 0) + (needs_norm(config) ? 4U : 0);
    /* Eight lanes keep up with the cache. */
    return lanes >= 8 ? work : work * (8 / lanes + 1) / 2;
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

/* A region must save two and a half times its cost, which rises that much when a host moves two
 * virtual CPUs apart. The norm's barrier adds half as much again. */
static uint32_t shares_that_pay(const gradstep_optimizer *optimizer, uint64_t work) {
    uint64_t shares =
        work / SMALLEST_SHARE < optimizer->team ? work / SMALLEST_SHARE : optimizer->team;
    if (shares < 2) return 1;
    uint64_t cost = (uint64_t)optimizer->region_ns * WORK_PER_NS *
                    (needs_norm(optimizer->groups) ? 15 : 10) / 4;
    return work - work / shares > cost ? (uint32_t)shares : 1;
}

void gradstep_shares_choose_team(gradstep_optimizer *optimizer) {
    /* Small optimizers start no threads, and are spared the look at the container's quota. */
    bool small = total_work(optimizer, false) / SMALLEST_SHARE < 2;
    optimizer->team = small ? 1 : gradstep_team_size(optimizer->groups->threads);
    optimizer->region_ns = gradstep_team_region_ns(optimizer->team);
}

uint32_t gradstep_shares_count(const gradstep_optimizer *optimizer) {
    return shares_that_pay(optimizer, total_work(optimizer, true));
}

void gradstep_shares_cut(const gradstep_optimizer *optimizer, bool only_with_grads,
                         partition *parts) {
    uint64_t total = total_work(optimizer, only_with_grads);
    parts->shares = shares_that_pay(optimizer, total);
    parts->cuts[0] = (position){0, 0};
    parts->cuts[parts->shares] = (position){optimizer->tensor_count, 0};

    size_t tensor = 0;
    uint64_t before_tensor = 0;
    for (uint32_t share = 1; share < parts->shares; share++) {
        uint64_t before_share = total / parts->shares * share;
        while (before_tensor + tensor_work(optimizer, tensor, only_with_grads) <= before_share)
            before_tensor += tensor_work(optimizer, tensor++, only_with_grads);
        uint64_t work = parameter_work(optimizer, config_of(optimizer, tensor));
        size_t element = smaller((size_t)((before_share - before_tensor) / work),
                                 optimizer->tensors[tensor].whole.count);
        parts->cuts[share] = (position){tensor, element / GRADSTEP_BLOCK * GRADSTEP_BLOCK};
    }
}

typedef struct {
    const gradstep_optimizer *optimizer;
    gradstep_visitor *visit;
    void *context;
} visit_context;

static void visit_share(void *context, uint32_t share) {
    const visit_context *work = context;
    FOR_EACH_RANGE(r, work->optimizer, &work->optimizer->all, share)
        work->visit(work->context, r.tensor, r.begin, r.count);
}

gradstep_status gradstep_visit(const gradstep_optimizer *optimizer, gradstep_visitor *visit,
                               void *context) {
    if (!optimizer) return IS_NULL(optimizer);
    if (!visit) return IS_NULL(visit);
    visit_context work = {optimizer, visit, context};
    gradstep_team_run(optimizer->team, optimizer->all.shares,
                      &(team_work){.last = visit_share, .context = &work});
    return GRADSTEP_OK;
}
