#include "allocations.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

allocation_counts allocations;

/* Declares real_NAME and counted_NAME under the symbols that --wrap gives them. */
#define WRAPPED(type, name, parameters)                                                            \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type counted_##name parameters __asm__("__wrap_" #name)

WRAPPED(void *, malloc, (size_t bytes));
WRAPPED(void *, calloc, (size_t count, size_t bytes));
WRAPPED(void *, realloc, (void *memory, size_t bytes));
WRAPPED(void *, reallocarray, (void *memory, size_t count, size_t bytes));
WRAPPED(void *, aligned_alloc, (size_t alignment, size_t bytes));
WRAPPED(void *, memalign, (size_t alignment, size_t bytes));
WRAPPED(int, posix_memalign, (void **memory, size_t alignment, size_t bytes));
WRAPPED(void *, valloc, (size_t bytes));
WRAPPED(char *, strdup, (const char *text));
WRAPPED(char *, strndup, (const char *text, size_t bytes));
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

void *counted_realloc(void *memory, size_t bytes) {
    if (fails()) return NULL;
    long held = (long)malloc_usable_size(memory);
    void *moved = real_realloc(memory, bytes);
    if (moved || bytes == 0) allocations.heap_bytes -= held;
    return note(moved);
}

void *counted_reallocarray(void *memory, size_t count, size_t bytes) {
    size_t total;
    return counted_realloc(memory, __builtin_mul_overflow(count, bytes, &total) ? SIZE_MAX : total);
}

void *counted_aligned_alloc(size_t alignment, size_t bytes) {
    return fails() ? NULL : note(real_aligned_alloc(alignment, bytes));
}

void *counted_memalign(size_t alignment, size_t bytes) {
    return fails() ? NULL : note(real_memalign(alignment, bytes));
}

int counted_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    int error = fails() ? ENOMEM : real_posix_memalign(memory, alignment, bytes);
    if (!error) note(*memory);
    return error;
}

void *counted_valloc(size_t bytes) { return fails() ? NULL : note(real_valloc(bytes)); }

char *counted_strdup(const char *text) { return fails() ? NULL : note(real_strdup(text)); }

char *counted_strndup(const char *text, size_t bytes) {
    return fails() ? NULL : note(real_strndup(text, bytes));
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
