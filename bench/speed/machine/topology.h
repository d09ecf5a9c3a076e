/* Where threads go on a machine, and which caches they reach there. Nothing here binds a thread. */
#ifndef TOPOLOGY_H
#define TOPOLOGY_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "machine/core_kinds.h"

typedef enum { PIN_PACKED, PIN_SPREAD, PIN_NONE } pin_policy;
extern const char *const pin_names[];

enum { CACHE_LEVELS = 3 };
typedef struct {
    uint64_t bytes[CACHE_LEVELS]; /* of data, from L1; 0 for a level that isn't there */
} cache_sizes;

/* The operating system's numbers for `cpus`, in the order that threads take them: cores before SMT
 * siblings, and fast cores before slow ones, though `packed` fills a NUMA node first. The caller
 * frees the array. */
unsigned *topology_order(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, pin_policy pin);

/* Keeps part `index` of `parts`: whole cores if there are enough, and a shared CPU if it must. */
void topology_keep_part(hwloc_topology_t topology, hwloc_cpuset_t cpus, unsigned index,
                        unsigned parts);

unsigned topology_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);
unsigned topology_numa_nodes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);
unsigned topology_cores_in_first_node(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* Each cache that one of `cpus` uses, counted once. */
cache_sizes topology_caches(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* What it takes to outgrow the last of those caches, or one that the system may be hiding. */
uint64_t topology_last_level_bytes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

#endif
