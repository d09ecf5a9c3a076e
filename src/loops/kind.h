/* What a loop is specialized for. Inlining makes each field a constant. */
#ifndef GRADSTEP_LOOPS_KIND_H
#define GRADSTEP_LOOPS_KIND_H

#include "loops/strip.h"

typedef struct {
    rule_update *update;
    unsigned traits;
    gradstep_format state;
    gradstep_loop form;
    bool is_general; /* it looks its extras up as it runs */
} loop_kind;

/* Spreads a form's roots on the FMA units evenly over each four vectors. */
INLINE bool takes_root_by_fma(gradstep_loop form, size_t vector) {
    unsigned roots = fma_roots_of(form);
    return (vector % 4 + 1) * roots / 4 > vector % 4 * roots / 4;
}

/* The same coefficients, of a step that has exactly these extras. The compiler then drops each
 * branch on them. */
INLINE coefficients with_extras(coefficients c, unsigned extras) {
    c.nesterov = c.eps_inside = c.decays = c.may_lack_averages = extras & RULE_OPTION;
    c.by_beta1.from_sample = c.by_beta2.from_sample = c.average.from_sample = c.is_first_step =
        false;
    c.clip = 1;
    if (!(extras & SCALED)) c.grad_scale = 1, c.zero_grads = false;
    if (!(extras & COUPLED_DECAY)) c.coupled_decay = 0;
    c.keeps_average = extras & AVERAGE;
    c.splits_master = extras & SPLIT_MASTER;
    c.grads = extras & BF16_GRADS ? GRADSTEP_FORMAT_BF16 : GRADSTEP_FORMAT_F32;
    c.weights = extras & BF16_WEIGHTS ? GRADSTEP_FORMAT_BF16 : GRADSTEP_FORMAT_F32;
    c.copy = extras & BF16_COPY ? GRADSTEP_FORMAT_BF16 : GRADSTEP_FORMAT_NONE;
    return c;
}

#endif
