/* ggml's AdamW and SGD operators, as one graph that is built and planned once. */
#include "gradstep_plugin.h"
#include "peer.h"

#include <ggml-cpu.h>
#include <math.h>
#include <stdlib.h>

/* The parameters of ggml_opt_step_adamw, in its order. */
enum { ALPHA, BETA1, BETA2, EPS, DECAY, CORRECTION1, CORRECTION2, ADAMW_PARAMETERS };

/* A tensor makes up to two nodes, each with its weights, gradients, m and v as leaves. */
enum { GRAPH_ENTRIES_PER_TENSOR = 2 * 5 };

typedef struct {
    const gradstep_config *config;
    uint64_t steps;
    float parameters[ADAMW_PARAMETERS];
    struct ggml_context *context;
    struct ggml_cgraph *graph;
    struct ggml_threadpool *pool;
    struct ggml_cplan plan;
    float *state;
} optimizer;

static const char *reason;

static const char *last_error(void) { return reason; }

static struct ggml_tensor *wrap(optimizer *self, float *data, size_t columns, size_t rows) {
    struct ggml_tensor *tensor =
        ggml_new_tensor_2d(self->context, GGML_TYPE_F32, (int64_t)columns, (int64_t)rows);
    tensor->data = data;
    return tensor;
}

/* Adds the step for `rows` × `columns` parameters of a tensor from `begin` on. */
static void add_node(optimizer *self, struct ggml_tensor *parameters, const gradstep_tensor *tensor,
                     float *state, size_t begin, size_t columns, size_t rows) {
    if (columns == 0) return;
    struct ggml_tensor *w = wrap(self, (float *)tensor->weights + begin, columns, rows);
    struct ggml_tensor *g = wrap(self, (float *)tensor->grads + begin, columns, rows);
    ggml_set_param(w);
    struct ggml_tensor *node;
    if (self->config->rule == GRADSTEP_SGD) {
        node = ggml_opt_step_sgd(self->context, w, g, parameters);
    } else {
        struct ggml_tensor *m = wrap(self, state + begin, columns, rows);
        struct ggml_tensor *v = wrap(self, state + tensor->count + STAGGER + begin, columns, rows);
        node = ggml_opt_step_adamw(self->context, w, g, m, v, parameters);
    }
    ggml_build_forward_expand(self->graph, node);
}

static void build_graph(optimizer *self, const gradstep_tensor *tensors, size_t tensor_count) {
    size_t entries = GRAPH_ENTRIES_PER_TENSOR * tensor_count + 1;
    self->context = ggml_init((struct ggml_init_params){
        .mem_size = entries * ggml_tensor_overhead() + ggml_graph_overhead_custom(entries, false),
        .no_alloc = true,
    });
    self->graph = ggml_new_graph_custom(self->context, entries, false);
    struct ggml_tensor *parameters =
        wrap(self, self->parameters, self->config->rule == GRADSTEP_SGD ? 2 : ADAMW_PARAMETERS, 1);

    /* ggml shares out whole rows, so each tensor becomes a row a thread, and a remainder. */
    size_t rows = self->config->threads;
    float *state = self->state + STAGGER;
    for (const gradstep_tensor *tensor = tensors; tensor < tensors + tensor_count; tensor++) {
        size_t columns = tensor->count / rows;
        add_node(self, parameters, tensor, state, 0, columns, rows);
        add_node(self, parameters, tensor, state, columns * rows, tensor->count % rows, 1);
        state += 2 * (tensor->count + STAGGER);
    }
}

static void set_parameters(optimizer *self) {
    const gradstep_config *config = self->config;
    float *parameters = self->parameters;
    parameters[ALPHA] = (float)config->lr;
    if (config->rule == GRADSTEP_SGD) {
        parameters[1] = (float)config->weight_decay;
        return;
    }
    parameters[BETA1] = (float)config->beta1;
    parameters[BETA2] = (float)config->beta2;
    parameters[EPS] = (float)config->eps;
    parameters[DECAY] = (float)config->weight_decay;
    parameters[CORRECTION1] = (float)(1 / (1 - pow(config->beta1, (double)self->steps)));
    parameters[CORRECTION2] = (float)(1 / (1 - pow(config->beta2, (double)self->steps)));
}

static gradstep_plugin_status step(void *handle) {
    optimizer *self = handle;
    self->steps++;
    set_parameters(self);
    enum ggml_status status = ggml_graph_compute(self->graph, &self->plan);
    if (status == GGML_STATUS_SUCCESS) return GRADSTEP_PLUGIN_OK;
    reason = ggml_status_to_string(status);
    return GRADSTEP_PLUGIN_FAILED;
}

static void destroy(void *handle) {
    optimizer *self = handle;
    ggml_threadpool_free(self->pool);
    ggml_free(self->context);
    free(self->plan.work_data);
    free(self->state);
    free(self);
}

static bool has_operator(const gradstep_config *config) {
    return config->rule == GRADSTEP_SGD || config->rule == GRADSTEP_ADAMW ||
           (config->rule == GRADSTEP_ADAM && config->weight_decay == 0);
}

static gradstep_plugin_status create(const gradstep_config *config, const gradstep_tensor *tensors,
                                     size_t tensor_count, void **handle) {
    reason = "it has plain f32 steps of sgd, adam and adamw only";
    if (!is_plain_step(config) || !has_operator(config)) return GRADSTEP_PLUGIN_DECLINED;

    reason = "out of memory";
    optimizer *self = calloc(1, sizeof *self);
    if (!self) return GRADSTEP_PLUGIN_FAILED;
    self->config = config;
    size_t total = 0;
    for (size_t t = 0; t < tensor_count; t++) total += tensors[t].count + STAGGER;
    self->state = calloc(2 * total + STAGGER, sizeof(float));
    if (self->state) {
        build_graph(self, tensors, tensor_count);
        struct ggml_threadpool_params pool = ggml_threadpool_params_default((int)config->threads);
        self->pool = ggml_threadpool_new(&pool);
        self->plan = ggml_graph_plan(self->graph, (int)config->threads, self->pool);
        self->plan.work_data = malloc(self->plan.work_size + 1);
    }
    if (!self->plan.work_data) {
        destroy(self);
        return GRADSTEP_PLUGIN_FAILED;
    }
    *handle = self;
    return GRADSTEP_PLUGIN_OK;
}

const gradstep_plugin *gradstep_plugin_entry(void) {
    static const gradstep_plugin plugin = {
        .version = GRADSTEP_PLUGIN_VERSION,
        .name = "ggml",
        .create = create,
        .step = step,
        .destroy = destroy,
        .last_error = last_error,
    };
    return &plugin;
}
