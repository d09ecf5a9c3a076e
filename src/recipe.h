/* From a config and a step number to a kernel and its coefficients. */
#ifndef GRADSTEP_RECIPE_H
#define GRADSTEP_RECIPE_H

#include "kernel.h"

typedef struct {
    kernel *run;
    coefficients coefficients;
    gradstep_format state;
    bool starts_on_tiles; /* as stochastic rounding must */
} recipe;

/* Both count from 1. They differ once a tensor has sat out a step. */
typedef struct {
    uint64_t tensor, optimizer;
} step_number;

/* `clip` is the factor that clipping applies, or 1. Needs float_mode_enter to be in force. */
void gradstep_recipe_prepare(recipe *out, const kernel_set *kernels, const gradstep_config *config,
                             step_number step, double clip);

/* Updates [begin, begin + count) of a tensor, and returns whether its gradients were all good. */
bool gradstep_recipe_apply(const recipe *r, const piece *tensor, size_t begin, size_t count);

#endif
