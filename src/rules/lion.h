#ifndef GRADSTEP_RULES_LION_H
#define GRADSTEP_RULES_LION_H

#include "rules/lanes.h"

/* Lion: step by the sign of a blend of momentum and gradient. */
INLINE void lion_update(const coefficients *c, lanes *x) {
    /* beta1 m + (1 - beta1) g, over 1 - beta1: the same sign in one operation. */
    vec blend = vec_fma(vec_splat(c->beta1_odds), x->m, x->g);
    vec step = vec_times_sign(vec_splat(fabsf(c->minus_lr)), blend);
    /* As in AdamW, the decay joins the step. */
    if (c->decays) step = vec_fnma(vec_splat(c->minus_decay), x->w, step);
    x->w = vec_sub(x->w, step);
    x->m = moving_average(x->m, x->g, c->by_beta2);
}

#endif
