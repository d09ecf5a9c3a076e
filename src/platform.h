/* What depends on the operating system. The programs use it too, so that it is written once. */
#ifndef GRADSTEP_PLATFORM_H
#define GRADSTEP_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `root` goes before /proc and /sys: "" for this machine, a folder in tests. */

/* The container's CPU quota in whole CPUs, at least 1; UINT32_MAX without one. */
uint32_t gradstep_platform_cpu_quota(const char *root);

/* The machine's memory, or the container's limit if that is lower. */
uint64_t gradstep_platform_memory_bytes(const char *root);

/* The same, less what other programs on the machine hold now. */
uint64_t gradstep_platform_free_memory_bytes(const char *root);

/* Zero pages that nobody has touched, huge ones where the size and the system allow; or NULL. */
void *gradstep_platform_map(size_t bytes);
void gradstep_platform_unmap(void *pages, size_t bytes);

/* The size of the pages behind a large mapping. */
size_t gradstep_platform_page_bytes(void);

/* False only if this process is known never to have started a thread. */
bool gradstep_platform_may_have_threads(void);

/* Whether this process runs inside qemu-user or valgrind. */
bool gradstep_platform_is_emulated(void);

#endif
