#include "tuning/loop_choice.h"

#include "platform.h"

#include <string.h>

void gradstep_loop_trial_record(loop_trial *trial, uint64_t ns) {
    uint64_t *best_ns = &trial->best_ns[loop_trial_form(trial)];
    if (*best_ns == 0 || ns < *best_ns) *best_ns = ns;
    trial->timings++;
}

/* A later form must lead by 1%, so that a tie goes the same way every time. */
gradstep_loop gradstep_loop_trial_winner(const loop_trial *trial) {
    const uint64_t *best_ns = trial->best_ns;
    gradstep_loop winner = GRADSTEP_LOOP_AUTO;
    for (gradstep_loop form = GRADSTEP_LOOP_X4; form < loop_trial_forms(trial); form++)
        if (best_ns[form] < best_ns[winner] - best_ns[winner] / 100) winner = form;
    return winner;
}

/* The arrays outgrow most L1 caches together, as any model does. */
enum { PARAMETERS = 8192, ARRAYS = 5, STAGGER = STAGGER_LINES * FLOATS_PER_LINE };
enum { FEWEST_ROUNDS = 3, MOST_ROUNDS = 200 /* in case the clock is frozen */ };
/* Long enough to outlast most bursts of work on a sibling thread, which shares the FMA units. */
enum { TRIAL_NS = 2 * 1000 * 1000 };

static _Alignas(CACHE_LINE_BYTES) float arrays[ARRAYS][PARAMETERS + STAGGER];
static atomic_flag arrays_are_taken = ATOMIC_FLAG_INIT;

static uint64_t time_form(kernel *form, const coefficients *c, const piece *scratch) {
    if (!form) return UINT64_MAX;
    uint64_t start_ns = gradstep_platform_clock_ns();
    for (int i = 0; i < 2; i++) form(c, scratch);
    return gradstep_platform_clock_ns() - start_ns;
}

static gradstep_loop hold_trial(const special_kernel *special, const coefficients *like) {
    /* These bytes are a small number in every format, and no step then moves a weight far. */
    memset(arrays, 0x3c, sizeof arrays);
    coefficients c = *like;
    c.minus_lr = c.minus_decay = -0x1p-20F;
    c.grad_scale = c.gain = 1;
    c.coupled_decay = c.coupled_decay != 0 ? 0x1p-20F : 0;
    c.zero_grads = false;
    /* No special kernel has more than one of the last three. */
    const piece scratch = {.weights = arrays[0],
                           .grads = arrays[1],
                           .m = arrays[2],
                           .v = arrays[3],
                           .copy = arrays[4],
                           .average = arrays[4],
                           .remainder = (int16_t *)arrays[4],
                           .count = PARAMETERS};
    loop_trial trial = {0};
    uint64_t end_ns = gradstep_platform_clock_ns() + TRIAL_NS;
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        if (round >= FEWEST_ROUNDS && gradstep_platform_clock_ns() >= end_ns) break;
        while (loop_trial_rounds(&trial) == round)
            gradstep_loop_trial_record(
                &trial, time_form(special->forms[loop_trial_form(&trial)], &c, &scratch));
    }
    return gradstep_loop_trial_winner(&trial);
}

gradstep_loop gradstep_loop_default(const kernel_set *kernels, const special_kernel *special,
                                    const coefficients *like) {
    _Atomic gradstep_loop *fastest = &kernels->fastest[special - kernels->special];
    if (*fastest != GRADSTEP_LOOP_AUTO || atomic_flag_test_and_set(&arrays_are_taken))
        return *fastest;
    bool has_choice = special->forms[GRADSTEP_LOOP_X2] || special->forms[GRADSTEP_LOOP_R1];
    *fastest = has_choice ? hold_trial(special, like) : GRADSTEP_LOOP_X4;
    atomic_flag_clear(&arrays_are_taken);
    return *fastest;
}
