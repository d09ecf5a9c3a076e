#include "machine/identity.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "machine/system.h"

/* Arm cores give only these two numbers. */
static const struct {
    unsigned long implementer, part;
    const char *name;
} arm_cores[] = {
    {0x41, 0xd03, "Arm Cortex-A53"},
    {0x41, 0xd05, "Arm Cortex-A55"},
    {0x41, 0xd08, "Arm Cortex-A72"},
    {0x41, 0xd0b, "Arm Cortex-A76"},
    {0x41, 0xd0c, "Arm Neoverse N1"},
    {0x41, 0xd49, "Arm Neoverse N2"},
    {0x41, 0xd8e, "Arm Neoverse N3"},
    {0x41, 0xd40, "Arm Neoverse V1"},
    {0x41, 0xd4f, "Arm Neoverse V2"},
    {0x41, 0xd84, "Arm Neoverse V3"},
    {0x43, 0x0af, "Marvell ThunderX2"},
    {0x46, 0x001, "Fujitsu A64FX"},
    {0x48, 0xd01, "HiSilicon Kunpeng 920"},
    {0x6d, 0xd49, "Azure Cobalt 100"},
    {0xc0, 0xac3, "AmpereOne"},
    {0xc0, 0xac4, "AmpereOne A"},
};

/* hwloc keeps these on the package, or on the machine if it has none. */
static const char *cpu_info(hwloc_topology_t topology, const char *key) {
    for (hwloc_obj_t at = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); at; at = at->parent) {
        const char *value = hwloc_obj_get_info_by_name(at, key);
        if (value) return value;
    }
    return NULL;
}

static void name_arm_core(char name[IDENTITY_BYTES], const char *implementer, const char *part) {
    snprintf(name, IDENTITY_BYTES, "Arm implementer %s part %s", implementer, part);
    for (size_t i = 0; i < sizeof arm_cores / sizeof *arm_cores; i++)
        if (arm_cores[i].implementer == strtoul(implementer, NULL, 0) &&
            arm_cores[i].part == strtoul(part, NULL, 0))
            snprintf(name, IDENTITY_BYTES, "%s", arm_cores[i].name);
}

identity identity_of(hwloc_topology_t topology) {
    identity found = {.cpu = "unknown CPU"};
    const char *model = cpu_info(topology, "CPUModel"), *part = cpu_info(topology, "CPUPart");
    const char *implementer = cpu_info(topology, "CPUImplementer");
    if (implementer && part)
        name_arm_core(found.cpu, implementer, part);
    else if (model)
        snprintf(found.cpu, sizeof found.cpu, "%s", model + strspn(model, " "));
    for (char *end = strchr(found.cpu, '\0'); end > found.cpu && end[-1] == ' ';) *--end = '\0';

    struct utsname system;
    if (uname(&system) == 0) snprintf(found.arch, sizeof found.arch, "%.64s", system.machine);

    /* Whole-system qemu and Rosetta say so in the name; on Arm, implementer 0 means software. */
    found.emulated = system_is_emulated() || strstr(found.cpu, "QEMU TCG") ||
                     strstr(found.cpu, "VirtualApple") ||
                     (implementer && strtoul(implementer, NULL, 0) == 0);
    return found;
}
