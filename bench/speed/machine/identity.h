/* What to call the processor, and whether it is a real one. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include <hwloc.h>

#include "text.h"

enum { IDENTITY_BYTES = 128 };

typedef struct {
    char cpu[IDENTITY_BYTES], arch[IDENTITY_BYTES], microarchitecture[IDENTITY_BYTES];

    /* Of the fastest core, for as long as the topology has them. Like the last above, "" where
     * unknown. */
    const char *family, *model, *stepping, *implementer, *part;
    bool emulated;
} identity;

/* Gives each Arm CPU of the topology its own CPUImplementer and CPUPart. */
void identity_add_arm_numbers(hwloc_topology_t topology);

identity identity_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* "Zen 4 (2 cores)", or with the CPU's name. It has no comma, which would trip cut and awk. */
short_text identity_label(const identity *found, uint32_t cores);

#endif
