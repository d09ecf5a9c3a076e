/* What the library needs of the operating system. The programs borrow these too. */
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

/* The start of FOLDER/NAME, in `text`. A file that can't be read is empty. */
enum { PLATFORM_TEXT_BYTES = 4096 };
char *gradstep_platform_read_text(const char *folder, const char *name,
                                  char text[PLATFORM_TEXT_BYTES]);

/* The number after `label` in such a file; UINT64_MAX if there is none. */
uint64_t gradstep_platform_read_number(const char *folder, const char *name, const char *label);

/* The least that `limit_in` gives for the folders of this process's cgroup and of those above it.
 */
uint64_t gradstep_platform_cgroup_minimum(const char *root, const char *controller,
                                          uint64_t (*limit_in)(const char *folder));

/* The limit on memory in one such folder. */
uint64_t gradstep_platform_cgroup_memory(const char *folder);

/* Zero pages that nobody has touched, huge ones where the size and the system allow; or NULL. */
void *gradstep_platform_map(size_t bytes);
void gradstep_platform_unmap(void *pages, size_t bytes);

/* A clock that only goes forward, for differences. */
uint64_t gradstep_platform_clock_ns(void);

/* False only if this process is known never to have started a thread. */
bool gradstep_platform_may_have_threads(void);

#endif
