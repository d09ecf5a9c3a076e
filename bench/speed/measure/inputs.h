/* Weights and gradients that depend only on an element's place in the whole model. Each block is
 * copied from somewhere in one small table, so a fill costs little more than its page faults. */
#ifndef INPUTS_H
#define INPUTS_H

#include "measure/buffers.h"

enum { PATTERN_STARTS = 4096, PATTERN_ELEMENTS = PATTERN_STARTS + GRADSTEP_BLOCK };

typedef struct {
    gradstep_format format;
    uint64_t seed;
    float elements[PATTERN_ELEMENTS]; /* in `format` */
} pattern;

/* Uniform within 1/8 of zero: small enough for a step to show in bf16. */
void inputs_weights(pattern *values, gradstep_format format);

/* Uniform within `largest` of zero, and unrelated from one `step` to another. */
void inputs_grads(pattern *values, gradstep_format format, unsigned step, double largest);

/* Makes a quarter of the gradients subnormal, and another so small that their squares are. Their
 * moments then stay subnormal for good, unless the optimizer flushes them. */
void inputs_make_subnormal(pattern *grads);

/* Filling the weights clears the copies too. */
void inputs_fill_weights(const shared_buffers *buffers, const pattern *values);
void inputs_fill_grads(const shared_buffers *buffers, const pattern *values);

/* The element `index` of the whole tensor `id`. */
float inputs_element(const pattern *values, uint32_t id, uint64_t index);

/* Over the whole workload, whatever part of it this rank holds. */
double inputs_norm(const pattern *values, const workload *whole);

/* Of the weights on all ranks, which must all call this. */
uint64_t inputs_checksum(const shared_buffers *buffers);

#endif
