#include "measure/probe.h"

#include <string.h>

#include "cli.h"
#include "kernel.h"
#include "machine/team.h"
#include "measure/unit_loop.h"
#include "progress.h"

/* The build compiles the loops for each instruction set, and lists them. */
extern const unit_loops UNIT_BUILDS;
static const unit_loops *const builds[] = {UNIT_ADDRESSES, NULL};

/* As in the library, scalar code on x86-64 has a second build for CPUs with FMA. */
static const unit_loops *loops_for(gradstep_variant variant) {
    const char *name =
        gradstep_variant_name(variant == GRADSTEP_VARIANT_AUTO ? gradstep_variant_best() : variant);
    if (variant == GRADSTEP_VARIANT_SCALAR && gradstep_variant_available(GRADSTEP_VARIANT_AVX2))
        name = "scalar_fma";
    for (size_t i = 0; builds[i]; i++)
        if (strcmp(builds[i]->variant, name) == 0) return builds[i];
    return builds[0];
}

/* Each addition waits for the last, and takes one cycle on every core. The addend is in a register,
 * since some cores fold a chain of constants before they run it. */
static double measure_ghz(void) {
    enum { ITERATIONS = 2048, UNROLL = 32 };
    uint64_t sum = 0, addend = 3;
    __asm__ volatile("" : "+r"(addend));
    double start = progress_clock_seconds();
    for (int i = 0; i < ITERATIONS; i++) {
#pragma GCC unroll 32
        for (int link = 0; link < UNROLL; link++) {
            sum += addend;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    return 1e-9 * (double)ITERATIONS * (double)UNROLL / (progress_clock_seconds() - start);
}

/* Long enough that reading the clock doesn't show: some tens of microseconds. */
static double measure_unit(const unit_loops *loops, core_unit unit) {
    size_t iterations = unit == UNIT_ROOT || unit == UNIT_QUOTIENT ? 1000 : 8000;
    double start = progress_clock_seconds(), floats = loops->run(unit, iterations);
    return (progress_clock_seconds() - start) / floats;
}

typedef struct {
    const unit_loops *loops;
    core_speeds *found; /* for each thread */
} probe;

static void probe_thread(void *context, team_share share) {
    const probe *all = context;
    team_barrier(share);
    if (share.index >= share.count) return;
    core_speeds own = {.ghz = measure_ghz()};
    own.fma_seconds = measure_unit(all->loops, UNIT_FMA);
    own.root_seconds = measure_unit(all->loops, UNIT_ROOT);
    own.quotient_seconds = measure_unit(all->loops, UNIT_QUOTIENT);
    own.store_seconds = measure_unit(all->loops, UNIT_STORE);
    all->found[share.index] = own;
}

static void do_nothing(void *context, team_share share) { (void)context, (void)share; }

static double measure_region(uint32_t threads) {
    enum { REGIONS = 8 };
    double start = progress_clock_seconds();
    for (int i = 0; i < REGIONS; i++) team_run(threads, do_nothing, NULL);
    return threads == 1 ? 0 : (progress_clock_seconds() - start) / (double)REGIONS;
}

/* Steps tensors of one vector each, since a part of one costs more. A few hundred stand for any
 * more. */
static double measure_calls(gradstep_config config, size_t tensor_count) {
    enum { MOST_TENSORS = 256, TENSORS_TIMED = 512, WARM_UP_STEPS = 4 };
    static _Alignas(CACHE_LINE_BYTES) float values[MOST_TENSORS][3][FLOATS_PER_LINE];
    static gradstep_tensor tensors[MOST_TENSORS];
    size_t count = tensor_count < MOST_TENSORS ? tensor_count : MOST_TENSORS;
    size_t lanes = gradstep_kernels(config.variant)->lanes;
    for (size_t i = 0; i < count; i++)
        tensors[i] = (gradstep_tensor){
            .weights = values[i][0], .grads = values[i][1], .copy = values[i][2], .count = lanes};
    config.threads = 1;
    config.loop = GRADSTEP_LOOP_X4; /* or these few steps would be a trial of forms */
    gradstep_optimizer *optimizer = NULL;
    if (count == 0 || gradstep_create(&config, tensors, count, &optimizer) != GRADSTEP_OK) return 0;
    for (int i = 0; i < WARM_UP_STEPS; i++) gradstep_step(optimizer);
    size_t steps = TENSORS_TIMED / count;
    double start = progress_clock_seconds();
    for (size_t i = 0; i < steps; i++) gradstep_step(optimizer);
    double seconds = progress_clock_seconds() - start;
    gradstep_destroy(optimizer);
    return seconds / (double)(steps * count) * (double)tensor_count;
}

core_speeds probe_cores(const runner *own, uint32_t threads, size_t tensor_count) {
    probe all = {loops_for(own->who.variant), cli_allocate(threads, sizeof(core_speeds))};
    team_run(threads, probe_thread, &all);
    /* Threads take equal shares, so the slowest core sets the pace. */
    core_speeds slowest = all.found[0];
    for (uint32_t i = 1; i < threads; i++)
        if (all.found[i].fma_seconds > slowest.fma_seconds) slowest = all.found[i];
    free(all.found);
    slowest.region_seconds = measure_region(threads);
    if (own->who.kind == CONTENDER_VARIANT)
        slowest.call_seconds = measure_calls(own->config, tensor_count) / threads;
    return slowest;
}
