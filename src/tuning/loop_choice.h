/* Which form of a loop is the fastest depends on the CPU, and on where the data lies. They all give
 * the same bits, so the library times them. */
#ifndef GRADSTEP_LOOP_CHOICE_H
#define GRADSTEP_LOOP_CHOICE_H

#include "kernel.h"

/* The forms take turns, and each is judged by its best time, since other programs only ever add to
 * one. Start from zero. */
typedef struct {
    uint32_t timings;
    uint64_t best_ns[LOOP_FORMS];
} loop_trial;

/* A turn has several timings, as its first ones train the branch predictor. */
enum { TIMINGS_A_TURN = 4, TIMINGS_A_ROUND = TIMINGS_A_TURN * LOOP_FORMS };

/* The form to time next. The first is GRADSTEP_LOOP_AUTO. */
static inline gradstep_loop loop_trial_form(const loop_trial *trial) {
    return (gradstep_loop)(trial->timings / TIMINGS_A_TURN % LOOP_FORMS);
}

void gradstep_loop_trial_record(loop_trial *trial, uint64_t ns);
gradstep_loop gradstep_loop_trial_winner(const loop_trial *trial);

/* What GRADSTEP_LOOP_AUTO stands for: the winner of a trial on scratch arrays, which a process
 * holds once for each kernel. While another thread is at that, it gives GRADSTEP_LOOP_AUTO at once.
 * Needs float_mode_enter to be in force. */
gradstep_loop gradstep_loop_default(const kernel_set *kernels, const special_kernel *special,
                                    const coefficients *like);

#endif
