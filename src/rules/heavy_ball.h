#ifndef GRADSTEP_RULES_HEAVY_BALL_H
#define GRADSTEP_RULES_HEAVY_BALL_H

#include "rules/lanes.h"

/* Heavy ball: step against a decaying sum of the gradients; Nesterov looks one step ahead. */
INLINE void heavy_ball_update(const coefficients *c, lanes *x) {
    /* The sum is an average of gain * g. Multiplying by beta1 would lose digits of 1 - beta1. */
    x->m = moving_average(x->m, vec_mul(vec_splat(c->gain), x->g), c->by_beta1);
    descend(c, x, c->nesterov ? vec_fma(vec_splat(c->beta1), x->m, x->g) : x->m);
}

#endif
