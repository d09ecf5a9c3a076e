#include "reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

double reference_lr(const gradstep_config *config, uint64_t step) {
    double lr = config->lr;
    if (step <= config->warmup_steps) return lr * (double)step / (double)config->warmup_steps;
    if (config->schedule == GRADSTEP_SCHEDULE_CONSTANT) return lr;

    uint64_t done = step - 1 - config->warmup_steps;
    uint64_t epochs_done = done / config->decay_steps;
    double epoch = 1 + (double)epochs_done;
    double progress = fmin(1, (double)done / (double)config->decay_steps);
    double lowest = fmin(config->min_lr, lr), span = lr - lowest;
    switch (config->schedule) {
    case GRADSTEP_SCHEDULE_INVERSE_TIME:
        return lr / (1 + config->decay_rate * epoch);
    case GRADSTEP_SCHEDULE_EXPONENTIAL:
        return lr * pow(config->decay_rate, epoch - 1);
    case GRADSTEP_SCHEDULE_INVERSE_SQRT:
        return lr / sqrt(epoch);
    case GRADSTEP_SCHEDULE_LINEAR:
        return lowest + span * (1 - progress);
    default:
        return lowest + span * (1 + cos(M_PI * progress)) / 2;
    }
}

double reference_clip(const gradstep_config *config, double norm) {
    return config->clip_norm > 0 && norm > config->clip_norm ? config->clip_norm / norm : 1;
}

bool reference_is_bad(const gradstep_config *config, double grad) {
    double scaled = grad * config->grad_scale;
    return !(scaled * scaled <= FLT_MAX);
}

static double blend(double beta, double old, double sample) {
    return beta * old + (1 - beta) * sample;
}

static double correction(double beta, uint64_t t) { return 1 - pow(beta, (double)t); }

/* The average after sample t. The sum behind it is recovered from the average before. */
static double next_average(double beta, gradstep_start start, uint64_t t, double before,
                           double sample) {
    if (start == GRADSTEP_START_FIRST) return t == 1 ? sample : blend(beta, before, sample);
    if (start == GRADSTEP_START_ZERO) return blend(beta, t == 1 ? 0 : before, sample);
    double sum = t == 1 ? 0 : before * correction(beta, t - 1);
    return blend(beta, sum, sample) / correction(beta, t);
}

/* Advances m and v, and returns what lr multiplies. */
static double direction(const gradstep_config *c, uint64_t t, double g, reference_element *x) {
    switch (c->rule) {
    case GRADSTEP_MOMENTUM:
        x->m = blend(c->beta1, x->m, g);
        return x->m;
    case GRADSTEP_HEAVY_BALL:
        x->m = t == 1 ? g : c->beta1 * x->m + (1 - c->dampening) * g;
        return c->nesterov ? g + c->beta1 * x->m : x->m;
    case GRADSTEP_RMSPROP:
        x->v = blend(c->beta2, x->v, g * g);
        return g / (c->eps_inside ? sqrt(x->v + c->eps) : sqrt(x->v) + c->eps);
    case GRADSTEP_ADAGRAD:
        x->v = fmin(x->v + g * g, FLT_MAX);
        return g / (sqrt(x->v) + c->eps);
    case GRADSTEP_ADAM:
    case GRADSTEP_ADAMW:
        x->m = blend(c->beta1, x->m, g);
        x->v = blend(c->beta2, x->v, g * g);
        return x->m / correction(c->beta1, t) / (sqrt(x->v / correction(c->beta2, t)) + c->eps);
    case GRADSTEP_LION: {
        double ahead = blend(c->beta1, x->m, g);
        x->m = blend(c->beta2, x->m, g);
        return (ahead > 0) - (ahead < 0);
    }
    default:
        return g;
    }
}

void reference_update(const gradstep_config *config, const reference_step *step, double grad,
                      reference_element *x) {
    bool bad = reference_is_bad(config, grad);
    double g = bad ? 0 : grad * config->grad_scale * step->clip;

    if (config->rule == GRADSTEP_EMA) {
        /* What an element holds until its first good sample, unless averages start from zero. */
        const double no_average = -0x1p-133;
        if (step->t == 1) x->w = config->start == GRADSTEP_START_ZERO ? 0 : no_average;
        double before = x->w == no_average ? g : x->w;
        if (!bad) x->w = next_average(config->beta1, config->start, step->t, before, g);
    } else {
        if (config->rule == GRADSTEP_ADAMW || config->rule == GRADSTEP_LION)
            x->w *= 1 - step->lr * config->weight_decay;
        else
            g += config->weight_decay * x->w;
        if (!(g * g <= FLT_MAX)) g = 0;
        x->w -= step->lr * direction(config, step->t, g, x);
    }
    if (config->average > 0)
        x->average = next_average(config->average, config->start, step->t, x->average, x->w);
}

static uint16_t to_bf16(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t kept = bits >> 16, dropped = bits & 0xffff;
    if (isnan(value)) return (uint16_t)(kept | 0x40);
    return (uint16_t)(kept + (dropped > 0x8000 || (dropped == 0x8000 && kept % 2)));
}

static float from_bf16(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

static uint16_t to_f16(float value) {
    int sign = signbit(value) ? 0x8000 : 0;
    float size = fabsf(value);
    if (isnan(value)) return (uint16_t)(sign | 0x7e00);
    if (size >= 65520) return (uint16_t)(sign | 0x7c00);
    /* Counted in units of the last place, the leading bit and any carry add to the exponent. */
    int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
    int units = (int)rintf(ldexpf(size, 10 - exponent));
    return (uint16_t)(sign | ((exponent + 14) * 1024 + units));
}

static float from_f16(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? ldexpf((float)fraction, -24)
                                 : ldexpf((float)(1024 + fraction), exponent - 25);
    return bits & 0x8000 ? -size : size;
}

size_t reference_element_bytes(gradstep_format format) {
    return format == GRADSTEP_FORMAT_NONE ? 0 : format == GRADSTEP_FORMAT_F32 ? 4 : 2;
}

float reference_read(gradstep_format format, const void *buffer, size_t index) {
    if (format == GRADSTEP_FORMAT_F32) return ((const float *)buffer)[index];
    uint16_t bits = ((const uint16_t *)buffer)[index];
    return format == GRADSTEP_FORMAT_BF16 ? from_bf16(bits) : from_f16(bits);
}

void reference_write(gradstep_format format, void *buffer, size_t index, float value) {
    if (format == GRADSTEP_FORMAT_F32)
        ((float *)buffer)[index] = value;
    else if (format == GRADSTEP_FORMAT_BF16)
        ((uint16_t *)buffer)[index] = to_bf16(value);
    else
        ((uint16_t *)buffer)[index] = to_f16(value);
}
