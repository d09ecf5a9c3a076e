/* Which form of a loop is the fastest depends on the CPU, and on where the data lies. They all give
 * the same bits, so the library times them. */
#ifndef GRADSTEP_LOOP_CHOICE_H
#define GRADSTEP_LOOP_CHOICE_H

#include "kernel.h"

/* The forms take turns, and each is judged by its best time, since other programs only ever add to
 * one. Start from zero. */
typedef struct {
    uint32_t timings;
    bool is_brief; /* for long steps, which memory limits: one timing a turn, and no `r` forms */
    uint64_t best_ns[LOOP_FORMS];
} loop_trial;

/* A turn has several timings, as its first ones train the branch predictor. */
static inline uint32_t loop_trial_turn(const loop_trial *trial) { return trial->is_brief ? 1 : 4; }

static inline uint32_t loop_trial_forms(const loop_trial *trial) {
    return trial->is_brief ? GRADSTEP_LOOP_R1 : LOOP_FORMS;
}

/* How many times every form has had its turn. */
static inline uint32_t loop_trial_rounds(const loop_trial *trial) {
    return trial->timings / (loop_trial_turn(trial) * loop_trial_forms(trial));
}

/* The form to time next. The first is GRADSTEP_LOOP_AUTO. */
static inline gradstep_loop loop_trial_form(const loop_trial *trial) {
    return (gradstep_loop)(trial->timings / loop_trial_turn(trial) % loop_trial_forms(trial));
}

void gradstep_loop_trial_record(loop_trial *trial, uint64_t ns);
gradstep_loop gradstep_loop_trial_winner(const loop_trial *trial);

/* What GRADSTEP_LOOP_AUTO stands for: the winner of a trial on scratch arrays, which a process
 * holds once for each kernel. While another thread is at that, it gives GRADSTEP_LOOP_AUTO at once.
 * Needs float_mode_enter to be in force. */
gradstep_loop gradstep_loop_default(const kernel_set *kernels, const special_kernel *special,
                                    const coefficients *like);

#endif
