#include "machine/description.h"

#include <gradstep.h>

#include "machine/memory.h"
#include "machine/ranks.h"

static void print_cpu(const identity *cpu, FILE *out) {
    const char *design = strstr(cpu->cpu, cpu->microarchitecture) ? "" : cpu->microarchitecture;
    fprintf(out, "CPU       %s (%s%s%s)%s\n", cpu->cpu, design, *design ? ", " : "", cpu->arch,
            cpu->emulated ? ", emulated: its times say nothing of a real CPU" : "");
}

/* "6 performance + 8 efficiency", or "14" where all are alike. */
static void print_cores(const machine *host, FILE *out) {
    bool is_hybrid = core_kinds_name(host->topology, host->host_cpus);
    const char *before = "Cores     ";
    for (core_speed speed = 0; speed < CORE_SPEEDS; speed++) {
        hwloc_cpuset_t alike = hwloc_bitmap_dup(host->host_cpus);
        core_kinds_keep_speed(host->topology, alike, speed);
        unsigned cores = topology_cores(host->topology, alike);
        hwloc_bitmap_free(alike);
        if (cores == 0) continue;
        fprintf(out, "%s%u", before, cores);
        if (is_hybrid) fprintf(out, " %s", core_speed_names[speed]);
        before = " + ";
    }
    fprintf(out, ", with %s, in %s\n",
            text_count((uint64_t)hwloc_bitmap_weight(host->host_cpus), "hardware thread").text,
            text_count(host->numa_nodes, "NUMA node").text);
    if (host->why_fewer_threads)
        fprintf(out, "Threads   at most %u by default, because of %s\n", host->threads_in_all,
                host->why_fewer_threads);
}

static void print_caches(const machine *host, FILE *out) {
    cache_sizes all = topology_caches(host->topology, host->host_cpus);
    fputs("Caches    ", out);
    for (int level = 0; level < CACHE_LEVELS; level++)
        if (all.bytes[level])
            fprintf(out, "L%d %s, ", level + 1, text_bytes((double)all.bytes[level]).text);
    bool has_any = all.bytes[0] || all.bytes[1] || all.bytes[2];
    fputs(has_any ? "over all these cores\n" : "none that the system shows\n", out);
}

static void print_memory(const machine *host, FILE *out) {
    fprintf(out, "Memory    %s, with %s free%s, in pages of %s",
            text_bytes((double)host->memory_bytes).text, text_bytes((double)host->free_bytes).text,
            host->host_ranks > 1 ? " for each rank" : "",
            text_bytes((double)host->page_bytes).text);
    uint64_t largest = memory_page_bytes(UINT64_MAX);
    if (largest > host->page_bytes)
        fprintf(out, ", or of %s for data that large", text_bytes((double)largest).text);
    fputc('\n', out);
}

static void print_variants(FILE *out) {
    fputs("Variants ", out);
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++)
        if (gradstep_variant_available(variant))
            fprintf(out, " %s", gradstep_variant_name(variant));
    fputs(" (the instruction sets that gradstep can use here)\n", out);
}

static void print_pinning(const machine *host, FILE *out) {
    static const char *const meanings[] = {[PIN_PACKED] =
                                               "threads fill one L3 cache before the next",
                                           [PIN_SPREAD] = "threads use all L3 caches evenly",
                                           [PIN_NONE] = "the system places the threads"};
    fprintf(out, "Pinning   %s (%s)", pin_names[host->pin], meanings[host->pin]);
    const int listed = 16, own = hwloc_bitmap_weight(host->own_cpus);
    for (int i = 0; host->pin != PIN_NONE && i < own && i < listed; i++)
        fprintf(out, "%s %u", i == 0 ? ", to CPUs" : "", host->order[i]);
    fputs(host->pin != PIN_NONE && own > listed ? " ...\n" : "\n", out);
}

void description_print(const machine *host, FILE *out) {
    print_cpu(&host->identity, out);
    print_cores(host, out);
    print_caches(host, out);
    print_memory(host, out);
    print_variants(out);
    print_pinning(host, out);
    if (ranks_launched())
        fprintf(out, "Ranks     %u, with %u on this host\n", ranks_count(), host->host_ranks);
}
