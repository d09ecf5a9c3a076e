/* What the peers share: which options a config uses, and the weights of a running average. */
#ifndef PEERS_PEER_H
#define PEERS_PEER_H

#include "gradstep.h"

#include <math.h>

/* f32 weights and state, a constant rate, and gradients that are neither scaled nor cleared. */
static inline bool is_f32_step(const gradstep_config *config) {
    return config->weights == GRADSTEP_FORMAT_F32 && config->state == GRADSTEP_FORMAT_F32 &&
           config->schedule == GRADSTEP_SCHEDULE_CONSTANT && config->warmup_steps == 0 &&
           config->grad_scale == 1 && !config->skip_nonfinite && !config->zero_grads;
}

/* The same with nothing around the rule: no clipping, averaging or 16-bit buffers. */
static inline bool is_plain_step(const gradstep_config *config) {
    return is_f32_step(config) && config->clip_norm == 0 && config->average == 0 &&
           config->grads == GRADSTEP_FORMAT_F32 && config->copy == GRADSTEP_FORMAT_NONE;
}

/* Keeps arrays of the same length off each other's cache sets: 17 cache lines, in floats. */
enum { STAGGER = 17 * 16 };

/* The weight that a running average gives to its sample number `step`, counted from 1. */
static inline double sample_weight(gradstep_start start, double beta, uint64_t step) {
    if (start == GRADSTEP_START_CORRECTED) return (1 - beta) / (1 - pow(beta, (double)step));
    return start == GRADSTEP_START_FIRST && step == 1 ? 1 : 1 - beta;
}

#endif
