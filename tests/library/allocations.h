/* Counts what this program and its build of the library allocate, and makes one allocation fail.
 * meson.build includes this before each of their sources. */
#ifndef ALLOCATIONS_H
#define ALLOCATIONS_H

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    atomic_long calls;
    atomic_long heap_bytes, mapped_bytes; /* held now */
    atomic_long failing_call;             /* the value of `calls` at which one fails; 0: none */
} allocation_counts;

extern allocation_counts allocations;

static inline long held_bytes(void) { return allocations.heap_bytes + allocations.mapped_bytes; }

void *counted_malloc(size_t bytes);
void *counted_calloc(size_t count, size_t bytes);
void *counted_realloc(void *memory, size_t bytes);
void *counted_aligned_alloc(size_t alignment, size_t bytes);
int counted_posix_memalign(void **memory, size_t alignment, size_t bytes);
char *counted_strdup(const char *text);
char *counted_strndup(const char *text, size_t bytes);
void counted_free(void *memory);
void *counted_mmap(void *at, size_t bytes, int access, int flags, int file, off_t offset);
int counted_munmap(void *pages, size_t bytes);

/* A name in parentheses is still the real function. */
#define malloc(...) counted_malloc(__VA_ARGS__)
#define calloc(...) counted_calloc(__VA_ARGS__)
#define realloc(...) counted_realloc(__VA_ARGS__)
#define aligned_alloc(...) counted_aligned_alloc(__VA_ARGS__)
#define posix_memalign(...) counted_posix_memalign(__VA_ARGS__)
#define strdup(...) counted_strdup(__VA_ARGS__)
#define strndup(...) counted_strndup(__VA_ARGS__)
#define free(...) counted_free(__VA_ARGS__)
#define mmap(...) counted_mmap(__VA_ARGS__)
#define munmap(...) counted_munmap(__VA_ARGS__)

#endif
