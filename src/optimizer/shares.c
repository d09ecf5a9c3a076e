#include "optimizer/shares.h"

#include "config/traits.h"
#include "optimizer/team.h"

/* Work is counted in bytes streamed through a cache. The rough weights of other work serve to make
 * the shares of unlike tensors equal. */
enum {
    ROOT_WORK = 40,   /* a square root and a division, which hide the traffic beside them */
    TENSOR_WORK = 800 /* a kernel call */
};

static uint64_t parameter_work(const gradstep_optimizer *optimizer, const gradstep_config *config) {
    unsigned traits = rule_traits(config), lanes = optimizer->kernels->lanes;
    uint64_t work = traits & KEEPS_V ? ROOT_WORK : 12 + (traits & KEEPS_M ? 8U : 0);
    work += config->average != 0 ? 8U : 0;
    /* Eight lanes keep up with the cache. */
    return lanes >= 8 ? work : work * (8 / lanes + 1) / 2;
}

uint64_t gradstep_shares_work(const gradstep_optimizer *optimizer, size_t tensor) {
    return TENSOR_WORK + optimizer->tensors[tensor].whole.count *
                             parameter_work(optimizer, config_of(optimizer, tensor));
}

void gradstep_shares_list_due(gradstep_optimizer *optimizer) {
    shares_clear(&optimizer->due);
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        if (is_due(&optimizer->tensors[i])) shares_add(optimizer, &optimizer->due, i);
    optimizer->due_is_stale = false;
}

void gradstep_shares_list_all(gradstep_optimizer *optimizer) {
    shares_clear(&optimizer->all);
    for (size_t i = 0; i < optimizer->tensor_count; i++) shares_add(optimizer, &optimizer->all, i);
    optimizer->all.shares = 0;
}

void gradstep_shares_cut(const gradstep_optimizer *optimizer, uint32_t shares, partition *parts) {
    parts->shares = shares;
    parts->cuts[0] = (position){0, 0};
    parts->cuts[shares] = (position){parts->count, 0};

    size_t entry = 0;
    uint64_t before_tensor = 0;
    for (uint32_t share = 1; share < shares; share++) {
        uint64_t before_share = parts->work / shares * share, own = 0;
        for (; entry + 1 < parts->count; entry++, before_tensor += own) {
            own = gradstep_shares_work(optimizer, parts->tensors[entry]);
            if (before_tensor + own > before_share) break;
        }
        size_t tensor = parts->tensors[entry];
        uint64_t work = parameter_work(optimizer, config_of(optimizer, tensor));
        size_t element = smaller((size_t)((before_share - before_tensor) / work),
                                 optimizer->tensors[tensor].whole.count);
        parts->cuts[share] = (position){entry, element / GRADSTEP_BLOCK * GRADSTEP_BLOCK};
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
