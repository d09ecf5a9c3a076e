#ifndef GRADSTEP_RULES_LION_H
#define GRADSTEP_RULES_LION_H

#include "rules/lanes.h"

/* Lion: step by the sign of a blend of momentum and gradient. */
INLINE void lion_update(const coefficients *c, lanes *x) {
    vec blend = moving_average(x->m, x->g, c->one_minus_beta1);
    decay_weights(c, x);
    descend(c, x, vec_sign(blend));
    x->m = moving_average(x->m, x->g, c->one_minus_beta2);
}

#endif
