#include "recipe.h"

#include "config.h"
#include "schedule.h"

#include <math.h>

/* The newest sample's share in an average that has `step` samples. */
static double newest_share(double beta, gradstep_start start, uint64_t step) {
    if (start == GRADSTEP_START_CORRECTED) return (1 - beta) / (1 - power(beta, step));
    return start == GRADSTEP_START_FIRST && step == 1 ? 1 : 1 - beta;
}

static bool is_plain(const gradstep_config *config, const coefficients *c) {
    return !rounds_stochastically(config) && c->grads == GRADSTEP_FORMAT_F32 &&
           c->copy == GRADSTEP_FORMAT_NONE && c->grad_scale == 1 && c->clip == 1 &&
           c->coupled_decay == 0 && config->average == 0 && !c->zero_grads;
}

void gradstep_recipe_prepare(recipe *out, const kernel_set *kernels, const gradstep_config *config,
                             step_number step, double clip) {
    unsigned traits = rule_traits(config);
    double lr = gradstep_scheduled_lr(config, step.optimizer);
    coefficients *c = &out->coefficients;
    *c = (coefficients){
        .minus_lr = (float)-lr,
        .eps = (float)config->eps,
        .beta1 = (float)config->beta1,
        .one_minus_beta1 = (float)(1 - config->beta1),
        .one_minus_beta2 = (float)(1 - config->beta2),
        .undamped_share = step.tensor == 1 ? 1 : (float)(1 - config->dampening),
        .history_bits = step.tensor == 1 ? 0 : UINT32_MAX,
        .nesterov = config->nesterov,
        .eps_inside = config->eps_inside,
        .zero_grads = config->zero_grads,
        .grad_scale = (float)config->grad_scale,
        .clip = (float)clip,
        .grads = config->grads,
        .weights = config->weights,
        .copy = config->copy,
        .noise_key = scramble(scramble(config->seed + 1) + step.tensor),
    };

    if (traits & CORRECTS_BIAS) {
        /* m/a / (sqrt(v/b) + eps) = sqrt(b)/a * m / (sqrt(v) + eps * sqrt(b)) */
        double root = sqrt(1 - power(config->beta2, step.tensor));
        c->minus_lr = (float)(-lr * root / (1 - power(config->beta1, step.tensor)));
        c->eps = (float)(config->eps * root);
    }
    if (traits & DECOUPLES_DECAY)
        c->decoupled_decay = (float)(lr * config->weight_decay);
    else
        c->coupled_decay = (float)config->weight_decay;
    if (traits & ONLY_AVERAGES)
        c->sample_share = (float)newest_share(config->beta1, config->start, step.tensor);
    if (config->average != 0)
        c->average_share = (float)newest_share(config->average, config->start, step.tensor);

    const rule_kernels *rule = &kernels->rules[config->rule];
    out->run = is_plain(config, c) ? rule->plain : rule->general[config->state];
}
