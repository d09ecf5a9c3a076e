/* Which form of a loop is the fastest differs from CPU to CPU. They all give the same bits, so the
 * library times them, once in a process for each kernel that it uses. */
#ifndef GRADSTEP_LOOP_CHOICE_H
#define GRADSTEP_LOOP_CHOICE_H

#include "kernel.h"

/* For a thread that steps this many parameters. The first call times the forms, on memory of its
 * own. While another thread is at that, it gives GRADSTEP_LOOP_AUTO at once. Needs float_mode_enter
 * to be in force. */
gradstep_loop gradstep_loop_fastest(const kernel_set *kernels, const special_kernel *special,
                                    const coefficients *like, size_t parameters);

#endif
