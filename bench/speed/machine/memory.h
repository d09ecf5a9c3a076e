/* How much memory a run may use, and in what pages. */
#ifndef MEMORY_H
#define MEMORY_H

#include <hwloc.h>
#include <stdint.h>

/* What is free includes the cached files that the system would drop to make room. */
typedef struct {
    uint64_t total_bytes, free_bytes;
} memory_size;

/* The machine's, within the limits of this process's container. */
memory_size memory_of_host(void);

/* The NUMA nodes to which a cpuset or numactl --membind confines this process. The caller frees
 * them. */
hwloc_nodeset_t memory_nodes(hwloc_topology_t topology);

/* That of those nodes; without limit if they are all that the machine has. */
memory_size memory_of_nodes(hwloc_topology_t topology, hwloc_const_nodeset_t nodes);

/* The largest pages that the system offers for a mapping of this size. */
uint64_t memory_page_bytes(uint64_t mapping_bytes);

#endif
