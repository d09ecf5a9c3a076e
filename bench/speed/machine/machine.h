/* This host, and this rank's part of it. Under MPI, all ranks make these calls together. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stdio.h>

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
    uint64_t memory_bytes, free_bytes, page_bytes;

    /* Threads in a rank; the same on all ranks. */
    uint32_t threads_in_node, threads_in_all, cpus_in_rank;
} machine;

/* False, with a message, if there is no core of that kind. Close it either way. */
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
    uint64_t last_level_bytes; /* of those; a guess where the system shows no caches */
    const char *core_kind;
} reach;

reach machine_reach(const machine *host, uint32_t threads);

void machine_describe(const machine *host, FILE *out);

#endif
