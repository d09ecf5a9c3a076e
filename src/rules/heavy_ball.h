#ifndef GRADSTEP_RULES_HEAVY_BALL_H
#define GRADSTEP_RULES_HEAVY_BALL_H

#include "rules/lanes.h"

/* Heavy ball: step against a decaying sum of the gradients; Nesterov looks one step ahead. */
INLINE void heavy_ball_update(const coefficients *c, lanes *x) {
    vec beta1 = vec_splat(c->beta1);
    x->m = vec_fma(beta1, x->m, vec_mul(vec_splat(c->undamped_share), x->g));
    descend(c, x, c->nesterov ? vec_fma(beta1, x->m, x->g) : x->m);
}

#endif
