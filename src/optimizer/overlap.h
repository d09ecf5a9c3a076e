/* No buffer that a step writes may overlap another. Gradients that are only read may be shared. */
#ifndef GRADSTEP_OVERLAP_H
#define GRADSTEP_OVERLAP_H

#include "optimizer/optimizer.h"

/* Also fills the optimizer's `fixed`, which the second relies on. */
gradstep_status gradstep_overlap_check_all(gradstep_optimizer *optimizer);

/* Whether a tensor could have its gradients there. */
gradstep_status gradstep_overlap_check_grads(const gradstep_optimizer *optimizer, size_t tensor,
                                             const void *address);

#endif
