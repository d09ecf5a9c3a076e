#include "config/config.h"

#include "error.h"

#include <stdio.h>
#include <string.h>

enum { INITIALIZED = 0x67737465 };

#define RULE_NAME(name, constant, ...) [constant] = #name,
static const char *const rule_names[] = {FOR_EACH_RULE(RULE_NAME)};

#define RULE_DEFAULTS(name, constant, traits, first_beta, second_beta, decay)                      \
    [constant] = {.initialized = INITIALIZED,                                                      \
                  .rule = (constant),                                                              \
                  .lr = 1e-3,                                                                      \
                  .beta1 = (first_beta),                                                           \
                  .beta2 = (second_beta),                                                          \
                  .eps = 1e-8,                                                                     \
                  .weight_decay = (decay),                                                         \
                  .grad_scale = 1,                                                                 \
                  .grads = GRADSTEP_FORMAT_F32,                                                    \
                  .weights = GRADSTEP_FORMAT_F32,                                                  \
                  .state = GRADSTEP_FORMAT_F32},
static const gradstep_config defaults[] = {FOR_EACH_RULE(RULE_DEFAULTS)};

const char *gradstep_version(void) { return GRADSTEP_VERSION; }

/* Raise it with any change to the pinned digests. */
unsigned gradstep_arithmetic_revision(void) { return 2; }

const char *gradstep_rule_name(gradstep_rule rule) {
    return (size_t)rule < RULE_COUNT ? rule_names[rule] : NULL;
}

gradstep_status gradstep_config_init(gradstep_config *config, gradstep_rule rule) {
    if (!config) return IS_NULL(config);
    if (!gradstep_rule_name(rule)) return INVALID("there is no rule number %d", (int)rule);
    *config = defaults[rule];
    return GRADSTEP_OK;
}

bool gradstep_option_is_default(const option *which, const gradstep_config *config) {
    return !gradstep_option_differs(which, config, &defaults[config->rule]);
}

gradstep_status gradstep_option_check_applies(const option *which, const gradstep_config *config) {
    if (!which->applies || which->applies(config)) return GRADSTEP_OK;
    return INVALID("%s doesn't use %s here: it is for %s", rule_names[config->rule], which->name,
                   which->applies_to);
}

static gradstep_status check_option(const option *which, const gradstep_config *config) {
    option_value value = gradstep_option_get(which, config);
    if (gradstep_option_allows(which, value)) return gradstep_option_check_applies(which, config);
    char text[32];
    (void)snprintf(text, sizeof text, "%g", value.real + (double)value.whole);
    return gradstep_option_refuse_value(which, text);
}

static gradstep_status check_schedule(const gradstep_config *config) {
    bool exponential = config->schedule == GRADSTEP_SCHEDULE_EXPONENTIAL;
    if (config->schedule != GRADSTEP_SCHEDULE_CONSTANT && config->decay_steps == 0)
        return INVALID("this schedule needs decay_steps, of 1 or more");
    if (decays_at_a_rate(config) && config->decay_rate == 0)
        return INVALID("this schedule needs a decay_rate above 0");
    if (exponential && config->decay_rate > 1)
        return INVALID("decay_rate can't be %g: schedule=exponential takes at most 1",
                       config->decay_rate);
    return GRADSTEP_OK;
}

gradstep_status gradstep_config_check(const gradstep_config *config) {
    if (!config) return INVALID("the config is NULL");
    if (config->initialized != INITIALIZED || !gradstep_rule_name(config->rule))
        return INVALID("the config is not initialized, or has no such rule: start it with "
                       "gradstep_config_init or gradstep_config_parse");
    if (memcmp(config->reserved, defaults->reserved, sizeof config->reserved) != 0)
        return INVALID("the config's reserved space is not zero: it may be from a newer gradstep");
    uint64_t left = gradstep_options_that_differ(config, &defaults[config->rule]);
    for (; left; left &= left - 1) {
        gradstep_status status =
            check_option(gradstep_option_at((size_t)__builtin_ctzll(left)), config);
        if (status != GRADSTEP_OK) return status;
    }
    return check_schedule(config);
}

gradstep_status gradstep_config_check_runnable(const gradstep_config *config) {
    gradstep_status status = gradstep_config_check(config);
    if (status != GRADSTEP_OK || gradstep_variant_available(config->variant)) return status;
    return FAIL(GRADSTEP_ERROR_UNSUPPORTED, "this CPU can't run variant %s (its best is %s)",
                gradstep_variant_name(config->variant),
                gradstep_variant_name(gradstep_variant_best()));
}

gradstep_status gradstep_config_check_needs_no_norm(const gradstep_config *config) {
    if (!needs_norm(config)) return GRADSTEP_OK;
    return INVALID("a part of a step can't do %s, which needs all gradients: use gradstep_step, or "
                   "put your own factor into grad_scale",
                   config->clip_norm != 0 ? "clip_norm" : "skip_nonfinite");
}
