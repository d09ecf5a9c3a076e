/* Which parameters each thread takes. */
#ifndef GRADSTEP_SHARES_H
#define GRADSTEP_SHARES_H

#include "optimizer/optimizer.h"

/* A rough measure of a step, in bytes of traffic. */
uint64_t gradstep_shares_work(const gradstep_optimizer *optimizer, bool only_with_grads);

/* Into at most as many shares as the team has threads. */
void gradstep_shares_cut(const gradstep_optimizer *optimizer, bool only_with_grads, uint32_t shares,
                         partition *parts);

/* The part of one tensor that lies in a share. A count of 0 marks the share's end. */
typedef struct {
    size_t tensor, begin, count;
} range;

static inline range range_from(const gradstep_optimizer *optimizer, position from, position end) {
    for (; from.tensor < end.tensor; from = (position){from.tensor + 1, 0}) {
        size_t count = optimizer->tensors[from.tensor].whole.count - from.element;
        if (count) return (range){from.tensor, from.element, count};
    }
    return (range){from.tensor, from.element,
                   from.tensor == end.tensor ? end.element - from.element : 0};
}

#define FOR_EACH_RANGE(r, optimizer, parts, share)                                                 \
    for (range r = range_from(optimizer, (parts)->cuts[share], (parts)->cuts[(share) + 1]);        \
         (r).count;                                                                                \
         (r) = range_from(optimizer, (position){(r).tensor + 1, 0}, (parts)->cuts[(share) + 1]))

#endif
