#ifndef GRADSTEP_RULES_ADAM_H
#define GRADSTEP_RULES_ADAM_H

#include "rules/lanes.h"

/* Adam: momentum over RMSprop's root. The bias corrections are already in lr and eps. */
INLINE vec adam_direction(const coefficients *c, lanes *x) {
    x->m = moving_average(x->m, x->g, c->by_beta1);
    x->v = moving_mean_square(x->v, x->g, c->by_beta2);
    return vec_div(x->m, root_plus_eps(c, x));
}

INLINE void adam_update(const coefficients *c, lanes *x) { descend(c, x, adam_direction(c, x)); }

#endif
