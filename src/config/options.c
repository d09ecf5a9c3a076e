#include "config/options.h"

#include "config/traits.h"
#include "error.h"

#include <inttypes.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const char *const variants[] = {"auto", "scalar", "avx2", "avx512", "neon"};
static const char *const masters[] = {"none", "split"};
static const char *const loops[] = {"auto", "x4", "x2", "x1", "r1", "r2", "r3", "r4"};
static const char *const starts[] = {"corrected", "zero", "first"};
static const char *const schedules[] = {"constant",     "inverse_time", "exponential",
                                        "inverse_sqrt", "linear",       "cosine"};
static const char *const grad_formats[] = {NULL, "f32", "bf16", "f16"};
static const char *const weight_formats[] = {NULL, "f32", "bf16"};
static const char *const copy_formats[] = {"none", NULL, "bf16", "f16"};
static const char *const state_formats[] = {NULL, "f32", "bf16", NULL, "int8"};

static bool descends(const gradstep_config *c) { return !(rule_traits(c) & ONLY_AVERAGES); }
static bool has_beta1(const gradstep_config *c) { return rule_traits(c) & TAKES_BETA1; }
static bool has_beta2(const gradstep_config *c) { return rule_traits(c) & TAKES_BETA2; }
static bool has_root(const gradstep_config *c) { return rule_traits(c) & KEEPS_V; }
static bool has_state(const gradstep_config *c) { return rule_traits(c) & (KEEPS_M | KEEPS_V); }
static bool is_heavy_ball(const gradstep_config *c) { return c->rule == GRADSTEP_HEAVY_BALL; }
static bool is_rmsprop(const gradstep_config *c) { return c->rule == GRADSTEP_RMSPROP; }
static bool has_bf16_weights(const gradstep_config *c) {
    return c->weights == GRADSTEP_FORMAT_BF16;
}
static bool averages(const gradstep_config *c) { return !descends(c) || c->average != 0; }
static bool decays(const gradstep_config *c) { return c->schedule != GRADSTEP_SCHEDULE_CONSTANT; }

static bool decays_to_a_floor(const gradstep_config *c) {
    return c->schedule == GRADSTEP_SCHEDULE_LINEAR || c->schedule == GRADSTEP_SCHEDULE_COSINE;
}

#define KEY(key, text) .name = #key, .field = offsetof(gradstep_config, key), .help = (text)
#define REAL(from, to) .type = OPTION_REAL, .lowest = (from), .highest = (to)
#define BELOW_ONE REAL(0, 1), .excludes_highest = true
#define CHOICE(names) .type = OPTION_CHOICE, .choices = (names), .choice_count = COUNT_OF(names)
#define FLAG .type = OPTION_FLAG, .highest = 1
#define ONLY(predicate, text) .applies = (predicate), .applies_to = (text)
#define NOT_EMA ONLY(descends, "the rules that descend")

/* The upper limits keep every coefficient of a step inside a float's range. */
static const option options[] = {
    {KEY(lr, "learning rate (0.001)"), REAL(0, 1e9), NOT_EMA},
    {KEY(beta1, "share of its past that the gradients' average keeps (0.9)"), BELOW_ONE,
     ONLY(has_beta1, "rules with momentum, and ema")},
    {KEY(beta2, "the same for their squares (adam 0.999, rmsprop 0.9); lion 0.99"), BELOW_ONE,
     ONLY(has_beta2, "rules with a second decay")},
    {KEY(eps, "added to the square root that divides the step (1e-8)"), REAL(1e-18, 1e9),
     ONLY(has_root, "rules that divide by a root")},
    {KEY(eps_inside, "1: rmsprop adds eps under the root"), FLAG, ONLY(is_rmsprop, "rmsprop")},
    {KEY(dampening, "share of the gradient that heavy_ball leaves out (0)"), REAL(0, 1),
     ONLY(is_heavy_ball, "heavy_ball")},
    {KEY(nesterov, "1: heavy_ball looks ahead"), FLAG, ONLY(is_heavy_ball, "heavy_ball")},
    {KEY(weight_decay, "pulls the weights toward zero (adamw 0.01, others 0)"), REAL(0, 1e9),
     NOT_EMA},
    {KEY(state, "format of the gradients' running averages: f32, bf16, int8"),
     CHOICE(state_formats), ONLY(has_state, "rules that keep state")},
    {KEY(weights, "format of the weights: f32, bf16"), CHOICE(weight_formats)},
    {KEY(master, "split: keep the 16 bits that a bf16 weight lacks (none)"), CHOICE(masters),
     ONLY(has_bf16_weights, "weights=bf16")},
    {KEY(grads, "format of the gradients: f32, bf16, f16"), CHOICE(grad_formats)},
    {KEY(grad_scale, "multiplies every gradient first (1)"), REAL(-1e30, 1e30)},
    {KEY(clip_norm, "largest norm of all gradients together (off)"), REAL(1e-9, 1e30)},
    {KEY(skip_nonfinite, "1: skip the step if a gradient is NaN, infinite or huge"), FLAG},
    {KEY(zero_grads, "1: a step leaves the gradients zero"), FLAG},
    {KEY(average, "keep a running average of the weights, with this beta (off)"), BELOW_ONE},
    {KEY(start, "how an average starts: corrected, zero, first"), CHOICE(starts),
     ONLY(averages, "ema, and any rule with average=")},
    {KEY(copy, "also write the weights as: none, bf16, f16"), CHOICE(copy_formats)},
    {KEY(schedule, "constant, inverse_time, exponential, inverse_sqrt, linear, cosine"),
     CHOICE(schedules), NOT_EMA},
    {KEY(decay_rate, "rate of the inverse_time and exponential schedules"), REAL(0, 1e9),
     ONLY(decays_at_a_rate, "schedule=inverse_time and schedule=exponential")},
    {KEY(decay_steps, "steps in an epoch; for linear and cosine, in the whole decay"),
     .type = OPTION_UINT64, ONLY(decays, "a schedule that decays")},
    {KEY(min_lr, "where the linear and cosine schedules end, if below lr (0)"), REAL(0, 1e9),
     ONLY(decays_to_a_floor, "schedule=linear and schedule=cosine")},
    {KEY(warmup_steps, "steps over which the rate rises to lr (0)"), .type = OPTION_UINT64,
     NOT_EMA},
    {KEY(seed, "of the random rounding in bf16 and int8 (0)"), .type = OPTION_UINT64},
    {KEY(variant, "instruction set: auto, scalar, avx2, avx512, neon"), CHOICE(variants)},
    {KEY(loop, "the inner loop's form, for speed only: auto, x4, x2, x1, r1, r2, r3, r4"),
     CHOICE(loops)},
    {KEY(threads, "the most threads to use (0: all that are allowed)"), .type = OPTION_UINT32,
     .highest = 4096},
};

const option *gradstep_option_at(size_t index) {
    return index < COUNT_OF(options) ? &options[index] : NULL;
}

const char *gradstep_option_name(size_t index) {
    return index < COUNT_OF(options) ? options[index].name : NULL;
}

const char *gradstep_option_help(size_t index) {
    return index < COUNT_OF(options) ? options[index].help : NULL;
}

const char *gradstep_loop_name(gradstep_loop loop) {
    return (size_t)loop < COUNT_OF(loops) ? loops[loop] : NULL;
}

const char *gradstep_variant_name(gradstep_variant variant) {
    return (size_t)variant < COUNT_OF(variants) ? variants[variant] : NULL;
}

_Static_assert(sizeof(gradstep_format) == sizeof(uint32_t), "choices are read as 32-bit fields");

option_value gradstep_option_get(const option *which, const gradstep_config *config) {
    const void *field = (const char *)config + which->field;
    switch (which->type) {
    case OPTION_REAL:
        return (option_value){.real = *(const double *)field};
    case OPTION_UINT64:
        return (option_value){.whole = *(const uint64_t *)field};
    case OPTION_FLAG:
        return (option_value){.whole = *(const unsigned char *)field};
    default:
        return (option_value){.whole = *(const uint32_t *)field};
    }
}

bool gradstep_option_differs(const option *which, const gradstep_config *a,
                             const gradstep_config *b) {
    option_value x = gradstep_option_get(which, a), y = gradstep_option_get(which, b);
    return x.real != y.real || x.whole != y.whole;
}

/* Unrolled, this is one comparison for each option. gradstep_update pays for it at every call. */
uint64_t gradstep_options_that_differ(const gradstep_config *a, const gradstep_config *b) {
    _Static_assert(COUNT_OF(options) <= 64, "a bit for each option");
    uint64_t differ = 0;
#pragma GCC unroll 64
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (gradstep_option_differs(&options[i], a, b)) differ |= (uint64_t)1 << i;
    return differ;
}

bool gradstep_option_allows(const option *which, option_value value) {
    if (which->type == OPTION_CHOICE)
        return value.whole < which->choice_count && which->choices[value.whole];
    if (which->type != OPTION_REAL)
        return which->highest == 0 || value.whole <= (uint64_t)which->highest;
    if (value.real == which->highest) return !which->excludes_highest;
    return value.real >= which->lowest && value.real < which->highest;
}

gradstep_status gradstep_option_refuse_value(const option *which, const char *value) {
    gradstep_error_set("%s can't be \"%.64s\": it takes ", which->name, value);
    if (which->type == OPTION_REAL) {
        gradstep_error_append("a number from %g to %s%g", which->lowest,
                              which->excludes_highest ? "below " : "", which->highest);
    } else if (which->type == OPTION_CHOICE) {
        const char *separator = "one of ";
        for (size_t i = 0; i < which->choice_count; i++) {
            if (!which->choices[i]) continue;
            gradstep_error_append("%s%s", separator, which->choices[i]);
            separator = ", ";
        }
    } else if (which->type == OPTION_FLAG) {
        gradstep_error_append("0 or 1");
    } else {
        gradstep_error_append("a whole number from 0 to %" PRIu64,
                              which->highest != 0 ? (uint64_t)which->highest : UINT64_MAX);
    }
    return GRADSTEP_ERROR_INVALID;
}
