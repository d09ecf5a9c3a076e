#include "config/schedule.h"

#include "config/config.h"
#include "error.h"
#include "simd/float_mode.h"

#include <math.h>

/* (1 - cos(pi x)) / 2 for x in [0, 1], as the square of a sine's Taylor series: within 1e-15. */
static double cosine_ramp(double x) {
    if (x == 1) return 1;
    double angle = x * M_PI_2;
    double series = 1;
    for (int n = 20; n > 0; n -= 2) series = 1 - series * (angle * angle / (n * (n + 1)));
    double sine = angle * series;
    return sine * sine;
}

static double between_floor_and_lr(const gradstep_config *config, double share) {
    return share * config->lr +
           (1 - share) * (config->min_lr < config->lr ? config->min_lr : config->lr);
}

double gradstep_scheduled_lr(const gradstep_config *config, uint64_t step) {
    if (step <= config->warmup_steps)
        return config->lr * ((double)step / (double)config->warmup_steps);
    if (config->schedule == GRADSTEP_SCHEDULE_CONSTANT) return config->lr;

    uint64_t done = step - config->warmup_steps - 1;
    uint64_t epoch = 1 + done / config->decay_steps;
    double left = epoch > 1 ? 0 : 1 - (double)done / (double)config->decay_steps;
    switch (config->schedule) {
    case GRADSTEP_SCHEDULE_INVERSE_TIME:
        return config->lr / (1 + config->decay_rate * (double)epoch);
    case GRADSTEP_SCHEDULE_EXPONENTIAL:
        return config->lr * power(config->decay_rate, epoch - 1);
    case GRADSTEP_SCHEDULE_INVERSE_SQRT:
        return config->lr / sqrt((double)epoch);
    case GRADSTEP_SCHEDULE_LINEAR:
        return between_floor_and_lr(config, left);
    default:
        return between_floor_and_lr(config, cosine_ramp(left));
    }
}

double gradstep_config_lr(const gradstep_config *config, uint64_t step) {
    if (gradstep_config_check(config) != GRADSTEP_OK) return NAN;
    if (step == 0) return FAIL(NAN, "there is no step 0: steps count from 1");
    float_mode host = float_mode_enter();
    volatile double lr = gradstep_scheduled_lr(config, step); /* finished before the mode changes */
    float_mode_leave(host);
    return lr;
}
