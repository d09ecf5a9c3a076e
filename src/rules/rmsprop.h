#ifndef GRADSTEP_RULES_RMSPROP_H
#define GRADSTEP_RULES_RMSPROP_H

#include "rules/lanes.h"

/* RMSprop: divide each gradient by the root of its running mean square. */
INLINE void rmsprop_update(const coefficients *c, lanes *x) {
    x->v = moving_mean_square(x->v, x->g, c->by_beta2);
    vec root = c->eps_inside ? root_of(x, vec_add(x->v, vec_splat(c->eps))) : root_plus_eps(c, x);
    descend(c, x, vec_div(x->g, root));
}

#endif
