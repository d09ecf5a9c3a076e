/* From a config and a step number to a kernel and its coefficients. */
#ifndef GRADSTEP_RECIPE_H
#define GRADSTEP_RECIPE_H

#include "kernel.h"

typedef struct {
    kernel *run;
    coefficients coefficients;
} recipe;

/* Both count from 1. They differ once a tensor has sat out a step. */
typedef struct {
    uint64_t tensor, optimizer;
} step_number;

/* `clip` is the factor that clipping applies, or 1. Needs float_mode_enter to be in force. */
void gradstep_recipe_prepare(recipe *out, const kernel_set *kernels, const gradstep_config *config,
                             step_number step, double clip);

/* Updates [begin, begin + count) of a tensor, and returns whether its gradients were all good. */
static inline bool recipe_apply(const recipe *r, gradstep_format state, const piece *tensor,
                                size_t begin, size_t count) {
    const coefficients *c = &r->coefficients;
    if (begin == 0 && count == tensor->count) return r->run(c, tensor);
    piece part = {
        .weights = element_at(tensor->weights, c->weights, begin),
        .grads = element_at(tensor->grads, c->grads, begin),
        .copy = element_at(tensor->copy, c->copy, begin),
        .m = element_at(tensor->m, state, begin),
        .v = element_at(tensor->v, state, begin),
        .average = element_at(tensor->average, GRADSTEP_FORMAT_F32, begin),
        .count = count,
        .offset = tensor->offset + begin,
        .id = tensor->id,
    };
    return r->run(c, &part);
}

#endif
