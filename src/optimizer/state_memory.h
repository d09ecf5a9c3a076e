/* The state that an optimizer owns. Tensors that came together share one mapping: every tensor's m,
 * then every v, and so on. A step then streams through each without a jump between tensors. */
#ifndef GRADSTEP_STATE_MEMORY_H
#define GRADSTEP_STATE_MEMORY_H

#include "optimizer/optimizer.h"

/* These are for the tensors from `first` on. The second has each thread touch its own part. */
gradstep_status gradstep_state_memory_map(gradstep_optimizer *optimizer, size_t first);
void gradstep_state_memory_touch(const gradstep_optimizer *optimizer, size_t first);
void gradstep_state_memory_unmap(const gradstep_optimizer *optimizer, size_t first);

#endif
