/* A whole training loop: fits a linear model to noisy samples, and exits with 1 if the fit is poor.
 *
 *   cc fit.c $(pkg-config --cflags --libs gradstep) -o fit
 *   ./fit
 *   ./fit lion:lr=0.01,state=int8,schedule=linear,decay_steps=1000 */
#include <gradstep.h>

#include <stdio.h>
#include <stdlib.h>

enum { FEATURES = 100, BATCH = 32, STEPS = 1000 };

static float weights[FEATURES], weight_grads[FEATURES], bias, bias_grad;

static void check(gradstep_status status) {
    if (status >= 0) return;
    fprintf(stderr, "fit: %s\n", gradstep_last_error());
    exit(2);
}

/* From -1 to 1. */
static float uniform(void) {
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (float)state * 0x1p-31F - 1;
}

/* Draws a batch, sets the gradients, and returns the mean squared error. */
static float forward_and_backward(void) {
    float loss = bias_grad = 0;
    for (int i = 0; i < FEATURES; i++) weight_grads[i] = 0;
    for (int sample = 0; sample < BATCH; sample++) {
        float x[FEATURES], target = 0.5F + 0.1F * uniform(), prediction = bias;
        for (int i = 0; i < FEATURES; i++) {
            x[i] = uniform();
            target += (float)(i % 3 - 1) * x[i];
            prediction += weights[i] * x[i];
        }
        float error = prediction - target;
        loss += error * error / (float)BATCH;
        bias_grad += 2 * error / (float)BATCH;
        for (int i = 0; i < FEATURES; i++) weight_grads[i] += 2 * error * x[i] / (float)BATCH;
    }
    return loss;
}

int main(int argc, char **argv) {
    const char *spec = "adamw:lr=0.05,clip_norm=5,schedule=cosine,decay_steps=950,warmup_steps=50";

    /* Two groups, so that the bias doesn't decay. */
    gradstep_config groups[2];
    check(gradstep_config_parse(&groups[0], argc > 1 ? argv[1] : spec));
    groups[1] = groups[0];
    groups[1].weight_decay = 0;
    if (groups->weights != GRADSTEP_FORMAT_F32 || groups->grads != GRADSTEP_FORMAT_F32) {
        fprintf(stderr, "fit: this program's weights and gradients are f32\n");
        return 2;
    }

    const gradstep_tensor tensors[] = {
        {.weights = weights, .grads = weight_grads, .count = FEATURES},
        {.weights = &bias, .grads = &bias_grad, .count = 1, .group = 1},
    };
    gradstep_optimizer *optimizer;
    check(gradstep_create_groups(groups, 2, tensors, 2, &optimizer));

    float loss = 0;
    for (int step = 1; step <= STEPS; step++) {
        loss = forward_and_backward();
        gradstep_status status = gradstep_step(optimizer);
        check(status);
        if (status != GRADSTEP_OK) printf("step %4d  had a bad gradient\n", step);
        if (step == 1 || step % 200 == 0) {
            gradstep_info info;
            check(gradstep_get_info(optimizer, 0, &info));
            printf("step %4d  lr %.4f  loss %.4f\n", step, info.lr, loss);
        }
    }
    gradstep_destroy(optimizer);
    return loss < 0.01F ? 0 : 1; /* the noise alone gives 0.0033 */
}
