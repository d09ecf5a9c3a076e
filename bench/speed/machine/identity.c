#include "machine/identity.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "machine/microarchitecture.h"
#include "machine/system.h"

/* hwloc keeps these on the package, or on the machine if it has none. */
static const char *cpu_info(hwloc_topology_t topology, const char *key) {
    for (hwloc_obj_t at = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); at; at = at->parent) {
        const char *value = hwloc_obj_get_info_by_name(at, key);
        if (value) return value + strspn(value, " ");
    }
    return "";
}

static unsigned long number(const char *text) { return strtoul(text, NULL, 0); }

/* An Arm core gives only two numbers, and no name. */
static void name_arm_core(identity *found) {
    const char *maker = NULL;
    found->microarchitecture =
        microarchitecture_of_arm(number(found->implementer), number(found->part), &maker);
    if (maker)
        snprintf(found->cpu, IDENTITY_BYTES, "%s %s", maker, found->microarchitecture);
    else
        snprintf(found->cpu, IDENTITY_BYTES, "Arm implementer %s part %s", found->implementer,
                 found->part);
}

identity identity_of(hwloc_topology_t topology) {
    identity found = {.family = cpu_info(topology, "CPUFamilyNumber"),
                      .model = cpu_info(topology, "CPUModelNumber"),
                      .stepping = cpu_info(topology, "CPUStepping"),
                      .implementer = cpu_info(topology, "CPUImplementer"),
                      .part = cpu_info(topology, "CPUPart")};
    const char *name = cpu_info(topology, "CPUModel");
    snprintf(found.cpu, sizeof found.cpu, "%s", *name ? name : "unknown CPU");
    for (char *end = strchr(found.cpu, '\0'); end > found.cpu && end[-1] == ' ';) *--end = '\0';
    found.microarchitecture =
        microarchitecture_of_x86(cpu_info(topology, "CPUVendor"), number(found.family),
                                 number(found.model), number(found.stepping));
    if (*found.implementer && *found.part) name_arm_core(&found);

    struct utsname system;
    if (uname(&system) == 0) snprintf(found.arch, sizeof found.arch, "%.64s", system.machine);

    /* Whole-system qemu and Rosetta say so in the name; on Arm, implementer 0 means software. */
    found.emulated = system_is_emulated() || strstr(found.cpu, "QEMU TCG") ||
                     strstr(found.cpu, "VirtualApple") ||
                     (*found.implementer && number(found.implementer) == 0);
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
