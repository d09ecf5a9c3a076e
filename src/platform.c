/* Where Linux's files under /proc and /sys are missing, there is no limit and no huge page. */
#include "platform.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
bool gradstep_platform_may_have_threads(void) { return !__libc_single_threaded; }
#else
bool gradstep_platform_may_have_threads(void) { return true; }
#endif

enum { TEXT_BYTES = PLATFORM_TEXT_BYTES, HUGE_PAGE_BYTES = 2 << 20 };

static uint64_t lower(uint64_t a, uint64_t b) { return a < b ? a : b; }

char *gradstep_platform_read_text(const char *folder, const char *name,
                                  char text[PLATFORM_TEXT_BYTES]) {
    int path_length = snprintf(text, TEXT_BYTES, "%s/%s", folder, name);
    int file = path_length < TEXT_BYTES ? open(text, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* "max", -1 and nothing at all mean that there is no limit. */
static uint64_t parse_limit(const char *text) {
    return text && *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : UINT64_MAX;
}

uint64_t gradstep_platform_read_number(const char *folder, const char *name, const char *label) {
    char text[TEXT_BYTES];
    const char *found = strstr(gradstep_platform_read_text(folder, name, text), label);
    if (!found) return UINT64_MAX;
    found += strlen(label);
    return parse_limit(found + strspn(found, " "));
}

static uint64_t read_limit(const char *folder, const char *name) {
    return gradstep_platform_read_number(folder, name, "");
}

static uint64_t whole_cpus(uint64_t quota, uint64_t period) {
    return quota == UINT64_MAX || period == UINT64_MAX || period == 0 ? UINT64_MAX : quota / period;
}

/* Of one cgroup, of version 1 or 2. */
static uint64_t cpu_limit(const char *folder) {
    char text[TEXT_BYTES];
    char *period = gradstep_platform_read_text(folder, "cpu.max", text);
    const char *quota = strsep(&period, " ");
    return lower(whole_cpus(parse_limit(quota), parse_limit(period)),
                 whole_cpus(read_limit(folder, "cpu.cfs_quota_us"),
                            read_limit(folder, "cpu.cfs_period_us")));
}

/* Past memory.high, Linux all but stops a process that keeps using its pages. */
uint64_t gradstep_platform_cgroup_memory(const char *folder) {
    return lower(lower(read_limit(folder, "memory.max"), read_limit(folder, "memory.high")),
                 read_limit(folder, "memory.limit_in_bytes"));
}

static bool lists(char *controllers, const char *wanted) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), wanted) == 0) return true;
    return false;
}

/* A container that sees only its own part of the tree finds its limit at the top. */
uint64_t gradstep_platform_cgroup_minimum(const char *root, const char *controller,
                                          uint64_t (*limit_in)(const char *folder)) {
    uint64_t limit = UINT64_MAX;
    char text[TEXT_BYTES];
    for (char *lines = gradstep_platform_read_text(root, "proc/self/cgroup", text); lines;) {
        /* ID:CONTROLLERS:PATH, with no controllers in version 2 */
        char *path = strsep(&lines, "\n");
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        bool version_2 = *controllers == '\0';
        if (!version_2 && !lists(controllers, controller)) continue;
        for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
            *end = '\0';
            char folder[TEXT_BYTES];
            (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                           version_2 ? "" : controller, path);
            limit = lower(limit, limit_in(folder));
        }
    }
    return limit;
}

uint32_t gradstep_platform_cpu_quota(const char *root) {
    uint64_t cpus = gradstep_platform_cgroup_minimum(root, "cpu", cpu_limit);
    return cpus == 0 ? 1 : (uint32_t)lower(cpus, UINT32_MAX);
}

static size_t small_page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

uint64_t gradstep_platform_memory_bytes(const char *root) {
    uint64_t kib = gradstep_platform_read_number(root, "proc/meminfo", "MemTotal:");
    uint64_t installed =
        kib != UINT64_MAX ? kib * 1024 : (uint64_t)sysconf(_SC_PHYS_PAGES) * small_page_bytes();
    return lower(installed,
                 gradstep_platform_cgroup_minimum(root, "memory", gradstep_platform_cgroup_memory));
}

/* A huge page stands for a whole page of 8-byte entries: 2 MiB with 4K pages, and 512 MiB with 64K
 * ones. Systems with such pages may offer 2 MiB as well. */
static size_t alignment_for(size_t bytes) {
    size_t largest = small_page_bytes() / 8 * small_page_bytes();
    if (bytes >= largest) return largest;
    return bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
}

/* Only an aligned stretch can become a huge page, so a large mapping is cut out of a longer one. */
void *gradstep_platform_map(size_t bytes) {
    size_t slack = alignment_for(bytes);
    if (bytes > SIZE_MAX / 2) return NULL;
    bytes += -bytes % small_page_bytes();
    char *pages =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    if (slack == 0) return pages;
    size_t before = -(uintptr_t)pages % slack;
    if (before) munmap(pages, before);
    munmap(pages + before + bytes, slack - before);
#ifdef MADV_HUGEPAGE
    madvise(pages + before, bytes, MADV_HUGEPAGE);
#endif
    return pages + before;
}

void gradstep_platform_unmap(void *pages, size_t bytes) {
    if (pages) munmap(pages, bytes);
}

uint64_t gradstep_platform_clock_ns(void) {
    struct timespec now;
#ifdef __APPLE__
    clock_gettime(CLOCK_UPTIME_RAW, &now); /* its CLOCK_MONOTONIC counts whole microseconds */
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
