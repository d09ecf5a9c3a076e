/* From a config and a step number to a kernel and its coefficients. */
#ifndef GRADSTEP_KERNEL_CALL_H
#define GRADSTEP_KERNEL_CALL_H

#include "kernel.h"

typedef struct {
    kernel *run;
    gradstep_loop form;
    coefficients coefficients;
    gradstep_format state;
    bool starts_on_tiles; /* as stochastic rounding must */
    bool is_steady;       /* every later step with this config makes the same call */
} kernel_call;

/* Both count from 1. They differ once a tensor has sat out a step. */
typedef struct {
    uint64_t tensor, optimizer;
    bool follows_good_step; /* the tensor's last step is known to have had no bad gradient */
} step_number;

/* `clip` is the factor that clipping applies, or 1. `form` serves where the config names no
 * loop, if the kernel has it. Needs float_mode_enter to be in force. */
void gradstep_call_prepare(kernel_call *out, const kernel_set *kernels,
                           const gradstep_config *config, step_number step, double clip,
                           gradstep_loop form);

bool gradstep_call_apply_in_parts(const kernel_call *call, const piece *tensor, size_t begin,
                                  size_t count);

/* Updates [begin, begin + count) of a tensor, and returns what the kernel does. */
static inline bool call_apply(const kernel_call *call, const piece *tensor, size_t begin,
                              size_t count) {
    bool is_one_part =
        count == tensor->count && (count < WORTH_ALIGNING || offset_in_line(tensor->weights) == 0);
    return is_one_part ? call->run(&call->coefficients, tensor)
                       : gradstep_call_apply_in_parts(call, tensor, begin, count);
}

#endif
