/* This rank's shard of a workload's weights, gradients and copies, which all contenders share. */
#ifndef ARENA_H
#define ARENA_H

#include <gradstep.h>

#include "workload.h"

typedef struct {
    /* Each array holds its tensors in order, each on a cache line of its own or one element past
     * it, and has room to be read and written to the end of its last GRADSTEP_BLOCK. */
    gradstep_tensor *tensors;
    size_t tensor_count;
    uint64_t params;
    const workload *whole;
    const gradstep_config *config; /* for its formats */
    uint32_t threads;              /* that share arena_visit; 1 at first */
    void *pages;
    size_t bytes;
} arena;

/* Touches no page. False if there is no memory; close it either way. */
bool arena_open(arena *buffers, const workload *whole, const gradstep_config *config,
                bool unaligned);
void arena_close(arena *buffers);

/* Up to GRADSTEP_BLOCK parameters of a tensor, cut at the same places in any sharding. */
typedef struct {
    const gradstep_tensor *tensor;
    size_t begin, count;
} block;

/* Visits each block on the thread that updates it. Returns the sum of what the visits return. */
typedef uint64_t block_visitor(const void *context, block part);
uint64_t arena_visit(const arena *buffers, block_visitor *visit, const void *context);

#endif
