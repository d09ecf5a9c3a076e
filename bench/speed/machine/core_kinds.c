/* hwloc's own kinds are bins of equal frequency. Cores of one design often fall into several, since
 * makers let the best ones of a chip run faster. This joins such bins. */
#include "machine/core_kinds.h"

#include <stdbool.h>
#include <string.h>

#include "cli.h"
#include "text.h"

const char *const core_kind_names[] = {"performance", "efficiency", "any", NULL};
const char *const core_speed_names[CORE_SPEEDS] = {"performance", "intermediate", "efficiency"};

/* On a hybrid CPU, each CPU's userdata points to one of these. */
static const core_speed speeds[CORE_SPEEDS] = {SPEED_FASTEST, SPEED_BETWEEN, SPEED_SLOWEST};

typedef struct {
    hwloc_cpuset_t cpus;
    double capacity, top_mhz; /* 0 where unknown; the first is Linux's measure of a core's speed */
    int rank;                 /* hwloc's, from the slowest */
    short_text design;
} bin;

static const char *find_info(const struct hwloc_info_s *infos, unsigned count, const char *name) {
    for (unsigned i = 0; i < count; i++)
        if (strcmp(infos[i].name, name) == 0) return infos[i].value;
    return "";
}

static bin read_bin(hwloc_topology_t topology, int rank) {
    bin found = {.cpus = hwloc_bitmap_alloc(), .rank = rank};
    struct hwloc_info_s *infos = NULL;
    unsigned count = 0;
    hwloc_cpukinds_get_info(topology, (unsigned)rank, found.cpus, NULL, &count, &infos, 0);
    found.capacity = strtod(find_info(infos, count, "LinuxCapacity"), NULL);
    found.top_mhz = strtod(find_info(infos, count, "FrequencyMaxMHz"), NULL);

    hwloc_obj_t cpu = hwloc_get_obj_inside_cpuset_by_type(topology, found.cpus, HWLOC_OBJ_PU, 0);
    hwloc_obj_t l2 = cpu ? hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L2CACHE, cpu) : NULL;
    found.design = text_format("%s %s %.0f", find_info(infos, count, "CoreType"),
                               cpu ? find_info(cpu->infos, cpu->infos_count, "CPUPart") : "",
                               l2 ? (double)l2->attr->cache.size : 0);
    return found;
}

/* hwloc gives up on ranking bins that share a base frequency. */
static int fastest_first(const void *left, const void *right) {
    const bin *a = left, *b = right;
    if (a->capacity != b->capacity) return a->capacity > b->capacity ? -1 : 1;
    if (a->top_mhz != b->top_mhz) return a->top_mhz > b->top_mhz ? -1 : 1;
    return b->rank - a->rank;
}

/* Favoured cores are some percent faster than the rest, and AMD's compact cores, which are like
 * its others in all else, some 30% slower. macOS gives no figures, and its bins are designs. */
static bool is_same_kind(const bin *faster, const bin *slower) {
    const double near = 0.8;
    return (faster->capacity > 0 || faster->top_mhz > 0) &&
           slower->capacity >= near * faster->capacity &&
           slower->top_mhz >= near * faster->top_mhz &&
           strcmp(faster->design.text, slower->design.text) == 0;
}

static void mark(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, core_speed speed) {
    for (hwloc_obj_t cpu = NULL;
         (cpu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, cpu));)
        cpu->userdata = (void *)&speeds[speed];
}

void core_kinds_find(hwloc_topology_t topology) {
    int count = hwloc_cpukinds_get_nr(topology, 0), last_kind = 0;
    if (count < 2) return;
    bin *bins = cli_allocate((size_t)count, sizeof *bins);
    for (int i = 0; i < count; i++) bins[i] = read_bin(topology, i);
    qsort(bins, (size_t)count, sizeof *bins, fastest_first);
    for (int i = 1; i < count; i++) last_kind += !is_same_kind(&bins[i - 1], &bins[i]);
    for (int i = 0, kind = 0; i < count; i++) {
        kind += i > 0 && !is_same_kind(&bins[i - 1], &bins[i]);
        core_speed unless_fastest = kind == last_kind ? SPEED_SLOWEST : SPEED_BETWEEN;
        if (last_kind > 0) mark(topology, bins[i].cpus, kind == 0 ? SPEED_FASTEST : unless_fastest);
        hwloc_bitmap_free(bins[i].cpus);
    }
    free(bins);
}

core_speed core_kinds_speed(hwloc_obj_t cpu) {
    return cpu->userdata ? *(const core_speed *)cpu->userdata : SPEED_FASTEST;
}

void core_kinds_keep_speed(hwloc_topology_t topology, hwloc_cpuset_t cpus, core_speed speed) {
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));)
        if (core_kinds_speed(cpu) != speed) hwloc_bitmap_clr(cpus, cpu->os_index);
}

void core_kinds_keep(hwloc_topology_t topology, hwloc_cpuset_t cpus, core_kind kind) {
    if (kind != CORES_ANY)
        core_kinds_keep_speed(topology, cpus,
                              kind == CORES_PERFORMANCE ? SPEED_FASTEST : SPEED_SLOWEST);
}

const char *core_kinds_name(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    hwloc_obj_t first = hwloc_get_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, 0);
    if (!first->userdata) return NULL;
    for (hwloc_obj_t cpu = first;
         (cpu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, cpu));)
        if (core_kinds_speed(cpu) != core_kinds_speed(first)) return "mixed";
    return core_speed_names[core_kinds_speed(first)];
}
