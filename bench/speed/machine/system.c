#include "machine/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform.h"

enum { TEXT_BYTES = 4096 };

/* A file that can't be read is empty. */
static char *read_start(const char *folder, const char *name, char text[TEXT_BYTES]) {
    snprintf(text, TEXT_BYTES, "%s/%s", folder, name);
    FILE *in = fopen(text, "r");
    text[in ? fread(text, 1, TEXT_BYTES - 1, in) : 0] = '\0';
    if (in) fclose(in);
    return text;
}

uint64_t system_free_memory_bytes(const char *root) {
    static const char label[] = "MemAvailable:";
    char text[TEXT_BYTES];
    const char *line = strstr(read_start(root, "proc/meminfo", text), label);
    uint64_t available = line ? strtoull(line + strlen(label), NULL, 10) * 1024 : UINT64_MAX;
    uint64_t allowed = gradstep_platform_memory_bytes(root);
    return available < allowed ? available : allowed;
}

uint64_t system_page_bytes(void) {
    static const char folder[] = "/sys/kernel/mm/transparent_hugepage";
    char text[TEXT_BYTES];
    uint64_t huge = strtoull(read_start(folder, "hpage_pmd_size", text), NULL, 10);
    bool is_refused = huge == 0 || strstr(read_start(folder, "enabled", text), "[never]");
    return is_refused ? (uint64_t)sysconf(_SC_PAGESIZE) : huge;
}

/* They disguise the first of these links, and not the second. */
bool system_is_emulated(void) {
    char claimed[PATH_MAX] = "", actual[PATH_MAX] = "";
    return readlink("/proc/self/exe", claimed, sizeof claimed - 1) > 0 &&
           readlink("/proc/thread-self/exe", actual, sizeof actual - 1) > 0 &&
           strcmp(claimed, actual) != 0;
}
