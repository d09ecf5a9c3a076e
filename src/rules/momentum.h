#ifndef GRADSTEP_RULES_MOMENTUM_H
#define GRADSTEP_RULES_MOMENTUM_H

#include "rules/lanes.h"

/* Momentum: step against the gradients' moving average. */
INLINE void momentum_update(const coefficients *c, lanes *x) {
    x->m = moving_average(x->m, x->g, c->by_beta1);
    descend(c, x, x->m);
}

#endif
