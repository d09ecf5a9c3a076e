#include "tensor/kernel_call.h"

#include "config/schedule.h"
#include "config/traits.h"
#include "tuning/loop_choice.h"

#include <float.h>
#include <math.h>

/* The newest sample's share in an average that has `step` samples. */
static double newest_share(double beta, gradstep_start start, uint64_t step) {
    if (start == GRADSTEP_START_CORRECTED) return (1 - beta) / (1 - power(beta, step));
    return start == GRADSTEP_START_FIRST && step == 1 ? 1 : 1 - beta;
}

static averaging averaging_with(double share) {
    bool from_sample = share > 0.5;
    return (averaging){(float)(from_sample ? share - 1 : share), from_sample};
}

/* The share of each weight that this step takes off, for a mean of `decay`. A decay of a few units
 * in a weight's last place, or less, would be rounded the same way at every step, unless the rest
 * of the step varies: it doesn't under lion, or a gradient of zero. So such a decay varies itself,
 * evenly over four to eight units. If it is too small for that, only some steps take one. */
static double varied_decay(double decay, uint64_t step) {
    const double large_enough = 0x1p-17, spread = 0x1p-21;
    if (decay >= large_enough) return decay;
    /* Multiples of the golden ratio cover 0 to 1 evenly, over any run of steps. */
    double place = (double)(step * GOLDEN_RATIO_BITS) * 0x1p-64;
    if (decay >= spread / 2) return decay + spread * (0.5 - place);
    double share_of_steps = decay / (spread / 2);
    return place < share_of_steps ? spread * (1 - place / share_of_steps) : 0;
}

static unsigned extras_of(const gradstep_config *config, const coefficients *c) {
    unsigned traits = rule_traits(config);
    bool is_rare = c->grads == GRADSTEP_FORMAT_F16 || c->copy == GRADSTEP_FORMAT_F16 ||
                   c->clip != 1 || favours_sample(traits, c) || c->average.from_sample ||
                   (traits & ONLY_AVERAGES && c->is_first_step);
    return (c->grad_scale != 1 || c->zero_grads ? SCALED : 0) |
           (c->coupled_decay != 0 ? COUPLED_DECAY : 0) |
           (c->nesterov || c->eps_inside || c->decays || c->may_lack_averages ? RULE_OPTION : 0) |
           (c->keeps_average ? AVERAGE : 0) | (c->grads == GRADSTEP_FORMAT_BF16 ? BF16_GRADS : 0) |
           (c->weights == GRADSTEP_FORMAT_BF16 ? BF16_WEIGHTS : 0) |
           (c->splits_master ? SPLIT_MASTER : 0) |
           (c->copy == GRADSTEP_FORMAT_BF16 ? BF16_COPY : 0) |
           (config->state == GRADSTEP_FORMAT_BF16 ? BF16_STATE : 0) |
           (config->state == GRADSTEP_FORMAT_INT8 ? INT8_STATE : 0) | (is_rare ? ANYTHING_ELSE : 0);
}

/* A kernel that scales its gradients serves a scale of 1 too, unless one that doesn't is listed
 * before it. NULL if there is none. */
static const special_kernel *find_special(const kernel_set *kernels, gradstep_rule rule,
                                          unsigned extras) {
    if (extras == 0) return &kernels->special[rule];
    for (size_t i = RULE_COUNT; i < kernels->special_count; i++) {
        const special_kernel *found = &kernels->special[i];
        if (found->rule == rule && found->extras == (extras | (found->extras & SCALED)) &&
            found->forms[GRADSTEP_LOOP_X4])
            return found;
    }
    return NULL;
}

static void choose_kernel(kernel_call *call, const kernel_set *kernels,
                          const gradstep_config *config, gradstep_loop form) {
    const special_kernel *special =
        find_special(kernels, config->rule, extras_of(config, &call->coefficients));
    call->form = GRADSTEP_LOOP_X4;
    call->run = kernels->general[config->rule][config->state];
    if (!special) return;
    gradstep_loop wanted = config->loop ? config->loop : form;
    if (!config->loop && !special->forms[wanted])
        wanted = gradstep_loop_default(kernels, special, &call->coefficients);
    call->is_steady &= wanted != GRADSTEP_LOOP_AUTO;
    if (special->forms[wanted]) call->form = wanted;
    call->run = special->forms[call->form];
}

/* It leaves out some that do settle, such as a bias correction after many thousand steps. */
static bool is_steady(const gradstep_config *config, step_number step) {
    unsigned traits = rule_traits(config);
    double slowest_average =
        traits & ONLY_AVERAGES && config->beta1 > config->average ? config->beta1 : config->average;
    return step.tensor > 1 && step.optimizer >= config->warmup_steps &&
           config->schedule == GRADSTEP_SCHEDULE_CONSTANT && config->clip_norm == 0 &&
           !(traits & CORRECTS_BIAS) && !(traits & DECOUPLES_DECAY && config->weight_decay != 0) &&
           !rounds_stochastically(config) &&
           (slowest_average == 0 || 1 - power(slowest_average, step.tensor) == 1);
}

void gradstep_call_prepare(kernel_call *out, const kernel_set *kernels,
                           const gradstep_config *config, step_number step, double clip,
                           gradstep_loop form) {
    unsigned traits = rule_traits(config);
    double lr = gradstep_scheduled_lr(config, step.optimizer);
    coefficients *c = &out->coefficients;
    *c = (coefficients){
        .minus_lr = (float)-lr,
        .eps = (float)config->eps,
        .beta1 = (float)config->beta1,
        .by_beta1 = averaging_with(1 - config->beta1),
        .by_beta2 = averaging_with(1 - config->beta2),
        .first_history = config->start == GRADSTEP_START_ZERO ? 0 : NO_AVERAGE,
        .is_first_step = step.tensor == 1,
        .may_lack_averages = traits & ONLY_AVERAGES && !step.follows_good_step,
        .nesterov = config->nesterov,
        .eps_inside = config->eps_inside,
        .zero_grads = config->zero_grads,
        .keeps_average = config->average != 0,
        .splits_master = config->master == GRADSTEP_MASTER_SPLIT,
        .grad_scale = (float)config->grad_scale,
        .clip = (float)clip,
        .grads = config->grads,
        .weights = config->weights,
        .copy = config->copy,
    };

    if (fabs(config->grad_scale * clip) >= FLT_MIN) {
        c->grad_scale = (float)(config->grad_scale * clip);
        c->clip = 1;
    }
    if (traits & CORRECTS_BIAS) {
        /* m/a / (sqrt(v/b) + eps) = sqrt(b)/a * m / (sqrt(v) + eps * sqrt(b)) */
        double root = sqrt(1 - power(config->beta2, step.tensor));
        c->minus_lr = (float)(-lr * root / (1 - power(config->beta1, step.tensor)));
        c->eps = (float)(config->eps * root);
    }
    if (config->rule == GRADSTEP_LION) c->beta1_odds = (float)(config->beta1 / (1 - config->beta1));
    if (config->rule == GRADSTEP_HEAVY_BALL) {
        /* Its m starts as the first gradient. */
        c->gain = step.tensor == 1 ? 1 : (float)((1 - config->dampening) / (1 - config->beta1));
        if (step.tensor == 1) c->by_beta1 = averaging_with(1);
    }
    if (rounds_stochastically(config)) {
        uint64_t seed_key = scramble(config->seed + 1);
        c->noise_key = scramble(seed_key + step.tensor);
        /* All elements share it. The steps spread it evenly, so no common error builds up. */
        c->fine_noise = (uint32_t)((seed_key + step.tensor * GOLDEN_RATIO_BITS) >> 52);
    }
    if (traits & DECOUPLES_DECAY)
        c->minus_decay = (float)-varied_decay(lr * config->weight_decay, step.tensor);
    else
        c->coupled_decay = (float)config->weight_decay;
    c->decays = config->rule == GRADSTEP_LION && c->minus_decay != 0;
    if (traits & ONLY_AVERAGES)
        c->by_beta1 = averaging_with(newest_share(config->beta1, config->start, step.tensor));
    if (config->average != 0)
        c->average = averaging_with(newest_share(config->average, config->start, step.tensor));

    out->state = config->state;
    out->starts_on_tiles = has_compact_arrays(config);
    out->is_steady = is_steady(config, step);
    choose_kernel(out, kernels, config, form);
}

static bool run_part(const kernel_call *call, const piece *tensor, size_t begin, size_t count) {
    const coefficients *c = &call->coefficients;
    piece part = {
        .weights = element_at(tensor->weights, c->weights, begin),
        .grads = element_at(tensor->grads, c->grads, begin),
        .copy = element_at(tensor->copy, c->copy, begin),
        .m = element_at(tensor->m, call->state, begin),
        .v = element_at(tensor->v, call->state, begin),
        .average = element_at(tensor->average, GRADSTEP_FORMAT_F32, begin),
        .remainder = element_at(tensor->remainder, GRADSTEP_FORMAT_BF16, begin),
        .count = count,
        .offset = tensor->offset + begin,
        .id = tensor->id,
    };
    return call->run(c, &part);
}

/* How many parameters to take first, so that the vectors after them straddle no cache line. Buffers
 * from malloc start 16 bytes into one. */
static size_t parameters_before_line(const kernel_call *call, const piece *tensor, size_t begin) {
    const void *state = tensor->m ? tensor->m : tensor->v;
    if (call->starts_on_tiles ||
        (state && offset_in_line(state) != offset_in_line(tensor->weights)))
        return 0;
    size_t offset = offset_in_line((const float *)tensor->weights + begin);
    return (CACHE_LINE_BYTES - offset) % CACHE_LINE_BYTES / sizeof(float);
}

bool gradstep_call_apply_in_parts(const kernel_call *call, const piece *tensor, size_t begin,
                                  size_t count) {
    size_t head = count >= WORTH_ALIGNING ? parameters_before_line(call, tensor, begin) : 0;
    bool head_is_good = head == 0 || run_part(call, tensor, begin, head);
    return run_part(call, tensor, begin + head, count - head) && head_is_good;
}
