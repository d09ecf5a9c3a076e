/* Times the ways in which a training loop can take an AdamW step, and the calls beside it. */
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "progress.h"
#include "statistics.h"
#include "workload.h"

typedef struct {
    gradstep_config config;
    size_t count;
    gradstep_tensor *tensors, *with_other_grads, *with_states;
    gradstep_optimizer *optimizer, *on_own_state;
    uint64_t calls;
} loop;

static void step(loop *run) { cli_require(gradstep_step(run->optimizer)); }

static void step_with_new_beta(loop *run) {
    run->config.beta1 = run->calls % 2 ? 0.9 : 0.85;
    cli_require(gradstep_change(run->optimizer, &run->config, 1, NULL, 0));
    step(run);
}

static void step_with_new_grads(loop *run) {
    const gradstep_tensor *next = run->calls % 2 ? run->tensors : run->with_other_grads;
    cli_require(gradstep_change(run->optimizer, NULL, 0, next, run->count));
    step(run);
}

static void step_own_state(loop *run) { cli_require(gradstep_step(run->on_own_state)); }

static void step_in_parts(loop *run) {
    for (size_t i = run->count; i-- > 0;) cli_require(gradstep_step_part(run->optimizer, &i, 1));
    step(run);
}

static void update_on_one_thread(loop *run) {
    for (const gradstep_tensor *one = run->with_states; one < run->with_states + run->count; one++)
        cli_require(gradstep_update(&run->config, one, one->state, 0, one->count));
}

static void take_norm(loop *run) { cli_require(gradstep_grad_norm(run->optimizer, &(double){0})); }

static const struct {
    const char *name;
    void (*call)(loop *run);
} ways[] = {{"gradstep_step", step},
            {"with a new beta1", step_with_new_beta},
            {"with new gradient buffers", step_with_new_grads},
            {"on the caller's state", step_own_state},
            {"in parts, a tensor each", step_in_parts},
            {"gradstep_update, one thread", update_on_one_thread},
            {"gradstep_grad_norm", take_norm}};
enum { WAYS = sizeof ways / sizeof *ways, ROUNDS = 21, PARAMS_A_ROUND = 1 << 25 };

static float *new_values(size_t count) {
    float *values = cli_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)(i % 97) / 97 - 0.5F;
    return values;
}

static loop open_loop(const workload *model) {
    loop run = {.config = cli_spec("spec", "adamw"), .count = model->tensor_count};
    run.tensors = cli_allocate(3 * run.count, sizeof *run.tensors);
    run.with_other_grads = run.tensors + run.count;
    run.with_states = run.with_other_grads + run.count;
    for (size_t i = 0; i < run.count; i++) {
        size_t count = model->counts[i];
        run.tensors[i] = run.with_other_grads[i] = run.with_states[i] = (gradstep_tensor){
            .weights = new_values(count), .grads = new_values(count), .count = count};
        run.with_other_grads[i].grads = new_values(count);
        gradstep_state *state = run.with_states[i].state = cli_allocate(1, sizeof *state);
        cli_require(gradstep_state_init(state, &run.config, count));
        state->m = cli_allocate(state->m_bytes, 1);
        state->v = cli_allocate(state->v_bytes, 1);
    }
    cli_require(gradstep_create(&run.config, run.tensors, run.count, &run.optimizer));
    cli_require(gradstep_create(&run.config, run.with_states, run.count, &run.on_own_state));
    return run;
}

static void close_loop(loop *run) {
    gradstep_destroy(run->optimizer);
    gradstep_destroy(run->on_own_state);
    for (size_t i = 0; i < run->count; i++) {
        gradstep_tensor *own = &run->with_states[i];
        void *owned[] = {own->weights,  own->grads,    run->with_other_grads[i].grads,
                         own->state->m, own->state->v, own->state};
        for (size_t j = 0; j < sizeof owned / sizeof *owned; j++) free(owned[j]);
    }
    free(run->tensors);
}

static void time_model(const char *name) {
    workload model = workload_model("model", name);
    loop run = open_loop(&model);
    uint64_t calls = 1 + PARAMS_A_ROUND / model.params;
    double seconds[WAYS][ROUNDS], ratios[WAYS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t way = 0; way < WAYS; way++) {
            double start = progress_clock_seconds();
            for (uint64_t i = 0; i < calls; i++, run.calls++) ways[way].call(&run);
            seconds[way][round] = (progress_clock_seconds() - start) / (double)calls;
            ratios[way][round] = seconds[way][round] / seconds[0][round];
        }
    }
    printf("%s, %zu tensors\n", name, run.count);
    for (size_t way = 0; way < WAYS; way++)
        printf("  %-28s %9.1f us %5.2f x the time of gradstep_step\n", ways[way].name,
               1e6 * statistics_median(seconds[way], ROUNDS).value,
               statistics_median(ratios[way], ROUNDS).value);
    close_loop(&run);
    free(model.counts);
}

int main(void) {
    cli_begin("calls-benchmark");
    time_model("resnet20");
    time_model("resnet50");
    return cli_end(0);
}
