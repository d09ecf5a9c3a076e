/* Which instruction sets this CPU and its operating system can run. */
#include "kernel.h"

typedef struct {
    gradstep_variant variant;
    const kernel_set *kernels;
    bool (*runs_here)(void);
} build;

static bool always(void) { return true; }

extern const kernel_set gradstep_kernels_scalar;

/* The best comes first. */
#if defined(__x86_64__)

extern const kernel_set gradstep_kernels_scalar_fma, gradstep_kernels_avx2, gradstep_kernels_avx512;

/* The builtins also check that the system saves the wide registers. F16C came before AVX2 and FMA
 * on every maker's CPUs. */
static bool has_fma(void) { return __builtin_cpu_supports("fma"); }
static bool has_avx2(void) { return has_fma() && __builtin_cpu_supports("avx2"); }
static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

static const build builds[] = {
    {GRADSTEP_VARIANT_AVX512, &gradstep_kernels_avx512, has_avx512},
    {GRADSTEP_VARIANT_AVX2, &gradstep_kernels_avx2, has_avx2},
    {GRADSTEP_VARIANT_SCALAR, &gradstep_kernels_scalar_fma, has_fma},
    {GRADSTEP_VARIANT_SCALAR, &gradstep_kernels_scalar, always},
};

#elif defined(__aarch64__)

extern const kernel_set gradstep_kernels_neon;

static const build builds[] = {
    {GRADSTEP_VARIANT_NEON, &gradstep_kernels_neon, always},
    {GRADSTEP_VARIANT_SCALAR, &gradstep_kernels_scalar, always},
};

#else

static const build builds[] = {{GRADSTEP_VARIANT_SCALAR, &gradstep_kernels_scalar, always}};

#endif

static const build *find_build(gradstep_variant variant) {
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        bool wanted = variant == GRADSTEP_VARIANT_AUTO || variant == builds[i].variant;
        if (wanted && builds[i].runs_here()) return &builds[i];
    }
    return NULL;
}

const kernel_set *gradstep_kernels(gradstep_variant variant) {
    const build *found = find_build(variant);
    return found ? found->kernels : NULL;
}

bool gradstep_variant_available(gradstep_variant variant) { return find_build(variant) != NULL; }

gradstep_variant gradstep_variant_best(void) { return find_build(GRADSTEP_VARIANT_AUTO)->variant; }
