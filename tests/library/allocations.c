#include "allocations.h"

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

#ifdef __APPLE__
#include <malloc/malloc.h>
#define usable_bytes malloc_size
#else
size_t malloc_usable_size(void *memory); /* <malloc.h> would declare the macros' names again */
#define usable_bytes malloc_usable_size
#endif

allocation_counts allocations;

static bool fails(void) {
    if (++allocations.calls != allocations.failing_call) return false;
    errno = ENOMEM;
    return true;
}

static void *note(void *memory) {
    allocations.heap_bytes += (long)usable_bytes(memory);
    return memory;
}

static long in_whole_pages(size_t bytes) {
    return (long)(bytes + -bytes % (size_t)sysconf(_SC_PAGESIZE));
}

void *counted_malloc(size_t bytes) { return fails() ? NULL : note((malloc)(bytes)); }

void *counted_calloc(size_t count, size_t bytes) {
    return fails() ? NULL : note((calloc)(count, bytes));
}

void *counted_realloc(void *memory, size_t bytes) {
    if (fails()) return NULL;
    long held = (long)usable_bytes(memory);
    void *moved = (realloc)(memory, bytes);
    if (moved || bytes == 0) allocations.heap_bytes -= held;
    return note(moved);
}

void *counted_aligned_alloc(size_t alignment, size_t bytes) {
    return fails() ? NULL : note((aligned_alloc)(alignment, bytes));
}

int counted_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    int error = fails() ? ENOMEM : (posix_memalign)(memory, alignment, bytes);
    if (!error) note(*memory);
    return error;
}

char *counted_strdup(const char *text) { return fails() ? NULL : note((strdup)(text)); }

char *counted_strndup(const char *text, size_t bytes) {
    return fails() ? NULL : note((strndup)(text, bytes));
}

void counted_free(void *memory) {
    allocations.heap_bytes -= (long)usable_bytes(memory);
    (free)(memory);
}

void *counted_mmap(void *at, size_t bytes, int access, int flags, int file, off_t offset) {
    void *pages = fails() ? MAP_FAILED : (mmap)(at, bytes, access, flags, file, offset);
    if (pages != MAP_FAILED) allocations.mapped_bytes += in_whole_pages(bytes);
    return pages;
}

int counted_munmap(void *pages, size_t bytes) {
    allocations.mapped_bytes -= in_whole_pages(bytes);
    return (munmap)(pages, bytes);
}
