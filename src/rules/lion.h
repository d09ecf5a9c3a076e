#ifndef GRADSTEP_RULES_LION_H
#define GRADSTEP_RULES_LION_H

#include "rules/lanes.h"

/* Lion: step by the sign of a blend of momentum and gradient. */
INLINE void lion_update(const coefficients *c, lanes *x) {
    /* beta1 m + (1 - beta1) g, over 1 - beta1: the same sign in one operation. */
    vec blend = vec_fma(vec_splat(c->beta1_odds), x->m, x->g);
    vec sign = vec_sign(blend);
    descend(c, x, c->decoupled_decay != 0 ? with_decay(c, x, sign) : sign);
    x->m = moving_average(x->m, x->g, c->by_beta2);
}

#endif
