#ifndef GRADSTEP_RULES_SGD_H
#define GRADSTEP_RULES_SGD_H

#include "rules/lanes.h"

/* SGD: step against the gradient. */
INLINE void sgd_update(const coefficients *c, lanes *x) { descend(c, x, x->g); }

#endif
