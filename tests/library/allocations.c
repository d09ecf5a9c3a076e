#include "allocations.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

allocation_counts allocations;

/* Declares real_NAME and counted_NAME under the symbols that --wrap gives them. */
#define WRAPPED(type, name, parameters)                                                            \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type counted_##name parameters __asm__("__wrap_" #name)

WRAPPED(void *, malloc, (size_t bytes));
WRAPPED(void *, calloc, (size_t count, size_t bytes));
WRAPPED(void, free, (void *memory));
WRAPPED(void *, mmap64, (void *at, size_t bytes, int access, int flags, int file, off_t offset));
WRAPPED(int, munmap, (void *pages, size_t bytes));

static bool fails(void) {
    if (++allocations.calls != allocations.failing_call) return false;
    errno = ENOMEM;
    return true;
}

static void *note(void *memory) {
    allocations.heap_bytes += (long)malloc_usable_size(memory);
    return memory;
}

static long in_whole_pages(size_t bytes) {
    return (long)(bytes + -bytes % (size_t)sysconf(_SC_PAGESIZE));
}

void *counted_malloc(size_t bytes) { return fails() ? NULL : note(real_malloc(bytes)); }

void *counted_calloc(size_t count, size_t bytes) {
    return fails() ? NULL : note(real_calloc(count, bytes));
}

void counted_free(void *memory) {
    allocations.heap_bytes -= (long)malloc_usable_size(memory);
    real_free(memory);
}

void *counted_mmap64(void *at, size_t bytes, int access, int flags, int file, off_t offset) {
    void *pages = fails() ? MAP_FAILED : real_mmap64(at, bytes, access, flags, file, offset);
    if (pages != MAP_FAILED) allocations.mapped_bytes += in_whole_pages(bytes);
    return pages;
}

int counted_munmap(void *pages, size_t bytes) {
    allocations.mapped_bytes -= in_whole_pages(bytes);
    return real_munmap(pages, bytes);
}
