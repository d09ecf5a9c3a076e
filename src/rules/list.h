/* The table of rules. Their kernels, names, defaults and accepted keys all follow from it. */
#ifndef GRADSTEP_RULES_LIST_H
#define GRADSTEP_RULES_LIST_H

enum {
    KEEPS_M = 1 << 0,
    KEEPS_V = 1 << 1, /* such a rule divides by a root, and so takes eps */
    TAKES_BETA1 = 1 << 2,
    TAKES_BETA2 = 1 << 3,
    CORRECTS_BIAS = 1 << 4,
    DECOUPLES_DECAY = 1 << 5,
    ONLY_AVERAGES = 1 << 6, /* no learning rate and no decay */
    STEPS_BY_SIGN = 1 << 7, /* the smallest m moves a weight as far as the largest */
    ADAM_TRAITS = KEEPS_M | KEEPS_V | TAKES_BETA1 | TAKES_BETA2 | CORRECTS_BIAS,
    LION_TRAITS = KEEPS_M | TAKES_BETA1 | TAKES_BETA2 | DECOUPLES_DECAY | STEPS_BY_SIGN
};

/* clang-format off */
#define FOR_EACH_RULE(RULE) \
    /*   name        constant             traits                         beta1 beta2  decay */ \
    RULE(sgd,        GRADSTEP_SGD,        0,                             0,    0,     0)    \
    RULE(momentum,   GRADSTEP_MOMENTUM,   KEEPS_M | TAKES_BETA1,         0.9,  0,     0)    \
    RULE(heavy_ball, GRADSTEP_HEAVY_BALL, KEEPS_M | TAKES_BETA1,         0.9,  0,     0)    \
    RULE(rmsprop,    GRADSTEP_RMSPROP,    KEEPS_V | TAKES_BETA2,         0,    0.9,   0)    \
    RULE(adagrad,    GRADSTEP_ADAGRAD,    KEEPS_V,                       0,    0,     0)    \
    RULE(adam,       GRADSTEP_ADAM,       ADAM_TRAITS,                   0.9,  0.999, 0)    \
    RULE(adamw,      GRADSTEP_ADAMW,      ADAM_TRAITS | DECOUPLES_DECAY, 0.9,  0.999, 0.01) \
    RULE(lion,       GRADSTEP_LION,       LION_TRAITS,                   0.9,  0.99,  0)    \
    RULE(ema,        GRADSTEP_EMA,        ONLY_AVERAGES | TAKES_BETA1,   0.9,  0,     0)
/* clang-format on */

#define RULE_POSITION(name, ...) RULE_POSITION_##name,
enum { FOR_EACH_RULE(RULE_POSITION) RULE_COUNT };

#endif
