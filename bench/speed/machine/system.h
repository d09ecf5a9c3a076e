/* What only the benchmark asks of Linux. Where its files are missing, the answers are neutral. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

/* The memory that this process may have, less what other programs hold now. `root` goes before
 * /proc and /sys: "" for this machine, a folder in tests. */
uint64_t system_free_memory_bytes(const char *root);

/* The size of the pages behind a large mapping. */
uint64_t system_page_bytes(void);

/* Whether this process runs inside qemu-user or valgrind. */
bool system_is_emulated(void);

#endif
