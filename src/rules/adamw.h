#ifndef GRADSTEP_RULES_ADAMW_H
#define GRADSTEP_RULES_ADAMW_H

#include "rules/adam.h"

/* AdamW: Adam, with a decay that the moments never see. */
INLINE void adamw_update(const coefficients *c, lanes *x) {
    /* The decay joins the step, since a small one would be rounded away if w took it alone. */
    vec decay = vec_mul(vec_splat(c->minus_decay), x->w);
    x->w = vec_add(x->w, vec_fma(vec_splat(c->minus_lr), adam_direction(c, x), decay));
}

#endif
