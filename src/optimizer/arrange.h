/* Builds an optimizer's tables anew, for other buffers or for more tensors or groups. */
#ifndef GRADSTEP_ARRANGE_H
#define GRADSTEP_ARRANGE_H

#include "optimizer/optimizer.h"

/* For valid configs, and counts no lower than the optimizer's. With NULL for `tensors`, it keeps
 * its own. A failure leaves it as it was. */
gradstep_status gradstep_arrange(gradstep_optimizer *optimizer, const gradstep_config *configs,
                                 size_t group_count, const gradstep_tensor *tensors,
                                 size_t tensor_count);

/* Frees the tables, and the state of the tensors from `first` on. */
void gradstep_arrangement_free(gradstep_optimizer *optimizer, size_t first);

/* Whether the tensor differs from the optimizer's in nothing but its gradients. */
bool gradstep_arrangement_fits(const gradstep_optimizer *optimizer, size_t index,
                               const gradstep_tensor *tensor);

#endif
