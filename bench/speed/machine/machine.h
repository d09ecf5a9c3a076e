/* This host, and this rank's part of it. Under MPI, all ranks make these calls together. */
#ifndef MACHINE_H
#define MACHINE_H

#include "machine/identity.h"
#include "machine/topology.h"

typedef struct {
    identity identity;
    short_text default_label;
    hwloc_topology_t topology;
    hwloc_cpuset_t host_cpus; /* of all ranks here */
    hwloc_cpuset_t own_cpus;
    unsigned *order; /* own_cpus, as threads take them */
    pin_policy pin;
    uint32_t host_ranks, cores, numa_nodes;
    uint64_t memory_bytes, page_bytes;
    uint64_t free_bytes; /* this rank's share */

    /* Threads in a rank; the same on all ranks. */
    uint32_t threads_in_all, cpus_in_rank;
    uint32_t threads_in_part;      /* one NUMA node, or the fast cores of a hybrid; or else all */
    const char *why_fewer_threads; /* than this rank has cores; NULL if there are as many */
} machine;

/* False, with a message, if the run can't keep to that kind of core. Close it either way. */
bool machine_open(machine *host, pin_policy pin, core_kind kind);
void machine_close(machine *host);

/* Sizes the team, binds its threads as the policy says, and returns its size. */
uint32_t machine_pin(const machine *host, uint32_t threads);

/* Lets the main thread run on any CPU of that team until the next machine_pin, so that threads
 * which a plugin starts don't inherit a single one. */
void machine_loosen(const machine *host, uint32_t threads);

/* What the first `threads` threads of every rank reach. */
typedef struct {
    cache_sizes caches;        /* on all hosts together */
    uint64_t last_level_bytes; /* of those; a guess where the system may be hiding some */
    const char *core_kind;
} reach;

reach machine_reach(const machine *host, uint32_t threads);

#endif
