#include "machine/machine.h"

#include <errno.h>
#include <math.h>

#include "cli.h"
#include "machine/ranks.h"
#include "machine/system.h"
#include "machine/team.h"
#include "platform.h"
#include "text.h"

enum {
    MASK_WORDS = 128,               /* 8192 CPUs, the most that Linux supports */
    GUESSED_CACHE_BYTES = 64 << 20, /* generous, so that the sweep still ends in DRAM */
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
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_topology_cpuset(topology));
    return cpus;
}

static uint32_t fewest_of_any_rank(double threads) {
    return (uint32_t)-ranks_max(-fmax(threads, 1));
}

static void count_resources(machine *host) {
    ranks_gathered neighbours = ranks_gather(RANKS_ON_THIS_HOST, "", 1);
    host->host_ranks = neighbours.count;
    free(neighbours.items);

    double quota = gradstep_platform_cpu_quota("");
    double allowed = fmin(quota / host->host_ranks, team_default_size());
    host->cores = (uint32_t)fmin(topology_cores(host->topology, host->host_cpus), quota);
    host->numa_nodes = topology_numa_nodes(host->topology, host->host_cpus);
    host->threads_in_all =
        fewest_of_any_rank(fmin(topology_cores(host->topology, host->own_cpus), allowed));
    host->threads_in_node = fewest_of_any_rank(
        fmin(topology_cores_in_first_node(host->topology, host->own_cpus), allowed));
    host->cpus_in_rank = fewest_of_any_rank(fmin(hwloc_bitmap_weight(host->own_cpus), quota));
    host->memory_bytes = gradstep_platform_memory_bytes("");
    host->free_bytes = system_free_memory_bytes("");
    host->page_bytes = system_page_bytes();
}

bool machine_open(machine *host, pin_policy pin, core_kind kind) {
    *host = (machine){.pin = pin};
    if (hwloc_topology_init(&host->topology) != 0 || hwloc_topology_load(host->topology) != 0)
        cli_exit(CLI_FAILED, "cannot read this machine's topology: %s", strerror(errno));
    host->own_cpus = given_cpus(host->topology);
    topology_keep_kind(host->topology, host->own_cpus, kind);
    bool has_none = hwloc_bitmap_iszero(host->own_cpus);
    if (has_none)
        cli_error("--cores %s: none of the CPUs that this process may use is of that kind",
                  core_kind_names[kind]);
    if (ranks_any(has_none)) return false;

    host->host_cpus = hwloc_bitmap_dup(host->own_cpus);
    team_share alike = merge_over_host(host->host_cpus);
    topology_keep_part(host->topology, host->own_cpus, alike.index, alike.count);
    if (hwloc_set_cpubind(host->topology, host->own_cpus, HWLOC_CPUBIND_THREAD) != 0 &&
        pin != PIN_NONE) {
        cli_error("warning: threads can't be pinned here (%s), so the rows say pin=none",
                  strerror(errno));
        host->pin = PIN_NONE;
    }
    host->order = topology_order(host->topology, host->own_cpus, host->pin);
    count_resources(host);
    host->identity = identity_of(host->topology);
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
    reach reached = {.core_kind = topology_kind_name(
                         host->topology, host->pin == PIN_NONE ? host->host_cpus : cpus)};
    if (ranks_index() == ranks_host_leader())
        reached.caches = topology_caches(host->topology, cpus);
    hwloc_bitmap_free(cpus);
    ranks_add(reached.caches.bytes, CACHE_LEVELS);

    /* On many cores, the L2s together can outgrow the L3. */
    const uint64_t *bytes = reached.caches.bytes;
    reached.last_level_bytes = bytes[2] > bytes[1] ? bytes[2] : bytes[1];
    if (reached.last_level_bytes == 0) reached.last_level_bytes = GUESSED_CACHE_BYTES;
    return reached;
}

static void describe_caches(const machine *host, FILE *out) {
    cache_sizes all = topology_caches(host->topology, host->host_cpus);
    fputs("Caches    ", out);
    for (int level = 0; level < CACHE_LEVELS; level++)
        if (all.bytes[level])
            fprintf(out, "L%d %s, ", level + 1, text_bytes((double)all.bytes[level]).text);
    bool has_any = all.bytes[0] || all.bytes[1] || all.bytes[2];
    fputs(has_any ? "in total\n" : "none that the system shows, so every level reads DRAM\n", out);
}

void machine_describe(const machine *host, FILE *out) {
    const char *design = host->identity.microarchitecture;
    fprintf(out, "CPU       %s (%s%s%s)%s\n", host->identity.cpu, design, *design ? ", " : "",
            host->identity.arch,
            host->identity.emulated ? ", emulated: its times say nothing of a real CPU" : "");
    int cpus = hwloc_bitmap_weight(host->host_cpus);
    const char *kind = topology_kind_name(host->topology, host->host_cpus);
    fprintf(out, "Cores     %u%s%s, with %s, in %s\n", host->cores, kind ? " " : "",
            kind ? kind : "", text_count((uint64_t)cpus, "hardware thread").text,
            text_count(host->numa_nodes, "NUMA node").text);
    describe_caches(host, out);
    fprintf(out, "Memory    %s, in pages of up to %s\n",
            text_bytes((double)host->memory_bytes).text, text_bytes((double)host->page_bytes).text);

    fputs("Variants ", out);
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++)
        if (gradstep_variant_available(variant))
            fprintf(out, " %s", gradstep_variant_name(variant));

    fprintf(out, "\nPinning   %s", pin_names[host->pin]);
    const int listed = 16, own = hwloc_bitmap_weight(host->own_cpus);
    for (int i = 0; host->pin != PIN_NONE && i < own && i < listed; i++)
        fprintf(out, "%s %u", i == 0 ? ", to CPUs" : "", host->order[i]);
    fputs(host->pin != PIN_NONE && own > listed ? " ...\n" : "\n", out);
    if (ranks_launched())
        fprintf(out, "Ranks     %u, with %u on this host\n", ranks_count(), host->host_ranks);
}
