#include "measure/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "machine/ranks.h"
#include "measure/inputs.h"
#include "reference.h"

enum { STEPS = 3, SAMPLED_PARAMS = 8192 };

/* Only the second step's gradients are large enough to be clipped. */
static const double largest_grads[STEPS] = {1, 4, 0.5};

/* At everyday rates a wrong step hides in the rounding. So the check keeps the rule, its betas, its
 * formats and which options are on, and gives those options values at which each one shows. */
static gradstep_config demanding(gradstep_config config, uint64_t params) {
    if (config.rule != GRADSTEP_EMA) config.lr = 0.1 + fmin(config.lr, 0.1);
    gradstep_state state = {0};
    gradstep_state_init(&state, &config, 1);
    if (state.v_bytes) config.eps = 0.25 + fmin(config.eps, 0.25);
    if (config.weight_decay != 0) config.weight_decay = 0.5 + fmin(config.weight_decay, 0.25);
    if (config.grad_scale != 1) config.grad_scale = copysign(0.75, config.grad_scale);
    if (config.clip_norm != 0) config.clip_norm = sqrt((double)params);
    if (config.warmup_steps > 2) config.warmup_steps = 2;
    if (config.decay_steps > 2) config.decay_steps = 2;
    if (config.decay_rate != 0) config.decay_rate = 0.5;
    config.min_lr = fmin(config.min_lr, 0.05);
    return config;
}

/* Errors allowed, as shares of the change that the reference makes. */
typedef struct {
    double rms, bias;
} bounds;

static void widen(bounds *allowed, bool applies, double rms, double bias) {
    if (applies) *allowed = (bounds){allowed->rms + rms, allowed->bias + bias};
}

static bounds bounds_for(const contender *who, const gradstep_config *config) {
    bounds allowed = {1e-5, 1e-5};
    /* Peers round their betas to f32, and may sum the norm in f32 too. */
    widen(&allowed, who->kind == CONTENDER_PLUGIN, 2e-4, 2e-4);
    widen(&allowed, who->kind == CONTENDER_PLUGIN && config->clip_norm != 0, 0.02, 0.02);
    widen(&allowed, config->state == GRADSTEP_FORMAT_BF16, 0.01, 0.003);
    widen(&allowed, config->state == GRADSTEP_FORMAT_INT8, 0.06, 0.01);
    widen(&allowed, config->weights == GRADSTEP_FORMAT_BF16, 0.04, 0.005);
    return allowed;
}

typedef struct {
    gradstep_config config;
    pattern weights, grads[STEPS];
    reference_step steps[STEPS];
    bounds allowed;
} script;

static void write_script(script *test, const gradstep_config *config, const workload *whole) {
    test->config = demanding(*config, whole->params);
    inputs_weights(&test->weights, config->weights);
    for (unsigned i = 0; i < STEPS; i++) {
        inputs_grads(&test->grads[i], config->grads, i, largest_grads[i]);
        double norm = inputs_norm(&test->grads[i], whole) * fabs(test->config.grad_scale);
        test->steps[i] = (reference_step){i + 1, reference_lr(&test->config, i + 1),
                                          reference_clip(&test->config, norm)};
    }
}

/* How one array differs from the reference, over the sample. */
typedef struct {
    double count, change_squares, error_squares, error_along_change, worst_error;
} tally;

static void count_error(tally *sums, double change, double error) {
    if (!isfinite(error)) error = INFINITY;
    sums->count++;
    sums->change_squares += change * change;
    sums->error_squares += error * error;
    sums->error_along_change += error * change;
    sums->worst_error = fmax(sums->worst_error, fabs(error));
}

typedef struct {
    tally weights, average;
    bool has_wrong_copy, has_left_grads;
} findings;

/* Lion steps by a sign, which an error within the bounds can flip when it is a near-tie. */
static bool is_near_tie(const script *test, int step, double grad, double m, double largest_m) {
    const gradstep_config *config = &test->config;
    double g = grad * config->grad_scale * test->steps[step].clip;
    return config->rule == GRADSTEP_LION &&
           fabs(config->beta1 * m + (1 - config->beta1) * g) < 8 * test->allowed.rms * largest_m;
}

static void judge_element(const script *test, const gradstep_tensor *tensor, size_t index,
                          const float *average, findings *found) {
    const gradstep_config *config = &test->config;
    uint64_t in_tensor = tensor->offset + index;
    double start = inputs_element(&test->weights, tensor->id, in_tensor), largest_m = 0;
    reference_element wanted = {.w = start};
    for (int i = 0; i < STEPS; i++) {
        double grad = inputs_element(&test->grads[i], tensor->id, in_tensor);
        largest_m = fmax(largest_m, fabs(wanted.m));
        if (is_near_tie(test, i, grad, wanted.m, largest_m)) return;
        reference_update(config, &test->steps[i], grad, &wanted);
    }

    float weight = reference_read(config->weights, tensor->weights, index);
    if (config->zero_grads)
        found->has_left_grads |= reference_read(config->grads, tensor->grads, index) != 0;
    if (tensor->copy) {
        float rounded = 0;
        reference_write(config->copy, &rounded, 0, weight);
        found->has_wrong_copy |= reference_read(config->copy, tensor->copy, index) !=
                                 reference_read(config->copy, &rounded, 0);
    }
    count_error(&found->weights, wanted.w - start, weight - wanted.w);
    if (average) count_error(&found->average, wanted.average, average[index] - wanted.average);
}

/* Takes both ends of every tensor, and an odd stride between them, which meets every lane. */
static bool judge_sample(const script *test, const runner *own, const shared_buffers *buffers,
                         findings *found) {
    size_t stride = (buffers->whole->params / SAMPLED_PARAMS) | 1;
    bool is_read = true;
    for (size_t i = 0; i < buffers->tensor_count && is_read; i++) {
        const gradstep_tensor *tensor = &buffers->tensors[i];
        float *copy = NULL;
        const float *average =
            test->config.average != 0 ? runner_average(own, i, tensor->count, &copy) : NULL;
        is_read = average || test->config.average == 0;
        for (size_t at = 0; at < tensor->count - 1; at += stride)
            judge_element(test, tensor, at, average, found);
        judge_element(test, tensor, tensor->count - 1, average, found);
        free(copy);
    }
    return is_read;
}

/* "" if the errors are within the bounds. */
static short_text excess(tally own, bounds allowed, const char *array) {
    double count = fmax(ranks_sum(own.count), 1);
    /* A few elements can all happen to change little. */
    const double least_change = 0.01;
    double change = fmax(sqrt(ranks_sum(own.change_squares) / count), least_change);
    double rms = sqrt(ranks_sum(own.error_squares) / count) / change;
    double bias = fabs(ranks_sum(own.error_along_change)) / count / (change * change);
    double worst = ranks_max(own.worst_error) / change;
    double luck = 4 * allowed.rms / sqrt(count);
    bounds limit = {allowed.rms + luck, allowed.bias + luck};
    double worst_limit = 12 * allowed.rms;
    if (rms <= limit.rms && bias <= limit.bias && worst <= worst_limit) return (short_text){""};
    return text_format("its %s from the float64 reference: RMS error %.2g (%.2g allowed), "
                       "bias %.2g (%.2g allowed), worst element %.2g (%.2g allowed)",
                       array, rms, limit.rms, bias, limit.bias, worst, worst_limit);
}

/* Takes the steps, and says what is wrong with them, or "". All ranks take the same branches. */
static short_text find_fault(const script *test, const runner *own, const shared_buffers *buffers) {
    for (int i = 0; i < STEPS; i++) {
        inputs_fill_grads(buffers, &test->grads[i]);
        bool has_failed = own->who.calls->step(own->optimizer) != GRADSTEP_PLUGIN_OK;
        if (ranks_any(has_failed))
            return text_format("%s", has_failed ? runner_error(own) : "on another rank");
    }
    findings found = {0};
    if (ranks_any(!judge_sample(test, own, buffers, &found)))
        return text_format("it can't read out its average");
    short_text fault = excess(found.weights, test->allowed, "weights differ");
    if (!*fault.text) fault = excess(found.average, test->allowed, "average differs");
    if (*fault.text) return fault;
    if (ranks_any(found.has_wrong_copy))
        return text_format("its 16-bit copy is not the weights rounded to nearest");
    return text_format("%s", ranks_any(found.has_left_grads) ? "it doesn't leave the gradients zero"
                                                             : "");
}

verdict check_contender(const contender *who, const gradstep_config *config,
                        const shared_buffers *buffers) {
    script *test = cli_allocate(1, sizeof *test);
    write_script(test, config, buffers->whole);
    test->allowed = bounds_for(who, config);
    inputs_fill_weights(buffers, &test->weights);
    runner own;
    verdict result = {.status = runner_start(&own, who, &test->config, buffers)};
    bool has_started = result.status == GRADSTEP_PLUGIN_OK;
    short_text fault =
        has_started ? find_fault(test, &own, buffers) : text_format("%s", runner_error(&own));
    memcpy(result.reason, fault.text, sizeof result.reason);
    if (!*fault.text) result.checksum = inputs_checksum(buffers);
    if (*fault.text && has_started) result.status = GRADSTEP_PLUGIN_FAILED;
    runner_stop(&own);
    free(test);
    return result;
}
