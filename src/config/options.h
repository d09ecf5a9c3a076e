/* The one table behind parsing, validation, help and canonical specs. */
#ifndef GRADSTEP_OPTIONS_H
#define GRADSTEP_OPTIONS_H

#include "gradstep.h"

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
bool gradstep_option_allows(const option *which, option_value value);

bool gradstep_option_differs(const option *which, const gradstep_config *a,
                             const gradstep_config *b);

/* A bit for each, by its index. */
uint64_t gradstep_options_that_differ(const gradstep_config *a, const gradstep_config *b);

/* The error for a value that an option doesn't take. */
gradstep_status gradstep_option_refuse_value(const option *which, const char *value);

#endif
