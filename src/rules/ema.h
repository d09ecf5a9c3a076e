#ifndef GRADSTEP_RULES_EMA_H
#define GRADSTEP_RULES_EMA_H

#include "rules/lanes.h"

/* The weighted average of the samples g. Bias correction only changes the newest sample's share, so
 * w is all the state there is. An element that has no average yet starts from its sample. */
INLINE void ema_update(const coefficients *c, lanes *x) {
    vec history = x->w;
    if (c->may_lack_averages && !x->surely_has_average) {
        if (c->is_first_step) x->w = vec_splat(c->first_history);
        history =
            vec_select(ivec_equal(vec_bits(x->w), vec_bits(vec_splat(NO_AVERAGE))), x->g, x->w);
    }
    x->w = vec_select(x->good, moving_average(history, x->g, c->by_beta1), x->w);
}

#endif
