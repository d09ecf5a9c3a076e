/* A plugin that steps in float64, and has whichever fault $FAULT names. With $FAULT_RANK, only that
 * rank has it. */
#include <gradstep_plugin.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "reference.h"

static bool has_fault(const char *name) {
    const char *fault = getenv("FAULT"), *only_on = getenv("FAULT_RANK");
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!rank) rank = getenv("PMI_RANK");
    return fault && strcmp(fault, name) == 0 && (!only_on || (rank && strcmp(rank, only_on) == 0));
}

typedef struct {
    gradstep_config config;
    const gradstep_tensor *tensors;
    size_t tensor_count;
    uint64_t steps;
    reference_element elements[];
} optimizer;

static gradstep_config misread(gradstep_config config) {
    if (has_fault("beta1")) config.beta1 = 0.8;
    if (has_fault("beta2")) config.beta2 = 0.99;
    if (has_fault("eps")) config.eps_inside = !config.eps_inside;
    if (has_fault("decay")) config.weight_decay = 0;
    if (has_fault("coupling")) config.rule = GRADSTEP_ADAM;
    if (has_fault("clip")) config.clip_norm = 0;
    if (has_fault("scale")) config.grad_scale = 1;
    if (has_fault("warmup")) config.warmup_steps = 0;
    if (has_fault("average")) config.average = 0.5;
    if (has_fault("idle")) config.lr = 0;
    if (has_fault("timid")) config.lr *= 0.97;
    return config;
}

static gradstep_plugin_status create(const gradstep_config *config, const gradstep_tensor *tensors,
                                     size_t tensor_count, void **out) {
    if (has_fault("f32_only") && config->state != GRADSTEP_FORMAT_F32)
        return GRADSTEP_PLUGIN_DECLINED;
    if (has_fault("exit")) exit(3);
    size_t params = 0;
    for (size_t i = 0; i < tensor_count; i++) params += tensors[i].count;
    /* Twice at once, as timeout(1) sends it. */
    static int signals_sent;
    for (; has_fault("interrupt") && params > 1024 && signals_sent < 2; signals_sent++)
        raise(SIGINT);
    for (; has_fault("hang"); nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL))
        raise(SIGINT);
    if (has_fault("create")) return GRADSTEP_PLUGIN_FAILED;
    optimizer *own = *out = calloc(1, sizeof *own + params * sizeof(reference_element));
    if (!own) return GRADSTEP_PLUGIN_FAILED;
    *own =
        (optimizer){.config = misread(*config), .tensors = tensors, .tensor_count = tensor_count};
    return GRADSTEP_PLUGIN_OK;
}

static double norm_of(const optimizer *own) {
    double squares = 0;
    for (size_t t = 0; t < own->tensor_count; t++)
        for (size_t i = 0; i < own->tensors[t].count; i++)
            squares += pow(reference_read(own->config.grads, own->tensors[t].grads, i), 2);
    return sqrt(squares) * fabs(own->config.grad_scale);
}

static void update(const optimizer *own, const reference_step *now, const gradstep_tensor *tensor,
                   reference_element *elements) {
    const gradstep_config *config = &own->config;
    bool writes_copy = tensor->copy && !has_fault("copy");
    bool clears = config->zero_grads && !has_fault("zero_grads");
    for (size_t i = 0, count = tensor->count - has_fault("tail"); i < count; i++) {
        elements[i].w = reference_read(config->weights, tensor->weights, i);
        reference_update(config, now, reference_read(config->grads, tensor->grads, i),
                         &elements[i]);
        reference_write(config->weights, tensor->weights, i, (float)elements[i].w);
        if (writes_copy)
            reference_write(config->copy, tensor->copy, i,
                            reference_read(config->weights, tensor->weights, i));
        if (clears) reference_write(config->grads, tensor->grads, i, 0);
    }
    if (has_fault("nan")) reference_write(config->weights, tensor->weights, 0, NAN);
}

static gradstep_plugin_status step(void *context) {
    optimizer *own = context;
    own->steps++;
    if (has_fault("late") && own->steps > 4) return GRADSTEP_PLUGIN_FAILED;
    if (has_fault("trace")) fprintf(stderr, "step on state %d\n", (int)own->config.state);
    if (has_fault("slow")) usleep(20000);
    /* Steps that clear their gradients must be given new ones. */
    double norm = norm_of(own);
    if (norm == 0) return GRADSTEP_PLUGIN_FAILED;
    reference_step now = {own->steps, reference_lr(&own->config, own->steps),
                          reference_clip(&own->config, norm)};
    for (size_t t = 0, first = 0; t < own->tensor_count; first += own->tensors[t++].count)
        update(own, &now, &own->tensors[t], own->elements + first);
    return GRADSTEP_PLUGIN_OK;
}

static gradstep_plugin_status read_average(void *context, size_t tensor, float *average) {
    const optimizer *own = context;
    const reference_element *elements = own->elements;
    for (size_t t = 0; t < tensor; t++) elements += own->tensors[t].count;
    for (size_t i = 0; i < own->tensors[tensor].count; i++) average[i] = (float)elements[i].average;
    return GRADSTEP_PLUGIN_OK;
}

static const char *last_error(void) { return "the test asked for it"; }

const gradstep_plugin *gradstep_plugin_entry(void) {
    static gradstep_plugin plugin = {.create = create,
                                     .step = step,
                                     .read_average = read_average,
                                     .destroy = free,
                                     .last_error = last_error};
    plugin.version = GRADSTEP_PLUGIN_VERSION + has_fault("version");
    plugin.name = has_fault("name") ? "scalar" : "textbook";
    return has_fault("entry") ? NULL : &plugin;
}
