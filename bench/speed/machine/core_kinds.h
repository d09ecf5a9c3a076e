/* Which cores of a hybrid CPU are its fast ones. */
#ifndef CORE_KINDS_H
#define CORE_KINDS_H

#include <hwloc.h>

typedef enum { CORES_PERFORMANCE, CORES_EFFICIENCY, CORES_ANY } core_kind;
extern const char *const core_kind_names[];

typedef enum { SPEED_FASTEST, SPEED_BETWEEN, SPEED_SLOWEST, CORE_SPEEDS } core_speed;
extern const char *const core_speed_names[CORE_SPEEDS];

/* Notes each CPU's speed in the topology, for the calls below. Call identity_add_arm_numbers first.
 */
void core_kinds_find(hwloc_topology_t topology);

/* Cores that are all alike count as the fastest. */
core_speed core_kinds_speed(hwloc_obj_t cpu);

/* Keeps the fastest kind of core, or the slowest. */
void core_kinds_keep(hwloc_topology_t topology, hwloc_cpuset_t cpus, core_kind kind);
void core_kinds_keep_speed(hwloc_topology_t topology, hwloc_cpuset_t cpus, core_speed speed);

/* One of core_speed_names, or "mixed"; NULL if the machine has one kind. */
const char *core_kinds_name(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

#endif
