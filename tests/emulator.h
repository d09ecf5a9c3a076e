/* A fault of qemu's that the tests must not blame on the library. */
#ifndef TESTS_EMULATOR_H
#define TESTS_EMULATOR_H

#include <gradstep.h>

/* F16C ignores the flush-to-zero modes on every real CPU, but qemu applies them. This asks the
 * instruction itself, so it can't excuse a fault in a kernel. */
static inline bool emulator_flushes_f16(gradstep_variant variant) {
#if defined(__x86_64__)
    if (variant == GRADSTEP_VARIANT_AUTO) variant = gradstep_variant_best();
    if (variant == GRADSTEP_VARIANT_SCALAR) return false;
    const uint32_t flushing = 0x9fc0;
    uint32_t host = 0, value = 1; /* the smallest subnormal half */
    __asm__ volatile("stmxcsr %[host]; ldmxcsr %[flushing];"
                     "vmovd %[value], %%xmm0; vcvtph2ps %%xmm0, %%xmm0; vmovd %%xmm0, %[value];"
                     "ldmxcsr %[host]"
                     : [host] "+m"(host), [value] "+r"(value)
                     : [flushing] "m"(flushing)
                     : "xmm0");
    return value == 0;
#else
    (void)variant;
    return false;
#endif
}

#endif
