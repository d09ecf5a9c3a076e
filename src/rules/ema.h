#ifndef GRADSTEP_RULES_EMA_H
#define GRADSTEP_RULES_EMA_H

#include "rules/lanes.h"

/* The weighted average of the samples g. Bias correction only changes the newest sample's share, so
 * w is all the state there is. An element that has no average yet starts from its sample. */
INLINE void ema_update(const coefficients *c, lanes *x) {
    vec history = x->w;
    if (!x->surely_has_average) {
        if (c->is_first_step) x->w = vec_splat(c->first_history);
        mask has_average = ivec_less_signed(vec_bits(vec_splat(NO_AVERAGE)), vec_bits(x->w));
        history = vec_select(has_average, x->w, x->g);
    }
    /* Adding zero turns an average of -0 into +0. */
    vec average = vec_add(moving_average(history, x->g, c->by_beta1), vec_splat(0));
    x->w = vec_select(x->good, average, x->w);
}

#endif
