/* What to call the processor, and whether it is a real one. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include <hwloc.h>
#include <stdbool.h>

enum { IDENTITY_BYTES = 128 };

typedef struct {
    char cpu[IDENTITY_BYTES], arch[IDENTITY_BYTES];
    bool emulated;
} identity;

identity identity_of(hwloc_topology_t topology);

#endif
