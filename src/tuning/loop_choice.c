#include "tuning/loop_choice.h"

#include "platform.h"

#include <string.h>

/* The best form in the L1 cache is often not the best beyond it. So there is a choice for each
 * doubling, from a size that fits every such cache to one that fits none. */
enum { SMALLEST = 2048, LARGEST = SMALLEST << (TIMED_SIZES - 1) };
enum { ARRAYS = 5, STAGGER = 17 * FLOATS_PER_LINE };
enum { FEWEST_ROUNDS = 3, MOST_ROUNDS = 200 /* in case the clock is frozen */ };
/* Long enough to outlast most bursts of work on a sibling thread, which shares the FMA units. */
enum { TIMING_NS = 2 * 1000 * 1000 };

static _Alignas(CACHE_LINE_BYTES) float arrays[ARRAYS][LARGEST + STAGGER];
static atomic_flag arrays_are_taken = ATOMIC_FLAG_INIT;

/* The best of each form's times, since other programs only ever add to one. */
static gradstep_loop time_forms(const special_kernel *special, const coefficients *like,
                                size_t parameters) {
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
                           .count = parameters};
    uint64_t best_ns[LOOP_FORMS];
    memset(best_ns, 0xff, sizeof best_ns);
    uint64_t end_ns = gradstep_platform_clock_ns() + TIMING_NS;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (round >= FEWEST_ROUNDS && gradstep_platform_clock_ns() >= end_ns) break;
        for (gradstep_loop form = GRADSTEP_LOOP_X4; form <= GRADSTEP_LOOP_R4; form++) {
            if (!special->forms[form]) continue;
            uint64_t start = gradstep_platform_clock_ns();
            for (size_t i = 0; i < 4 * LARGEST / parameters; i++)
                special->forms[form](&c, &scratch);
            uint64_t ns = gradstep_platform_clock_ns() - start;
            if (ns < best_ns[form]) best_ns[form] = ns;
        }
    }
    /* A later form must lead by 1%, so that a tie goes the same way in every process. */
    gradstep_loop fastest = GRADSTEP_LOOP_X4;
    for (gradstep_loop form = fastest; form <= GRADSTEP_LOOP_R4; form++)
        if (best_ns[form] < best_ns[fastest] - best_ns[fastest] / 100) fastest = form;
    return fastest;
}

gradstep_loop gradstep_loop_fastest(const kernel_set *kernels, const special_kernel *special,
                                    const coefficients *like, size_t parameters) {
    size_t size = TIMED_SIZES - 1;
    while (size > 0 && parameters < (size_t)SMALLEST << size) size--;
    _Atomic gradstep_loop *fastest = &kernels->fastest[special - kernels->special][size];
    if (*fastest != GRADSTEP_LOOP_AUTO || atomic_flag_test_and_set(&arrays_are_taken))
        return *fastest;
    bool has_choice = special->forms[GRADSTEP_LOOP_X2] || special->forms[GRADSTEP_LOOP_R1];
    *fastest = has_choice ? time_forms(special, like, (size_t)SMALLEST << size) : GRADSTEP_LOOP_X4;
    atomic_flag_clear(&arrays_are_taken);
    return *fastest;
}
