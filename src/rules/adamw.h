#ifndef GRADSTEP_RULES_ADAMW_H
#define GRADSTEP_RULES_ADAMW_H

#include "rules/adam.h"

/* AdamW: Adam, with a decay that the moments never see. */
INLINE void adamw_update(const coefficients *c, lanes *x) {
    descend(c, x, with_decay(c, x, adam_direction(c, x)));
}

#endif
