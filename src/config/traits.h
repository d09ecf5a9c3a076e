/* What follows from a valid config. */
#ifndef GRADSTEP_TRAITS_H
#define GRADSTEP_TRAITS_H

#include "gradstep.h"
#include "rules/list.h"

static inline unsigned rule_traits(const gradstep_config *config) {
#define RULE_TRAITS(name, constant, traits, ...) [constant] = (traits),
    static const unsigned traits[] = {FOR_EACH_RULE(RULE_TRAITS)};
    return traits[config->rule];
}

static inline bool has_compact_arrays(const gradstep_config *config) {
    return config->weights != GRADSTEP_FORMAT_F32 || config->state != GRADSTEP_FORMAT_F32;
}

static inline bool rounds_stochastically(const gradstep_config *config) {
    return config->state != GRADSTEP_FORMAT_F32 ||
           (config->weights != GRADSTEP_FORMAT_F32 && config->master == GRADSTEP_MASTER_NONE);
}

static inline bool decays_at_a_rate(const gradstep_config *config) {
    return config->schedule == GRADSTEP_SCHEDULE_INVERSE_TIME ||
           config->schedule == GRADSTEP_SCHEDULE_EXPONENTIAL;
}

static inline bool needs_norm(const gradstep_config *config) {
    return config->clip_norm != 0 || config->skip_nonfinite;
}

#endif
