#ifndef GRADSTEP_RULES_ADAGRAD_H
#define GRADSTEP_RULES_ADAGRAD_H

#include "rules/lanes.h"

/* Adagrad: divide each gradient by the root of its sum of squares, which saturates. */
INLINE void adagrad_update(const coefficients *c, lanes *x) {
    x->v = vec_min(vec_fma(x->g, x->g, x->v), vec_splat(FLT_MAX));
    descend(c, x, vec_div(x->g, root_plus_eps(c, x)));
}

#endif
