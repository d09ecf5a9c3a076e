/* The table of options, and what makes a config valid. */
#ifndef GRADSTEP_CONFIG_H
#define GRADSTEP_CONFIG_H

#include "gradstep.h"
#include "rules/list.h"

typedef enum { OPTION_REAL, OPTION_UINT64, OPTION_UINT32, OPTION_FLAG, OPTION_CHOICE } option_type;

typedef struct {
    const char *name;
    size_t field; /* its offset in gradstep_config */
    const char *help;
    option_type type;
    bool excludes_highest;
    /* Numbers lie in [lowest, highest], or are their default. A highest of 0 sets no limit. */
    double lowest, highest;
    const char *const *choices; /* by value; NULL where a value is not allowed */
    size_t choice_count;
    bool (*applies)(const gradstep_config *config); /* NULL: always */
    const char *applies_to;
} option;

/* A field of any type: OPTION_REAL uses `real`, the others `whole`. */
typedef struct {
    double real;
    uint64_t whole;
} option_value;

/* NULL past the last. The order is that of canonical specs. */
const option *gradstep_option_at(size_t index);

option_value gradstep_option_get(const option *which, const gradstep_config *config);
bool gradstep_option_is_default(const option *which, const gradstep_config *config);
bool gradstep_option_allows(const option *which, option_value value);

/* The errors for a value that an option doesn't take, and for an option that doesn't apply. */
gradstep_status gradstep_option_refuse_value(const option *which, const char *value);
gradstep_status gradstep_option_check_applies(const option *which, const gradstep_config *config);

gradstep_status gradstep_config_check(const gradstep_config *config);

/* The same, and that this CPU has the variant. */
gradstep_status gradstep_config_check_runnable(const gradstep_config *config);

/* For a valid config. */
static inline unsigned rule_traits(const gradstep_config *config) {
#define RULE_TRAITS(name, constant, traits, ...) [constant] = (traits),
    static const unsigned traits[] = {FOR_EACH_RULE(RULE_TRAITS)};
    return traits[config->rule];
}

static inline bool rounds_stochastically(const gradstep_config *config) {
    return config->weights != GRADSTEP_FORMAT_F32 || config->state != GRADSTEP_FORMAT_F32;
}

static inline bool needs_norm(const gradstep_config *config) {
    return config->clip_norm != 0 || config->skip_nonfinite;
}

#endif
