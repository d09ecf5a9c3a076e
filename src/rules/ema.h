#ifndef GRADSTEP_RULES_EMA_H
#define GRADSTEP_RULES_EMA_H

#include "rules/lanes.h"

/* The weighted average of the samples g. Bias correction only changes the newest sample's share, so
 * w is all the state there is. */
INLINE void ema_update(const coefficients *c, lanes *x) {
    vec history = vec_keep_bits(x->w, c->history_bits);
    x->w = vec_select(x->good, moving_average(history, x->g, c->by_beta1), x->w);
}

#endif
