#include "machine/microarchitecture.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The x86 numbers are those that Linux goes by. Of AMD's ranges, the first that fits counts. */
static const struct {
    unsigned long family, first_model, last_model;
    const char *name;
} amd[] = {
    {0x17, 0x00, 0x2f, "Zen 1"}, {0x17, 0x50, 0x5f, "Zen 1"}, {0x17, 0x30, 0xaf, "Zen 2"},
    {0x19, 0x10, 0x1f, "Zen 4"}, {0x19, 0x00, 0x5f, "Zen 3"}, {0x19, 0x60, 0xaf, "Zen 4"},
    {0x1a, 0x50, 0x5f, "Zen 6"}, {0x1a, 0x00, 0x7f, "Zen 5"}, {0x1a, 0xd0, 0xd7, "Zen 5"},
    {0x1a, 0x80, 0xef, "Zen 6"},
};

/* Family 6. */
static const struct {
    const char *name;
    unsigned long models[4];
} intel[] = {
    {"Nehalem", {0x1a, 0x1e, 0x1f, 0x2e}},
    {"Westmere", {0x25, 0x2c, 0x2f}},
    {"Sandy Bridge", {0x2a, 0x2d}},
    {"Ivy Bridge", {0x3a, 0x3e}},
    {"Haswell", {0x3c, 0x3f, 0x45, 0x46}},
    {"Broadwell", {0x3d, 0x47, 0x4f, 0x56}},
    {"Skylake", {0x4e, 0x55, 0x5e}},
    {"Kaby Lake", {0x8e, 0x9e}},
    {"Comet Lake", {0xa5, 0xa6}},
    {"Ice Lake", {0x6a, 0x6c, 0x7d, 0x7e}},
    {"Tiger Lake", {0x8c, 0x8d}},
    {"Rocket Lake", {0xa7}},
    {"Alder Lake", {0x97, 0x9a, 0xbe}},
    {"Raptor Lake", {0xb7, 0xba, 0xbf}},
    {"Meteor Lake", {0xaa, 0xac}},
    {"Lunar Lake", {0xbd}},
    {"Arrow Lake", {0xc5, 0xc6}},
    {"Sapphire Rapids", {0x8f}},
    {"Emerald Rapids", {0xcf}},
    {"Granite Rapids", {0xad, 0xae}},
    {"Sierra Forest", {0xaf}},
};

/* Apple's cores come here only under Linux. In a virtual machine their part is 0, and under older
 * versions of macOS so is their implementer. */
static const struct {
    unsigned long implementer, part;
    const char *maker, *name;
} arm[] = {
    {0x41, 0xd03, "Arm", "Cortex-A53"},         {0x41, 0xd05, "Arm", "Cortex-A55"},
    {0x41, 0xd07, "Arm", "Cortex-A57"},         {0x41, 0xd08, "Arm", "Cortex-A72"},
    {0x41, 0xd09, "Arm", "Cortex-A73"},         {0x41, 0xd0b, "Arm", "Cortex-A76"},
    {0x41, 0xd41, "Arm", "Cortex-A78"},         {0x41, 0xd42, "Arm", "Cortex-A78AE"},
    {0x41, 0xd4b, "Arm", "Cortex-A78C"},        {0x41, 0xd46, "Arm", "Cortex-A510"},
    {0x41, 0xd80, "Arm", "Cortex-A520"},        {0x41, 0xd47, "Arm", "Cortex-A710"},
    {0x41, 0xd4d, "Arm", "Cortex-A715"},        {0x41, 0xd81, "Arm", "Cortex-A720"},
    {0x41, 0xd87, "Arm", "Cortex-A725"},        {0x41, 0xd44, "Arm", "Cortex-X1"},
    {0x41, 0xd4c, "Arm", "Cortex-X1C"},         {0x41, 0xd48, "Arm", "Cortex-X2"},
    {0x41, 0xd4e, "Arm", "Cortex-X3"},          {0x41, 0xd82, "Arm", "Cortex-X4"},
    {0x41, 0xd85, "Arm", "Cortex-X925"},        {0x41, 0xd0c, "Arm", "Neoverse N1"},
    {0x41, 0xd49, "Arm", "Neoverse N2"},        {0x41, 0xd8e, "Arm", "Neoverse N3"},
    {0x41, 0xd40, "Arm", "Neoverse V1"},        {0x41, 0xd4f, "Arm", "Neoverse V2"},
    {0x41, 0xd84, "Arm", "Neoverse V3"},        {0x41, 0xd83, "Arm", "Neoverse V3AE"},
    {0x43, 0x0af, "Marvell", "ThunderX2"},      {0x46, 0x001, "Fujitsu", "A64FX"},
    {0x48, 0xd01, "HiSilicon", "Kunpeng 920"},  {0x51, 0x001, "Qualcomm", "Oryon"},
    {0x6d, 0xd49, "Azure", "Cobalt 100"},       {0xc0, 0xac3, "Ampere", "AmpereOne"},
    {0xc0, 0xac4, "Ampere", "AmpereOne A"},     {0x61, 0x000, "Virtual", "Apple silicon"},
    {0x00, 0x000, "Virtual", "Apple silicon"},  {0x61, 0x022, "Apple", "M1 Icestorm"},
    {0x61, 0x023, "Apple", "M1 Firestorm"},     {0x61, 0x024, "Apple", "M1 Pro Icestorm"},
    {0x61, 0x025, "Apple", "M1 Pro Firestorm"}, {0x61, 0x028, "Apple", "M1 Max Icestorm"},
    {0x61, 0x029, "Apple", "M1 Max Firestorm"}, {0x61, 0x032, "Apple", "M2 Blizzard"},
    {0x61, 0x033, "Apple", "M2 Avalanche"},     {0x61, 0x034, "Apple", "M2 Pro Blizzard"},
    {0x61, 0x035, "Apple", "M2 Pro Avalanche"}, {0x61, 0x038, "Apple", "M2 Max Blizzard"},
    {0x61, 0x039, "Apple", "M2 Max Avalanche"},
};

static const char *intel_name(unsigned long model, unsigned long stepping) {
    /* Three generations of server share one model. */
    if (model == 0x55 && stepping >= 5) return stepping >= 10 ? "Cooper Lake" : "Cascade Lake";
    for (size_t i = 0; i < COUNT_OF(intel); i++)
        for (size_t j = 0; j < COUNT_OF(intel->models); j++)
            if (model && intel[i].models[j] == model) return intel[i].name;
    return "";
}

const char *microarchitecture_of_x86(const char *vendor, unsigned long family, unsigned long model,
                                     unsigned long stepping) {
    if (strcmp(vendor, "GenuineIntel") == 0 && family == 6) return intel_name(model, stepping);
    for (size_t i = 0; strcmp(vendor, "AuthenticAMD") == 0 && i < COUNT_OF(amd); i++)
        if (amd[i].family == family && amd[i].first_model <= model && model <= amd[i].last_model)
            return amd[i].name;
    return "";
}

const char *microarchitecture_of_arm(unsigned long implementer, unsigned long part,
                                     const char **maker) {
    for (size_t i = 0; i < COUNT_OF(arm); i++) {
        if (arm[i].implementer != implementer || arm[i].part != part) continue;
        *maker = arm[i].maker;
        return arm[i].name;
    }
    return "";
}
