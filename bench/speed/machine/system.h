/* The system that this process runs on. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>

/* What goes before /proc and /sys: "", or the copy of a machine's files that hwloc reads. */
const char *system_root(void);

/* Whether this process runs inside qemu-user or valgrind. */
bool system_is_emulated(void);

#endif
