/* The tensors of well-known models, in the order in which PyTorch lists them. */
#ifndef BUILT_IN_H
#define BUILT_IN_H

#include "workload.h"

/* The default sweep runs the first of them, which fit any machine. */
enum { BUILT_IN_DEFAULTS = 4 };

/* NULL past the last one. */
const char *built_in_name(size_t index);

/* The model of this name, in any letter case; or NULL. */
typedef struct {
    const char *name;
    void (*build)(workload *model);
} built_in;

const built_in *built_in_find(const char *name);

#endif
