/* Puts each rule into each loop, for the instruction set whose header came before this one. */
#ifndef GRADSTEP_LOOPS_KERNELS_H
#define GRADSTEP_LOOPS_KERNELS_H

#include "loops/general.h"
#include "loops/plain.h"
#include "loops/squares.h"
#include "rules/adagrad.h"
#include "rules/adam.h"
#include "rules/adamw.h"
#include "rules/ema.h"
#include "rules/heavy_ball.h"
#include "rules/lion.h"
#include "rules/momentum.h"
#include "rules/rmsprop.h"
#include "rules/sgd.h"

#define GENERAL_KERNEL(name, update, traits, state)                                                \
    static bool ISA_NAME(name)(const coefficients *c, const piece *p) {                            \
        return general_loop((loop_kind){update, traits, state}, c, p);                             \
    }

#define DEFINE_KERNELS(name, constant, traits, ...)                                                \
    static bool ISA_NAME(name)(const coefficients *c, const piece *p) {                            \
        return plain_loop(name##_update, traits, c, p);                                            \
    }                                                                                              \
    GENERAL_KERNEL(name##_fused, name##_update, traits, GRADSTEP_FORMAT_F32)                       \
    GENERAL_KERNEL(name##_bf16, name##_update, traits, GRADSTEP_FORMAT_BF16)                       \
    GENERAL_KERNEL(name##_int8, name##_update, traits, GRADSTEP_FORMAT_INT8)

FOR_EACH_RULE(DEFINE_KERNELS)

/* A rule without state has no use for the compact kernels, which the compiler then drops. */
#define IF_STATEFUL(traits, name) ((traits) & (KEEPS_M | KEEPS_V) ? ISA_NAME(name) : NULL)

#define LIST_KERNELS(name, constant, traits, ...)                                                  \
    [constant] = {ISA_NAME(name),                                                                  \
                  {[GRADSTEP_FORMAT_F32] = ISA_NAME(name##_fused),                                 \
                   [GRADSTEP_FORMAT_BF16] = IF_STATEFUL(traits, name##_bf16),                      \
                   [GRADSTEP_FORMAT_INT8] = IF_STATEFUL(traits, name##_int8)}},

const kernel_set ISA_NAME(gradstep_kernels) = {
    .lanes = LANES,
    .plain_fma_root_share = (double)FMA_ROOTS_IN_STRIP / STRIP_VECTORS,
    .rules = {FOR_EACH_RULE(LIST_KERNELS)},
    .add_squares = ISA_NAME(add_squares),
    .convert_moment = ISA_NAME(convert_moment),
};

#endif
