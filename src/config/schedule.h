/* What changes from step to step. None of it calls libm's pow or cos, whose last bit differs
 * between CPUs. */
#ifndef GRADSTEP_SCHEDULE_H
#define GRADSTEP_SCHEDULE_H

#include "gradstep.h"

static inline double power(double base, uint64_t exponent) {
    double result = 1;
    for (; exponent; exponent /= 2) {
        /* Not a branch, which the step count's changing bits would defeat. */
        const double factors[] = {1, base};
        result *= factors[exponent % 2];
        base *= base;
    }
    return result;
}

/* For a valid config, a step from 1, and with float_mode_enter in force. */
double gradstep_scheduled_lr(const gradstep_config *config, uint64_t step);

#endif
