#include "machine/machine.h"

#include <errno.h>
#include <math.h>

#include "cli.h"
#include "machine/memory.h"
#include "machine/ranks.h"
#include "machine/system.h"
#include "machine/team.h"
#include "platform.h"

enum {
    MASK_WORDS = 128,             /* 8192 CPUs, the most that Linux supports */
    LARGE_ARRAY_BYTES = 64 << 20, /* the least that counts as DRAM */
};

/* Widens `cpus` to those of all ranks on this host. Returns this rank's place among the ranks that
 * had the very same ones. */
static team_share merge_over_host(hwloc_cpuset_t cpus) {
    unsigned long own[MASK_WORDS], merged[MASK_WORDS] = {0};
    hwloc_bitmap_to_ulongs(cpus, MASK_WORDS, own);
    ranks_gathered all = ranks_gather(RANKS_ON_THIS_HOST, own, sizeof own);
    team_share alike = {0};
    for (uint32_t rank = 0; rank < all.count; rank++) {
        const unsigned long *mask = (unsigned long *)all.items + (size_t)rank * MASK_WORDS;
        if (rank == all.own_index) alike.index = alike.count;
        alike.count += memcmp(mask, own, sizeof own) == 0;
        for (int word = 0; word < MASK_WORDS; word++) merged[word] |= mask[word];
    }
    hwloc_bitmap_from_ulongs(cpus, MASK_WORDS, merged);
    free(all.items);
    return alike;
}

static hwloc_cpuset_t given_cpus(hwloc_topology_t topology) {
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(cpus);
    team_add_places(cpus);
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_allowed_cpuset(topology));
    return cpus;
}

static uint32_t fewest_of_any_rank(double threads) {
    return (uint32_t)-ranks_max(-fmax(threads, 1));
}

static uint32_t cores_in_part(const machine *host) {
    if (topology_numa_nodes(host->topology, host->own_cpus) > 1)
        return topology_cores_in_first_node(host->topology, host->own_cpus);
    hwloc_cpuset_t fast = hwloc_bitmap_dup(host->own_cpus);
    core_kinds_keep(host->topology, fast, CORES_PERFORMANCE);
    uint32_t cores =
        topology_cores(host->topology, hwloc_bitmap_iszero(fast) ? host->own_cpus : fast);
    hwloc_bitmap_free(fast);
    return cores;
}

static void count_threads(machine *host) {
    double quota = gradstep_platform_cpu_quota(system_root());
    team_limit openmp = team_default_limit();
    double allowed = fmax(1, fmin(quota / host->host_ranks, openmp.threads));
    double own_cores = topology_cores(host->topology, host->own_cpus);
    if (allowed < own_cores)
        host->why_fewer_threads =
            allowed == openmp.threads ? openmp.cause : "the container's CPU quota";
    host->cores = (uint32_t)fmin(topology_cores(host->topology, host->host_cpus), quota);
    host->threads_in_all = fewest_of_any_rank(fmin(own_cores, allowed));
    host->threads_in_part = fewest_of_any_rank(fmin(cores_in_part(host), allowed));
    host->cpus_in_rank = fewest_of_any_rank(fmin(hwloc_bitmap_weight(host->own_cpus), quota));
}

/* Ranks share their host's memory, and those that are bound to the same nodes share these. */
static void count_memory(machine *host) {
    hwloc_nodeset_t nodes = memory_nodes(host->topology);
    memory_size all = memory_of_host(), own = memory_of_nodes(host->topology, nodes);
    uint32_t sharers = merge_over_host(nodes).count;
    memory_size of_ranks = memory_of_nodes(host->topology, nodes);
    hwloc_bitmap_free(nodes);
    host->memory_bytes = (uint64_t)fmin((double)all.total_bytes, (double)of_ranks.total_bytes);
    host->free_bytes =
        (uint64_t)fmin((double)all.free_bytes / host->host_ranks, (double)own.free_bytes / sharers);
    host->page_bytes = memory_page_bytes(LARGE_ARRAY_BYTES);
}

/* With the CPUs that a cgroup withholds: kinds of core and hidden caches are the whole machine's.
 */
static hwloc_topology_t load_topology(void) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_load(topology) != 0)
        cli_exit(CLI_FAILED, "cannot read this machine's topology: %s", strerror(errno));
    identity_add_arm_numbers(topology);
    core_kinds_find(topology);
    return topology;
}

/* False, with a message, if that leaves the choice of a kind of core to the system. */
static bool confine_to_own_cpus(machine *host, core_kind kind) {
    if (hwloc_set_cpubind(host->topology, host->own_cpus, HWLOC_CPUBIND_THREAD) == 0) return true;
    if (kind != CORES_ANY && core_kinds_name(host->topology, host->own_cpus)) {
        cli_error(
            "--cores %s: threads can't be pinned here (%s); choose their number with --threads",
            core_kind_names[kind], strerror(errno));
        return false;
    }
    if (host->pin != PIN_NONE)
        cli_error("warning: threads can't be pinned here (%s), so the results say pin=none",
                  strerror(errno));
    host->pin = PIN_NONE;
    return true;
}

bool machine_open(machine *host, pin_policy pin, core_kind kind) {
    *host = (machine){.pin = pin, .topology = load_topology()};
    host->own_cpus = given_cpus(host->topology);
    core_kinds_keep(host->topology, host->own_cpus, kind);
    bool has_none = hwloc_bitmap_iszero(host->own_cpus);
    if (has_none)
        cli_error("--cores %s: none of the CPUs that this process may use is of that kind",
                  core_kind_names[kind]);
    if (ranks_any(has_none)) return false;

    host->host_cpus = hwloc_bitmap_dup(host->own_cpus);
    team_share alike = merge_over_host(host->host_cpus);
    topology_keep_part(host->topology, host->own_cpus, alike.index, alike.count);
    if (ranks_any(!confine_to_own_cpus(host, kind))) return false;
    host->order = topology_order(host->topology, host->own_cpus, host->pin);

    ranks_gathered neighbours = ranks_gather(RANKS_ON_THIS_HOST, "", 1);
    host->host_ranks = neighbours.count;
    free(neighbours.items);
    host->numa_nodes = topology_numa_nodes(host->topology, host->host_cpus);
    count_threads(host);
    count_memory(host);
    host->identity = identity_of(host->topology, host->host_cpus);
    host->default_label = identity_label(&host->identity, host->cores);
    return true;
}

void machine_close(machine *host) {
    free(host->order);
    hwloc_bitmap_free(host->own_cpus);
    hwloc_bitmap_free(host->host_cpus);
    hwloc_topology_destroy(host->topology);
}

/* Where threads [first, end) go. More threads than CPUs start over. */
static hwloc_cpuset_t cpus_of_threads(const machine *host, uint32_t first, uint32_t end) {
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    for (uint32_t thread = first; thread < end; thread++)
        hwloc_bitmap_set(cpus, host->order[thread % (unsigned)hwloc_bitmap_weight(host->own_cpus)]);
    return cpus;
}

static void bind_caller(const machine *host, uint32_t first, uint32_t end) {
    hwloc_cpuset_t cpus = cpus_of_threads(host, first, end);
    hwloc_set_cpubind(host->topology, host->pin == PIN_NONE ? host->own_cpus : cpus,
                      HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(cpus);
}

static void pin_thread(void *host, team_share share) {
    bind_caller(host, share.index, share.index + 1);
}

uint32_t machine_pin(const machine *host, uint32_t threads) {
    uint32_t team = team_resize(threads);
    /* A new thread starts on its creator's CPUs, where it must not have to wait for its creator. */
    machine_loosen(host, team);
    team_run(team, pin_thread, (void *)host);
    return team;
}

void machine_loosen(const machine *host, uint32_t threads) { bind_caller(host, 0, threads); }

reach machine_reach(const machine *host, uint32_t threads) {
    hwloc_cpuset_t cpus = cpus_of_threads(host, 0, threads);
    merge_over_host(cpus);
    reach reached = {.core_kind = core_kinds_name(host->topology,
                                                  host->pin == PIN_NONE ? host->host_cpus : cpus)};
    if (ranks_index() == ranks_host_leader()) {
        reached.caches = topology_caches(host->topology, cpus);
        reached.last_level_bytes = topology_last_level_bytes(host->topology, cpus);
    }
    hwloc_bitmap_free(cpus);
    ranks_add(reached.caches.bytes, CACHE_LEVELS);
    ranks_add(&reached.last_level_bytes, 1);
    return reached;
}
