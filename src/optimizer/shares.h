/* Which parameters each thread takes. */
#ifndef GRADSTEP_SHARES_H
#define GRADSTEP_SHARES_H

#include "optimizer/optimizer.h"

/* A rough measure of a tensor's update, in bytes of traffic. No hyperparameter changes it. */
uint64_t gradstep_shares_work(const gradstep_optimizer *optimizer, size_t tensor);

static inline void shares_clear(partition *parts) { parts->count = parts->work = 0; }

static inline void shares_add(const gradstep_optimizer *optimizer, partition *parts,
                              size_t tensor) {
    parts->tensors[parts->count++] = (uint32_t)tensor;
    parts->work += gradstep_shares_work(optimizer, tensor);
}

/* These fill the lists, which must then be cut. */
void gradstep_shares_list_due(gradstep_optimizer *optimizer);
void gradstep_shares_list_all(gradstep_optimizer *optimizer);

/* Into at most as many shares as the team has threads. */
void gradstep_shares_cut(const gradstep_optimizer *optimizer, uint32_t shares, partition *parts);

/* The part of one tensor that lies in a share. A count of 0 marks the share's end. */
typedef struct {
    size_t entry, tensor, begin, count;
} range;

static inline range range_from(const gradstep_optimizer *optimizer, const partition *parts,
                               position from, position end) {
    for (; from.entry < end.entry; from = (position){from.entry + 1, 0}) {
        size_t tensor = parts->tensors[from.entry];
        size_t count = optimizer->tensors[tensor].whole.count - from.element;
        if (count) return (range){from.entry, tensor, from.element, count};
    }
    if (from.entry > end.entry || from.element == end.element) return (range){0};
    return (range){from.entry, parts->tensors[from.entry], from.element,
                   end.element - from.element};
}

#define FOR_EACH_RANGE(r, optimizer, parts, share)                                                 \
    for (range r = range_from(optimizer, parts, (parts)->cuts[share], (parts)->cuts[(share) + 1]); \
         (r).count; (r) = range_from(optimizer, parts, (position){(r).entry + 1, 0},               \
                                     (parts)->cuts[(share) + 1]))

#endif
