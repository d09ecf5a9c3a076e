/* The floating-point mode of a step: round to nearest, no traps, and subnormals as zero, which
 * would otherwise cost many cycles each. Leaving restores the host's mode and exception flags. */
#ifndef GRADSTEP_SIMD_FLOAT_MODE_H
#define GRADSTEP_SIMD_FLOAT_MODE_H

#include <stdint.h>

/* The memory clobbers keep arithmetic on loaded or stored values between the two calls. */
#if defined(__x86_64__)

typedef uint32_t float_mode;

static inline void float_mode_leave(float_mode host) {
    __asm__ volatile("ldmxcsr %0" : : "m"(host) : "memory");
}

static inline float_mode float_mode_enter(void) {
    enum { FLAGS = 0x3f, DENORMALS_ARE_ZERO = 0x40, NO_TRAPS = 0x1f80, FLUSH_TO_ZERO = 0x8000 };
    float_mode host;
    __asm__ volatile("stmxcsr %0" : "=m"(host) : : "memory");
    float_mode_leave((host & FLAGS) | DENORMALS_ARE_ZERO | NO_TRAPS | FLUSH_TO_ZERO);
    return host;
}

#elif defined(__aarch64__)

typedef struct {
    uint64_t control, status;
} float_mode;

static inline void float_mode_leave(float_mode host) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(host.control), "r"(host.status)
                     : "memory");
}

static inline float_mode float_mode_enter(void) {
    const uint64_t flush_to_zero = 1U << 24;
    float_mode host;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(host.control), "=r"(host.status)
                     :
                     : "memory");
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_to_zero) : "memory");
    return host;
}

#else

/* Standard C can't flush subnormals, so other architectures keep them. */
#include <fenv.h>

typedef fenv_t float_mode;

static inline void float_mode_leave(float_mode host) { fesetenv(&host); }

static inline float_mode float_mode_enter(void) {
    float_mode host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

#endif

#endif
