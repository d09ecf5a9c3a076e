/* Puts each rule into each loop, for the instruction set whose header came before this one. */
#ifndef GRADSTEP_LOOPS_KERNELS_H
#define GRADSTEP_LOOPS_KERNELS_H

#include "loops/convert.h"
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

/* The combinations that people run, beyond the bare rules. Each gets a loop of its own. */
/* clang-format off */
#define FOR_EACH_OPTION(DO) \
    DO(heavy_ball, _nesterov,       RULE_OPTION) \
    DO(rmsprop,    _eps_inside,     RULE_OPTION) \
    DO(lion,       _decay,          RULE_OPTION) \
    DO(ema,        _starting,       RULE_OPTION)

#define SPLIT (BF16_GRADS | BF16_WEIGHTS | SPLIT_MASTER)
#define TINY (BF16_GRADS | BF16_WEIGHTS | INT8_STATE)
#define FOR_EACH_FUSED(DO) \
    DO(adamw,      _scaled,         SCALED) \
    DO(adamw,      _average,        SCALED | AVERAGE) \
    DO(adamw,      _copy,           SCALED | BF16_GRADS | BF16_COPY) \
    DO(adamw,      _split,          SCALED | SPLIT) \
    DO(adamw,      _split_bf16,     SCALED | SPLIT | BF16_STATE) \
    DO(adamw,      _bf16,           SCALED | BF16_STATE) \
    DO(adamw,      _int8,           INT8_STATE) \
    DO(adamw,      _int8_scaled,    SCALED | INT8_STATE) \
    DO(adamw,      _tiny,           TINY) \
    DO(adamw,      _tiny_scaled,    SCALED | TINY) \
    DO(adam,       _scaled,         SCALED) \
    DO(adam,       _decay,          SCALED | COUPLED_DECAY) \
    DO(adam,       _int8,           SCALED | INT8_STATE) \
    DO(sgd,        _decay,          SCALED | COUPLED_DECAY) \
    DO(heavy_ball, _decay,          SCALED | COUPLED_DECAY) \
    DO(heavy_ball, _nesterov_decay, SCALED | COUPLED_DECAY | RULE_OPTION)
/* clang-format on */

#define RULE_FACTS(name, constant, traits, ...)                                                    \
    name##_constant = (constant), name##_traits = (traits),
enum { FOR_EACH_RULE(RULE_FACTS) };

#define KIND(rule, state, form, is_general)                                                        \
    ((loop_kind){rule##_update, rule##_traits, state, form, is_general})
#define STATE_OF(extras)                                                                           \
    ((extras)&INT8_STATE   ? GRADSTEP_FORMAT_INT8                                                  \
     : (extras)&BF16_STATE ? GRADSTEP_FORMAT_BF16                                                  \
                           : GRADSTEP_FORMAT_F32)
#define KERNEL(name) static bool ISA_NAME(name)(const coefficients *c, const piece *p)

/* What is left after the last whole tile. f32 state has its own loop for that, since models have
 * many small tensors. */
#define TAIL(rule, state)                                                                          \
    (p->count % TILE == 0 ||                                                                       \
     ((state) == GRADSTEP_FORMAT_F32 && LANES > 1                                                  \
          ? ISA_NAME(rule##_tail)(c, p)                                                            \
          : ISA_NAME(shared_tail)(rule##_update, rule##_traits, state, c, p)))

#define GENERAL_KERNEL(rule, name, state)                                                          \
    KERNEL(name) {                                                                                 \
        bool good =                                                                                \
            p->count < TILE || general_tiles(KIND(rule, state, GRADSTEP_LOOP_X4, true), c, p);     \
        return TAIL(rule, state) && good;                                                          \
    }

#define DEFINE_RULE(rule, ...)                                                                     \
    __attribute__((noinline)) KERNEL(rule##_tail) {                                                \
        return general_tail(KIND(rule, GRADSTEP_FORMAT_F32, GRADSTEP_LOOP_X4, true), c, p);        \
    }                                                                                              \
    static __attribute__((noinline)) bool ISA_NAME(rule##_rest)(const coefficients *c,             \
                                                                const piece *p, size_t at) {       \
        return guarded_loop(rule##_update, rule##_traits, c, p, at);                               \
    }                                                                                              \
    GENERAL_KERNEL(rule, rule##_general, GRADSTEP_FORMAT_F32)                                      \
    GENERAL_KERNEL(rule, rule##_general_bf16, GRADSTEP_FORMAT_BF16)                                \
    GENERAL_KERNEL(rule, rule##_general_int8, GRADSTEP_FORMAT_INT8)

#define PLAIN_KERNEL(rule, name, extras, form)                                                     \
    KERNEL(name) {                                                                                 \
        size_t at = unguarded_loop(KIND(rule, GRADSTEP_FORMAT_F32, form, false), extras, c, p);    \
        return ISA_NAME(rule##_rest)(c, p, at);                                                    \
    }

#define FUSED_KERNEL(rule, name, extras, form)                                                     \
    KERNEL(name) {                                                                                 \
        bool good = p->count < TILE ||                                                             \
                    special_tiles(KIND(rule, STATE_OF(extras), form, false), extras, c, p);        \
        return TAIL(rule, STATE_OF(extras)) && good;                                               \
    }

/* A fused loop has too much else to do for more than half of the roots to pay. */
#define FUSED_FORMS(DO, rule, tag, extras)                                                         \
    DO(rule, rule##tag##_x4, extras, GRADSTEP_LOOP_X4)                                             \
    DO(rule, rule##tag##_r1, extras, GRADSTEP_LOOP_R1)                                             \
    DO(rule, rule##tag##_r2, extras, GRADSTEP_LOOP_R2)
#define PLAIN_FORMS(DO, rule, tag, extras)                                                         \
    FUSED_FORMS(DO, rule, tag, extras)                                                             \
    DO(rule, rule##tag##_x2, extras, GRADSTEP_LOOP_X2)                                             \
    DO(rule, rule##tag##_x1, extras, GRADSTEP_LOOP_X1)                                             \
    DO(rule, rule##tag##_r3, extras, GRADSTEP_LOOP_R3)                                             \
    DO(rule, rule##tag##_r4, extras, GRADSTEP_LOOP_R4)

#define DEFINE_BARE(rule, ...) PLAIN_FORMS(PLAIN_KERNEL, rule, , 0)
#define DEFINE_OPTION(rule, tag, extras) PLAIN_FORMS(PLAIN_KERNEL, rule, tag, extras)
#define DEFINE_FUSED(rule, tag, extras) FUSED_FORMS(FUSED_KERNEL, rule, tag, extras)
FOR_EACH_RULE(DEFINE_RULE)
FOR_EACH_RULE(DEFINE_BARE)
FOR_EACH_OPTION(DEFINE_OPTION)
FOR_EACH_FUSED(DEFINE_FUSED)

/* The compiler drops the kernels that aren't listed: the forms for roots where a rule has none,
 * compact state where it keeps none, and in scalar code all but the simplest. */
#define IS_USEFUL(rule, extras, form)                                                              \
    (LANES > 1 ? (form) < GRADSTEP_LOOP_R1 || rule##_traits & KEEPS_V                              \
               : (form) == GRADSTEP_LOOP_X4 && !((extras) & (SCALED | INT8_STATE)))
#define LIST_FORM(rule, name, extras, form)                                                        \
    [form] = IS_USEFUL(rule, extras, form) ? ISA_NAME(name) : NULL,
#define LIST(FORMS, rule, tag, extras)                                                             \
    {(gradstep_rule)rule##_constant, extras, {FORMS(LIST_FORM, rule, tag, extras)}},
#define LIST_BARE(rule, ...) LIST(PLAIN_FORMS, rule, , 0)
#define LIST_OPTION(rule, tag, extras) LIST(PLAIN_FORMS, rule, tag, extras)
#define LIST_FUSED(rule, tag, extras) LIST(FUSED_FORMS, rule, tag, extras)
static const special_kernel special_kernels[] = {
    FOR_EACH_RULE(LIST_BARE) FOR_EACH_OPTION(LIST_OPTION) FOR_EACH_FUSED(LIST_FUSED)};

enum { SPECIAL_KERNELS = sizeof special_kernels / sizeof *special_kernels };
static _Atomic gradstep_loop fastest_forms[SPECIAL_KERNELS];

#define IF_STATEFUL(traits, name) ((traits) & (KEEPS_M | KEEPS_V) ? ISA_NAME(name) : NULL)
#define LIST_GENERAL(rule, constant, traits, ...)                                                  \
    [constant] = {[GRADSTEP_FORMAT_F32] = ISA_NAME(rule##_general),                                \
                  [GRADSTEP_FORMAT_BF16] = IF_STATEFUL(traits, rule##_general_bf16),               \
                  [GRADSTEP_FORMAT_INT8] = IF_STATEFUL(traits, rule##_general_int8)},

const kernel_set ISA_NAME(gradstep_kernels) = {
    .lanes = LANES,
    .special = special_kernels,
    .special_count = SPECIAL_KERNELS,
    .fastest = fastest_forms,
    .general = {FOR_EACH_RULE(LIST_GENERAL)},
    .add_squares = ISA_NAME(add_squares),
    .convert_moment = ISA_NAME(convert_moment),
    .convert = ISA_NAME(convert),
};

#endif
