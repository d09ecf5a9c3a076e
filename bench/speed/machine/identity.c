#include "machine/identity.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "machine/core_kinds.h"
#include "machine/microarchitecture.h"
#include "machine/system.h"

static unsigned long number(const char *text) { return strtoul(text, NULL, 0); }

/* Before 2.11.2, hwloc doesn't read them on aarch64. Later, it has one pair for a whole package. */
void identity_add_arm_numbers(hwloc_topology_t topology) {
    FILE *in = fopen(text_format("%s/proc/cpuinfo", system_root()).text, "r");
    hwloc_obj_t cpu = NULL;
    for (char line[4096], value[16]; in && fgets(line, sizeof line, in);) {
        if (sscanf(line, "processor : %15s", value) == 1)
            cpu = hwloc_get_pu_obj_by_os_index(topology, (unsigned)number(value));
        if (cpu && sscanf(line, "CPU implementer : %15s", value) == 1)
            hwloc_obj_add_info(cpu, "CPUImplementer", value);
        if (cpu && sscanf(line, "CPU part : %15s", value) == 1)
            hwloc_obj_add_info(cpu, "CPUPart", value);
    }
    if (in) fclose(in);
}

/* hwloc keeps these on the package, or on the machine if it has none. */
static const char *cpu_info(hwloc_obj_t cpu, const char *key) {
    for (hwloc_obj_t at = cpu; at; at = at->parent) {
        const char *value = hwloc_obj_get_info_by_name(at, key);
        if (value) return value + strspn(value, " ");
    }
    return "";
}

static void add_name(char list[IDENTITY_BYTES], const char *name) {
    size_t length = strlen(list);
    if (*name)
        snprintf(list + length, IDENTITY_BYTES - length, "%s%.48s", length ? " + " : "", name);
}

/* An Arm core gives only two numbers, and no name. A hybrid is "Arm Cortex-X925 + Cortex-A725". */
static void name_arm_cores(identity *found, hwloc_obj_t const cpus[], size_t count) {
    *found->cpu = '\0';
    const char *last_maker = "", *last_part = "";
    for (size_t i = 0; i < count; i++) {
        const char *implementer = cpu_info(cpus[i], "CPUImplementer"), *maker = "",
                   *part = cpu_info(cpus[i], "CPUPart");
        if (strcmp(part, last_part) == 0) continue;
        const char *design = microarchitecture_of_arm(number(implementer), number(part), &maker);
        short_text name = text_format("%s %s", maker, design);
        if (strcmp(maker, last_maker) == 0) name = text_format("%s", design);
        if (!*design) name = text_format("Arm implementer %s part %s", implementer, part);
        add_name(found->cpu, name.text);
        add_name(found->microarchitecture, design);
        last_maker = maker;
        last_part = part;
    }
}

/* One of `cpus` for each kind of core among them, from the fastest. Returns their number. */
static size_t one_of_each_kind(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                               hwloc_obj_t found[CORE_SPEEDS]) {
    size_t count = 0;
    for (core_speed speed = 0; speed < CORE_SPEEDS; speed++) {
        hwloc_cpuset_t alike = hwloc_bitmap_dup(cpus);
        core_kinds_keep_speed(topology, alike, speed);
        found[count] = hwloc_get_obj_inside_cpuset_by_type(topology, alike, HWLOC_OBJ_PU, 0);
        count += found[count] != NULL;
        hwloc_bitmap_free(alike);
    }
    return count;
}

static void name_architecture(identity *found, hwloc_obj_t cpu) {
    struct utsname system = {0};
    uname(&system);
    const char *name = cpu_info(cpu, "Architecture");
    if (!*name) name = system.machine;
    snprintf(found->arch, sizeof found->arch, "%.64s",
             strcmp(name, "arm64") == 0 ? "aarch64" : name);
}

/* Whole-system qemu and Rosetta say so in the name. On Arm, qemu is part 'Q' of implementer 0;
 * Apple's hypervisor gives implementer 0 to real cores too. */
static bool is_emulated(const identity *found) {
    return system_is_emulated() || strstr(found->cpu, "QEMU TCG") ||
           strstr(found->cpu, "VirtualApple") ||
           (number(found->implementer) == 0 && number(found->part) == 'Q');
}

identity identity_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    hwloc_obj_t kinds[CORE_SPEEDS];
    size_t kind_count = one_of_each_kind(topology, cpus, kinds);
    hwloc_obj_t fastest = kinds[0];
    identity found = {.family = cpu_info(fastest, "CPUFamilyNumber"),
                      .model = cpu_info(fastest, "CPUModelNumber"),
                      .stepping = cpu_info(fastest, "CPUStepping"),
                      .implementer = cpu_info(fastest, "CPUImplementer"),
                      .part = cpu_info(fastest, "CPUPart")};
    const char *name = cpu_info(fastest, "CPUModel");
    snprintf(found.cpu, sizeof found.cpu, "%s", *name ? name : "unknown CPU");
    for (char *end = strchr(found.cpu, '\0'); end > found.cpu && end[-1] == ' ';) *--end = '\0';
    add_name(found.microarchitecture,
             microarchitecture_of_x86(cpu_info(fastest, "CPUVendor"), number(found.family),
                                      number(found.model), number(found.stepping)));
    name_architecture(&found, fastest);
    /* An emulator of x86-64 may pass on the numbers of its Arm host. */
    if (*found.part && strcmp(found.arch, "x86_64") != 0) name_arm_cores(&found, kinds, kind_count);
    found.emulated = is_emulated(&found);
    return found;
}

short_text identity_label(const identity *found, uint32_t cores) {
    short_text label =
        text_format("%s%s (%s)", found->emulated ? "emulated " : "",
                    *found->microarchitecture ? found->microarchitecture : found->cpu,
                    text_count(cores, "core").text);
    for (char *comma; (comma = strchr(label.text, ','));) *comma = ' ';
    return label;
}
