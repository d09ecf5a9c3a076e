#include "machine/topology.h"

#include "cli.h"

const char *const pin_names[] = {"packed", "spread", "none", NULL};

static hwloc_obj_t next_cpu(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                            hwloc_obj_t previous) {
    return hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, previous);
}

/* 0 for the first CPU of its core among `cpus`, 1 for that one's SMT sibling, and so on. */
static unsigned sibling_number(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                               hwloc_obj_t cpu) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
    unsigned number = 0;
    for (hwloc_obj_t other = cpu->prev_cousin;
         core && other && hwloc_bitmap_isset(core->cpuset, other->os_index);
         other = other->prev_cousin)
        number += (unsigned)hwloc_bitmap_isset(cpus, other->os_index);
    return number;
}

static int node_of(hwloc_obj_t cpu) { return hwloc_bitmap_first(cpu->nodeset); }

static unsigned node_position(hwloc_topology_t topology, hwloc_obj_t cpu) {
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology, (unsigned)node_of(cpu));
    return node ? node->logical_index : 0;
}

/* CPUs are sorted by these, the first deciding first. */
enum { BY_SIBLING, BY_NODE, BY_KIND, BY_PLACE_IN_SLICE, BY_SLICE_IN_NODE, BY_POSITION, SORT_KEYS };
typedef struct {
    unsigned keys[SORT_KEYS];
    hwloc_obj_t cpu, l3;
} seat;

static int compare_seats(const void *left, const void *right) {
    const seat *a = left, *b = right;
    for (int key = 0; key < SORT_KEYS; key++)
        if (a->keys[key] != b->keys[key]) return a->keys[key] < b->keys[key] ? -1 : 1;
    return 0;
}

/* Numbers a seat after the last one like it, so that sorting deals them out over the NUMA nodes,
 * and within those over the L3 slices. */
static void number_for_spreading(seat *seats, size_t index) {
    seat *own = &seats[index];
    while (index-- > 0) {
        const seat *last = &seats[index];
        if (last->keys[BY_SIBLING] != own->keys[BY_SIBLING] ||
            last->keys[BY_KIND] != own->keys[BY_KIND] || node_of(last->cpu) != node_of(own->cpu))
            continue;
        bool same_slice = last->l3 == own->l3;
        own->keys[BY_PLACE_IN_SLICE] = same_slice ? last->keys[BY_PLACE_IN_SLICE] + 1 : 0;
        own->keys[BY_SLICE_IN_NODE] = last->keys[BY_SLICE_IN_NODE] + !same_slice;
        return;
    }
}

unsigned *topology_order(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, pin_policy pin) {
    seat *seats = cli_allocate((size_t)hwloc_bitmap_weight(cpus), sizeof *seats);
    size_t count = 0;
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(topology, cpus, cpu)); count++) {
        seats[count] = (seat){
            .keys = {[BY_SIBLING] = sibling_number(topology, cpus, cpu),
                     [BY_NODE] = pin == PIN_PACKED ? node_position(topology, cpu) : 0,
                     [BY_KIND] = core_kinds_speed(cpu),
                     [BY_POSITION] = cpu->logical_index},
            .cpu = cpu,
            .l3 = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, cpu),
        };
        /* Left to itself, the system spreads threads too. */
        if (pin != PIN_PACKED) number_for_spreading(seats, count);
    }
    qsort(seats, count, sizeof *seats, compare_seats);
    unsigned *order = cli_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = seats[i].cpu->os_index;
    free(seats);
    return order;
}

void topology_keep_part(hwloc_topology_t topology, hwloc_cpuset_t cpus, unsigned index,
                        unsigned parts) {
    unsigned cores = topology_cores(topology, cpus);
    bool by_core = cores >= parts;
    unsigned units = by_core ? cores : (unsigned)hwloc_bitmap_weight(cpus);
    unsigned first = units * index / parts, end = units * (index + 1) / parts, seen = 0;
    hwloc_cpuset_t all = hwloc_bitmap_dup(cpus);
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(topology, all, cpu));) {
        seen += !by_core || sibling_number(topology, all, cpu) == 0;
        unsigned unit = seen - 1;
        if (unit != first && (unit < first || unit >= end)) hwloc_bitmap_clr(cpus, cpu->os_index);
    }
    hwloc_bitmap_free(all);
}

unsigned topology_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    unsigned cores = 0;
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(topology, cpus, cpu));)
        cores += sibling_number(topology, cpus, cpu) == 0;
    return cores;
}

unsigned topology_numa_nodes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    hwloc_nodeset_t nodes = hwloc_bitmap_alloc();
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(topology, cpus, cpu));)
        if (node_of(cpu) >= 0) hwloc_bitmap_set(nodes, (unsigned)node_of(cpu));
    int count = hwloc_bitmap_weight(nodes);
    hwloc_bitmap_free(nodes);
    return count > 1 ? (unsigned)count : 1;
}

unsigned topology_cores_in_first_node(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    unsigned cores = 0;
    int node = node_of(next_cpu(topology, cpus, NULL));
    for (hwloc_obj_t cpu = NULL; (cpu = next_cpu(topology, cpus, cpu));)
        cores += node_of(cpu) == node && sibling_number(topology, cpus, cpu) == 0;
    return cores;
}

cache_sizes topology_caches(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    static const hwloc_obj_type_t types[CACHE_LEVELS] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                                         HWLOC_OBJ_L3CACHE};
    cache_sizes sizes = {0};
    for (int level = 0; level < CACHE_LEVELS; level++)
        for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_covering_cpuset_by_type(
                                            topology, cpus, types[level], cache));)
            sizes.bytes[level] += cache->attr->cache.size;
    return sizes;
}

/* The guesses are generous: too large a one costs time, and too small a one a wrong result. */
uint64_t topology_last_level_bytes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    const uint64_t system_cache_bytes = 64 << 20, l3_bytes_a_core = 4 << 20;
    cache_sizes shown = topology_caches(topology, cpus);
    uint64_t cores = topology_cores(topology, cpus), bytes = 0;
    /* Ampere and Apple have a cache before their memory that their systems don't list. */
    if (shown.bytes[2] == 0) bytes = system_cache_bytes;
    /* A virtual machine may show one chiplet's L3 for the cores of all chiplets. */
    if (cores > 1 && hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_L3CACHE) == 1)
        bytes = cores * l3_bytes_a_core;
    /* On many cores, the L2s together can outgrow the L3. */
    for (int level = 1; level < CACHE_LEVELS; level++)
        if (shown.bytes[level] > bytes) bytes = shown.bytes[level];
    return bytes;
}
