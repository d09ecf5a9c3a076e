/* The build sets VECTOR and its ROOT, and lets the compiler fuse a product with a sum. */
#include "measure/unit_loop.h"

#include INTRINSICS

#define INLINE static inline __attribute__((always_inline))

/* CHAINS of them, which don't wait for each other, hide any unit's latency. */
#define FOR_EACH_CHAIN(i) _Pragma("GCC unroll 24") for (size_t i = 0; (i) < CHAINS; (i)++)

/* No chain settles on a number with few digits, for which some dividers take a short cut. */
static volatile const float factor = 0.7123457F, start = 1.2345679F;

INLINE void run_chains(core_unit unit, size_t iterations) {
    volatile VECTOR stored[CHAINS];
    const VECTOR zero = {0}, a = zero + factor, b = zero + start;
    VECTOR x[CHAINS];
    FOR_EACH_CHAIN(i) stored[i] = x[i] = zero + start;
    while (iterations-- > 0) {
        FOR_EACH_CHAIN(i) {
            if (unit == UNIT_FMA) x[i] = x[i] * a + b;
            if (unit == UNIT_ROOT) x[i] = ROOT(x[i]) + b;
            if (unit == UNIT_QUOTIENT) x[i] = a / x[i];
        }
    }
    FOR_EACH_CHAIN(i) stored[i] = x[i];
    (void)stored[0];
}

static void run_stores(size_t iterations) {
    volatile VECTOR from[CHAINS] = {0}, to[CHAINS];
    while (iterations-- > 0) FOR_EACH_CHAIN(i) to[i] = from[i];
    (void)to[0];
}

static double run(core_unit unit, size_t iterations) {
    if (unit == UNIT_FMA) run_chains(UNIT_FMA, iterations);
    if (unit == UNIT_ROOT) run_chains(UNIT_ROOT, iterations);
    if (unit == UNIT_QUOTIENT) run_chains(UNIT_QUOTIENT, iterations);
    if (unit == UNIT_STORE) run_stores(iterations);
    return (double)(iterations * CHAINS * sizeof(VECTOR)) / sizeof(float);
}

const unit_loops UNIT_LOOPS = {UNIT_VARIANT, run};
