/* Whatever takes steps: one of the library's variants, a plugin, or the ceiling. */
#ifndef CONTENDER_H
#define CONTENDER_H

#include <gradstep_plugin.h>

typedef enum { CONTENDER_VARIANT, CONTENDER_PLUGIN, CONTENDER_CEILING } contender_kind;

typedef struct {
    contender_kind kind;
    const char *name;
    const gradstep_plugin *calls; /* NULL for a variant */
    gradstep_variant variant;
} contender;

contender contender_variant(gradstep_variant variant);

/* Exits if the file is not a plugin of this version. */
contender contender_load(const char *path);

#endif
