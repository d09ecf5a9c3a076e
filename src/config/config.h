/* Defaults, and what makes a config valid. */
#ifndef GRADSTEP_CONFIG_H
#define GRADSTEP_CONFIG_H

#include "config/options.h"
#include "config/traits.h"

bool gradstep_option_is_default(const option *which, const gradstep_config *config);

/* Fails for an option that the config's rule, formats or schedule don't use. */
gradstep_status gradstep_option_check_applies(const option *which, const gradstep_config *config);

gradstep_status gradstep_config_check(const gradstep_config *config);

/* The same, and that this CPU has the variant. */
gradstep_status gradstep_config_check_runnable(const gradstep_config *config);

/* For whatever updates only some of the parameters. */
gradstep_status gradstep_config_check_needs_no_norm(const gradstep_config *config);

#endif
