#ifndef GRADSTEP_RULES_LION_H
#define GRADSTEP_RULES_LION_H

#include "rules/lanes.h"

/* Lion: step by the sign of a blend of momentum and gradient. */
INLINE void lion_update(const coefficients *c, lanes *x) {
    vec blend = moving_average(x->m, x->g, c->one_minus_beta1);
    vec unit = vec_zero_unless(vec_less(vec_splat(0), vec_abs(blend)), vec_splat(1));
    decay_weights(c, x);
    descend(c, x, vec_with_sign(unit, blend));
    x->m = moving_average(x->m, x->g, c->one_minus_beta2);
}

#endif
