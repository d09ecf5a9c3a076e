/* This rank's shard of a workload's weights, gradients and copies, which all contenders share. */
#ifndef BUFFERS_H
#define BUFFERS_H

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
    uint32_t threads;              /* that share buffers_each_block; 1 at first */
    void *pages;
    size_t bytes;
} shared_buffers;

/* Touches no page. False if there is no memory; close it either way. */
bool buffers_open(shared_buffers *buffers, const workload *whole, const gradstep_config *config,
                  bool unaligned);
void buffers_close(shared_buffers *buffers);

/* Up to GRADSTEP_BLOCK parameters of a tensor, cut at the same places in any sharding. */
typedef struct {
    const gradstep_tensor *tensor;
    size_t begin, count;
} block;

/* Runs the task on each block, on the thread that updates it. Returns the sum of its results. */
typedef uint64_t block_task(const void *context, block part);
uint64_t buffers_each_block(const shared_buffers *buffers, block_task *task, const void *context);

#endif
