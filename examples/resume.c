/* Saves a run to a file halfway, resumes it in a new optimizer, and exits with 1 unless it ends
 * with the very weights of the unbroken run.
 *
 *   cc resume.c $(pkg-config --cflags --libs gradstep) -o resume && ./resume */
#include <gradstep.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000 };

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "resume: %s\n", message);
    exit(1);
}

static void check(gradstep_status status) { require(status >= 0, gradstep_last_error()); }

/* Pulls each weight toward its own index. */
static void train(gradstep_optimizer *optimizer, const gradstep_tensor *tensor, int steps) {
    float *weights = tensor->weights, *grads = tensor->grads;
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < COUNT; i++) grads[i] = weights[i] - (float)i;
        check(gradstep_step(optimizer));
    }
}

/* The library has no file format. This one is the weights, two step counts and three arrays. */
static void transfer(FILE *file, bool saves, const gradstep_tensor *tensor, gradstep_state *state) {
    const struct {
        void *data;
        size_t bytes;
    } parts[] = {{tensor->weights, tensor->count * sizeof(float)},
                 {&state->steps, sizeof state->steps},
                 {&state->optimizer_steps, sizeof state->optimizer_steps},
                 {state->m, state->m_bytes},
                 {state->v, state->v_bytes},
                 {state->average, state->average_bytes}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        size_t done = saves ? fwrite(parts[i].data, 1, parts[i].bytes, file)
                            : fread(parts[i].data, 1, parts[i].bytes, file);
        require(done == parts[i].bytes, "the checkpoint is incomplete");
    }
}

int main(void) {
    static float unbroken[COUNT], resumed[COUNT], grads[COUNT];
    gradstep_config config;
    check(gradstep_config_parse(&config, "adamw:lr=1,state=int8,average=0.99,warmup_steps=80"));
    FILE *file = tmpfile();
    require(file, "can't create a temporary file");

    gradstep_optimizer *optimizer;
    gradstep_tensor tensor = {.weights = unbroken, .grads = grads, .count = COUNT};
    check(gradstep_create(&config, &tensor, 1, &optimizer));
    train(optimizer, &tensor, 50);
    gradstep_state state; /* points at the optimizer's own arrays, so nothing is copied */
    check(gradstep_get_state(optimizer, 0, &state));
    transfer(file, true, &tensor, &state);
    train(optimizer, &tensor, 50);
    gradstep_destroy(optimizer);

    require(fseek(file, 0, SEEK_SET) == 0, "can't write the checkpoint");
    tensor.weights = resumed;
    check(gradstep_create(&config, &tensor, 1, &optimizer));
    check(gradstep_get_state(optimizer, 0, &state));
    transfer(file, false, &tensor, &state);
    check(gradstep_import(optimizer, 0, &state));
    train(optimizer, &tensor, 50);
    gradstep_destroy(optimizer);
    fclose(file);

    for (int i = 0; i < COUNT; i++) require(resumed[i] == unbroken[i], "the runs differ");
    puts("the resumed run ends with the weights of the unbroken one");
    return 0;
}
