/* The textbook loops, left to the compiler's vectorizer. Also the example of a plugin. */
#include "gradstep_plugin.h"
#include "peer.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum {
    LINE = 16,            /* floats in a cache line */
    THREADED_FROM = 16384 /* parameters; below this, starting threads costs more than it gains */
};

typedef struct {
    const gradstep_config *config;
    const gradstep_tensor *tensors;
    size_t tensor_count;
    size_t length; /* of all tensors, each padded to whole lines */
    uint64_t steps;
    float *memory, *m, *v;
} optimizer;

typedef struct {
    float lr, beta1, beta2, rest1, rest2, eps;
    float decay, shrink;           /* weight decay: added to the gradient, or decoupled */
    float step_size, v_correction; /* Adam's bias corrections */
    float keep, take;              /* the weights of the old and the new, in heavy_ball and ema */
} constants;

static const char *reason;

static const char *last_error(void) { return reason; }

static size_t whole_lines(size_t count) { return (count + LINE - 1) / LINE * LINE; }

static constants constants_for(const gradstep_config *config, uint64_t step) {
    bool decoupled = config->rule == GRADSTEP_ADAMW || config->rule == GRADSTEP_LION;
    constants c = {
        .lr = (float)config->lr,
        .beta1 = (float)config->beta1,
        .beta2 = (float)config->beta2,
        .rest1 = (float)(1 - config->beta1),
        .rest2 = (float)(1 - config->beta2),
        .eps = (float)config->eps,
        .decay = decoupled ? 0 : (float)config->weight_decay,
        .shrink = decoupled ? (float)(1 - config->lr * config->weight_decay) : 1,
    };
    if (config->rule == GRADSTEP_ADAM || config->rule == GRADSTEP_ADAMW) {
        c.step_size = (float)(config->lr / (1 - pow(config->beta1, (double)step)));
        c.v_correction = (float)(1 / (1 - pow(config->beta2, (double)step)));
    } else if (config->rule == GRADSTEP_EMA) {
        c.take = (float)sample_weight(config->start, config->beta1, step);
        c.keep = step == 1 ? 0 : 1 - c.take;
    } else {
        c.take = step == 1 ? 1 : (float)(1 - config->dampening);
    }
    return c;
}

/* The vectorizer needs `restrict`, and constants that no store can change: `c` is a copy. */
static void update_adaptive(const gradstep_config *config, constants c, float *restrict w,
                            const float *restrict grads, float *restrict m, float *restrict v,
                            size_t n) {
    const bool eps_inside = config->eps_inside;
    switch (config->rule) {
    case GRADSTEP_RMSPROP:
        for (size_t i = 0; i < n; i++) {
            float g = grads[i] + c.decay * w[i];
            v[i] = c.beta2 * v[i] + c.rest2 * g * g;
            w[i] -= c.lr * g / (eps_inside ? sqrtf(v[i] + c.eps) : sqrtf(v[i]) + c.eps);
        }
        break;
    case GRADSTEP_ADAGRAD:
        for (size_t i = 0; i < n; i++) {
            float g = grads[i] + c.decay * w[i];
            v[i] += g * g;
            w[i] -= c.lr * g / (sqrtf(v[i]) + c.eps);
        }
        break;
    default:
        for (size_t i = 0; i < n; i++) {
            float g = grads[i] + c.decay * w[i];
            m[i] = c.beta1 * m[i] + c.rest1 * g;
            v[i] = c.beta2 * v[i] + c.rest2 * g * g;
            w[i] = c.shrink * w[i] - c.step_size * m[i] / (sqrtf(c.v_correction * v[i]) + c.eps);
        }
        break;
    }
}

static void update(const gradstep_config *config, constants c, float *restrict w,
                   const float *restrict grads, float *restrict m, float *restrict v, size_t n) {
    const bool nesterov = config->nesterov;
    switch (config->rule) {
    case GRADSTEP_SGD:
        for (size_t i = 0; i < n; i++) w[i] -= c.lr * (grads[i] + c.decay * w[i]);
        break;
    case GRADSTEP_MOMENTUM:
        for (size_t i = 0; i < n; i++) {
            m[i] = c.beta1 * m[i] + c.rest1 * (grads[i] + c.decay * w[i]);
            w[i] -= c.lr * m[i];
        }
        break;
    case GRADSTEP_HEAVY_BALL:
        for (size_t i = 0; i < n; i++) {
            float g = grads[i] + c.decay * w[i];
            m[i] = c.beta1 * m[i] + c.take * g;
            w[i] -= c.lr * (nesterov ? g + c.beta1 * m[i] : m[i]);
        }
        break;
    case GRADSTEP_RMSPROP:
    case GRADSTEP_ADAGRAD:
    case GRADSTEP_ADAM:
    case GRADSTEP_ADAMW:
        update_adaptive(config, c, w, grads, m, v, n);
        break;
    case GRADSTEP_LION:
        for (size_t i = 0; i < n; i++) {
            float mix = c.beta1 * m[i] + c.rest1 * grads[i];
            w[i] = c.shrink * w[i] - (mix == 0 ? 0 : copysignf(c.lr, mix));
            m[i] = c.beta2 * m[i] + c.rest2 * grads[i];
        }
        break;
    case GRADSTEP_EMA:
        for (size_t i = 0; i < n; i++) w[i] = c.keep * w[i] + c.take * grads[i];
        break;
    }
}

/* Updates one of `shares` equal parts of the tensors, laid end to end. */
static void update_share(const optimizer *self, constants c, size_t share, size_t shares) {
    size_t begin = whole_lines(self->length * share / shares);
    size_t end = whole_lines(self->length * (share + 1) / shares);
    size_t start = 0;
    for (size_t t = 0; t < self->tensor_count && start < end; t++) {
        const gradstep_tensor *tensor = &self->tensors[t];
        size_t from = begin > start ? begin - start : 0;
        size_t to = end - start < tensor->count ? end - start : tensor->count;
        if (from < to)
            update(self->config, c, (float *)tensor->weights + from, (float *)tensor->grads + from,
                   self->m + start + from, self->v + start + from, to - from);
        start += whole_lines(tensor->count);
    }
}

static gradstep_plugin_status step(void *handle) {
    optimizer *self = handle;
    constants c = constants_for(self->config, ++self->steps);
    if (self->config->threads == 1 || self->length < THREADED_FROM) {
        update_share(self, c, 0, 1);
    } else {
#pragma omp parallel
        update_share(self, c, (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads());
    }
    return GRADSTEP_PLUGIN_OK;
}

static void destroy(void *handle) {
    optimizer *self = handle;
    free(self->memory);
    free(self);
}

static gradstep_plugin_status create(const gradstep_config *config, const gradstep_tensor *tensors,
                                     size_t tensor_count, void **handle) {
    reason = "it has plain f32 steps only";
    if (!is_plain_step(config) || config->rule > GRADSTEP_EMA) return GRADSTEP_PLUGIN_DECLINED;

    reason = "out of memory";
    optimizer *self = malloc(sizeof *self);
    if (!self) return GRADSTEP_PLUGIN_FAILED;
    *self = (optimizer){.config = config, .tensors = tensors, .tensor_count = tensor_count};
    for (size_t t = 0; t < tensor_count; t++) self->length += whole_lines(tensors[t].count);

    /* calloc leaves large blocks untouched, so each page lands near the thread that updates it. */
    self->memory = calloc(2 * (STAGGER + self->length) + LINE, sizeof(float));
    if (!self->memory) {
        destroy(self);
        return GRADSTEP_PLUGIN_FAILED;
    }
    size_t into_line = (uintptr_t)self->memory / sizeof(float) % LINE;
    self->m = self->memory + (LINE - into_line) + STAGGER;
    self->v = self->m + self->length + STAGGER;
    *handle = self;
    return GRADSTEP_PLUGIN_OK;
}

const gradstep_plugin *gradstep_plugin_entry(void) {
    static const gradstep_plugin plugin = {
        .version = GRADSTEP_PLUGIN_VERSION,
        .name = "autovec",
        .create = create,
        .step = step,
        .destroy = destroy,
        .last_error = last_error,
    };
    return &plugin;
}
