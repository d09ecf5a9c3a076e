/* One mapping holds all state: every tensor's m, then every v, and so on. A step then
 * streams through each without a jump between tensors. */
#ifndef GRADSTEP_STATE_MEMORY_H
#define GRADSTEP_STATE_MEMORY_H

#include "optimizer/optimizer.h"

/* Maps the state of all tensors, and has each thread touch its own part first. */
gradstep_status gradstep_state_memory_allocate(gradstep_optimizer *optimizer);

#endif
