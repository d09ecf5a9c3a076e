#include "machine/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *system_root(void) {
    const char *copy = getenv("HWLOC_FSROOT");
    return copy ? copy : "";
}

/* They disguise the first of these links, and not the second. */
bool system_is_emulated(void) {
    char claimed[PATH_MAX] = "", actual[PATH_MAX] = "";
    return readlink("/proc/self/exe", claimed, sizeof claimed - 1) > 0 &&
           readlink("/proc/thread-self/exe", actual, sizeof actual - 1) > 0 &&
           strcmp(claimed, actual) != 0;
}
