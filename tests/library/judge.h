#ifndef JUDGE_H
#define JUDGE_H

#include "model.h"

/* Steps, and holds all that follows against the float64 reference: status, norm, step counts,
 * weights, moments, average, copy and gradients. The reference starts from the library's own state
 * before the step, so the tolerances are those of one rounding in each format. */
gradstep_status judged_step(model *m);

/* Of all gradients that the optimizer has, after grad_scale; infinite if one is bad. */
double reference_norm(const model *m);

#endif
