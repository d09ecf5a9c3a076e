#include "machine/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "machine/system.h"
#include "platform.h"
#include "text.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

static uint64_t lower(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* The numbers after those labels; one that is missing counts as 0. */
static uint64_t sum_of(const char *folder, const char *name, const char *const labels[]) {
    uint64_t sum = 0;
    for (; *labels; labels++) {
        uint64_t number = gradstep_platform_read_number(folder, name, *labels);
        if (number != UINT64_MAX) sum += number;
    }
    return sum;
}

/* Version 1 of cgroups counts those below this one under total_, and version 2 always. */
static uint64_t free_in_cgroup(const char *folder) {
    static const struct {
        const char *usage, *cached[3];
    } versions[] = {
        {"memory.current", {"\nactive_file ", "\ninactive_file "}},
        {"memory.usage_in_bytes", {"\ntotal_active_file ", "\ntotal_inactive_file "}},
    };
    uint64_t left = gradstep_platform_cgroup_memory(folder);
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        uint64_t used = gradstep_platform_read_number(folder, versions[i].usage, "");
        if (used == UINT64_MAX) continue;
        used -= lower(used, sum_of(folder, "memory.stat", versions[i].cached));
        left -= lower(left, used);
    }
    return left;
}

static uint64_t free_in_machine(uint64_t total_bytes) {
#ifdef __APPLE__
    unsigned percent = 100;
    sysctlbyname("kern.memorystatus_level", &percent, &(size_t){sizeof percent}, NULL, 0);
    return total_bytes / 100 * percent;
#else
    uint64_t kib = gradstep_platform_read_number(system_root(), "proc/meminfo", "MemAvailable:");
    return kib < total_bytes / 1024 ? kib * 1024 : total_bytes;
#endif
}

memory_size memory_of_host(void) {
    uint64_t total = gradstep_platform_memory_bytes(system_root());
    return (memory_size){
        total, lower(free_in_machine(total),
                     gradstep_platform_cgroup_minimum(system_root(), "memory", free_in_cgroup))};
}

/* hwloc reports a mere preference for a node as a binding, so this asks Linux. Its list of mappings
 * starts like "55d0c0de0000 bind:0-1 file=...", or with "bind=static:0-1". */
hwloc_nodeset_t memory_nodes(hwloc_topology_t topology) {
    hwloc_nodeset_t nodes = hwloc_bitmap_alloc_full();
    char text[PLATFORM_TEXT_BYTES], list[256];
    gradstep_platform_read_text(system_root(), "proc/self/numa_maps", text);
    bool is_bound = sscanf(text, "%*s bind:%255s", list) == 1 ||
                    sscanf(text, "%*s bind=%*[^:]:%255s", list) == 1;
    if (is_bound) hwloc_bitmap_list_sscanf(nodes, list);
    hwloc_bitmap_and(nodes, nodes, hwloc_topology_get_allowed_nodeset(topology));
    return nodes;
}

memory_size memory_of_nodes(hwloc_topology_t topology, hwloc_const_nodeset_t nodes) {
    static const char *const total[] = {" MemTotal:", NULL};
    static const char *const available[] = {
        " MemFree:", " Active(file):", " Inactive(file):", " SReclaimable:", NULL};
    memory_size size = {0};
    for (int node = -1; (node = hwloc_bitmap_next(nodes, node)) >= 0;) {
        short_text name = text_format("sys/devices/system/node/node%d/meminfo", node);
        size.total_bytes += 1024 * sum_of(system_root(), name.text, total);
        size.free_bytes += 1024 * sum_of(system_root(), name.text, available);
    }
    bool has_all = hwloc_bitmap_isincluded(hwloc_topology_get_topology_nodeset(topology), nodes);
    return has_all || size.total_bytes == 0 ? (memory_size){UINT64_MAX, UINT64_MAX} : size;
}

/* Since Linux 6.8 each size has its own setting, which may inherit the general one. Before, there
 * was only the largest size. */
static bool offers_huge_pages(const char *folder, uint64_t bytes, bool is_largest) {
    char text[PLATFORM_TEXT_BYTES];
    short_text own = text_format("hugepages-%" PRIu64 "kB/enabled", bytes / 1024);
    gradstep_platform_read_text(folder, own.text, text);
    if (*text ? strstr(text, "[inherit]") != NULL : is_largest)
        gradstep_platform_read_text(folder, "enabled", text);
    return strstr(text, "[always]") || strstr(text, "[madvise]");
}

uint64_t memory_page_bytes(uint64_t mapping_bytes) {
    short_text folder = text_format("%s/sys/kernel/mm/transparent_hugepage", system_root());
    uint64_t largest = gradstep_platform_read_number(folder.text, "hpage_pmd_size", "");
    uint64_t small = (uint64_t)sysconf(_SC_PAGESIZE);
    for (uint64_t bytes = largest; largest != UINT64_MAX && bytes > small; bytes /= 2)
        if (bytes <= mapping_bytes && offers_huge_pages(folder.text, bytes, bytes == largest))
            return bytes;
    return small;
}
