/* What to call the processor, and whether it is a real one. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include <hwloc.h>

#include "text.h"

enum { IDENTITY_BYTES = 128 };

typedef struct {
    char cpu[IDENTITY_BYTES], arch[IDENTITY_BYTES];
    const char *microarchitecture;

    /* As the topology has them, and for as long. Like the one above, "" where unknown. */
    const char *family, *model, *stepping, *implementer, *part;
    bool emulated;
} identity;

identity identity_of(hwloc_topology_t topology);

/* "Zen 4 (2 cores)", or with the CPU's name. It has no comma, which would trip cut and awk. */
short_text identity_label(const identity *found, uint32_t cores);

#endif
