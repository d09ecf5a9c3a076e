/* The configs that tests go through. They follow from the library's lists of rules and variants. */
#ifndef CASES_H
#define CASES_H

#include "check.h"

gradstep_config config_from(const char *spec);

/* Valid until the next call. */
const char *spec_of(const gradstep_config *config);

/* Adds those of "key=value,..." that the config takes and doesn't have yet. */
void add_options(gradstep_config *config, const char *pairs);

/* Every rule with every format and extra, and with a rate and an eps large enough that a wrong
 * formula shows. False past the last. */
bool nth_case(size_t index, gradstep_config *config);

/* The variants that this CPU has, starting from scalar; GRADSTEP_VARIANT_AUTO after the last. */
gradstep_variant next_variant(gradstep_variant variant);

#define FOR_EACH_VARIANT(variant)                                                                  \
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; (variant) != GRADSTEP_VARIANT_AUTO;   \
         (variant) = next_variant(variant))

/* Emulated floating point is a hundred times slower, so the longest tests then do less. */
static inline bool is_emulated(void) { return getenv("MESON_EXE_WRAPPER") != NULL; }

/* How many threads a large step must use when it is asked for these. */
uint32_t threads_granted(uint32_t asked);

/* Enough that a step is worth a thread for each this many. */
enum { PARAMETERS_A_THREAD = 1 << 17 };

#endif
