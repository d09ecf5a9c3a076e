/* Times a step that may use every thread beside one limited to a single thread, on the same arrays
 * and in the same rounds. The library keeps choosing, so its looks at other counts are included. */
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "optimizer/timing.h"
#include "progress.h"
#include "statistics.h"

enum { ROUNDS = 21, PARAMS_A_ROUND = 1 << 25, SMALLEST = 600, LARGEST = 20 * 1000 * 1000 };

static double time_steps(gradstep_optimizer *optimizer, size_t steps) {
    double start = progress_clock_seconds();
    for (size_t i = 0; i < steps; i++) cli_require(gradstep_step(optimizer));
    return (progress_clock_seconds() - start) / (double)steps;
}

static gradstep_optimizer *settled_optimizer(const gradstep_config *config, gradstep_tensor tensor,
                                             gradstep_state *state) {
    gradstep_optimizer *optimizer = NULL;
    tensor.state = state;
    cli_require(gradstep_create(config, &tensor, 1, &optimizer));
    do cli_require(gradstep_step(optimizer));
    while (!gradstep_timing_is_settled(optimizer));
    return optimizer;
}

static void time_size(const char *spec, gradstep_tensor tensor) {
    gradstep_config config = cli_spec("spec", spec);
    gradstep_optimizer *owner = NULL;
    cli_require(gradstep_create(&config, &tensor, 1, &owner));
    gradstep_state states[2];
    for (size_t i = 0; i < 2; i++) cli_require(gradstep_get_state(owner, 0, &states[i]));
    gradstep_optimizer *unlimited = settled_optimizer(&config, tensor, &states[0]);
    config.threads = 1;
    gradstep_optimizer *limited = settled_optimizer(&config, tensor, &states[1]);

    size_t steps = 1 + PARAMS_A_ROUND / tensor.count;
    double seconds[ROUNDS], ratios[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        seconds[round] = time_steps(limited, steps);
        ratios[round] = time_steps(unlimited, steps) / seconds[round];
    }
    gradstep_info info;
    cli_require(gradstep_get_info(unlimited, 0, &info));
    printf("  %10zu %17.2f %15u %23.2f\n", tensor.count,
           1e6 * statistics_median(seconds, ROUNDS).value, info.threads,
           statistics_median(ratios, ROUNDS).value);
    gradstep_destroy(limited);
    gradstep_destroy(unlimited);
    gradstep_destroy(owner);
}

int main(void) {
    cli_begin("threads-benchmark");
    static const char *const specs[] = {"sgd", "momentum", "adam",
                                        "adamw:clip_norm=1,average=0.999"};
    float *weights = cli_allocate(LARGEST, sizeof *weights);
    float *grads = cli_allocate(LARGEST, sizeof *grads);
    for (size_t i = 0; i < LARGEST; i++) grads[i] = 0.1F;
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        printf("%s\n  parameters  us on one thread  threads chosen  time over one thread's\n",
               specs[i]);
        for (size_t count = SMALLEST; count <= LARGEST; count *= 2)
            time_size(specs[i],
                      (gradstep_tensor){.weights = weights, .grads = grads, .count = count});
    }
    free(grads);
    free(weights);
    return cli_end(0);
}
