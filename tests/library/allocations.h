/* Counts what this program and the static library allocate, and makes one allocation fail. The
 * linker's --wrap sends the calls here. */
#ifndef ALLOCATIONS_H
#define ALLOCATIONS_H

#include <stdatomic.h>

typedef struct {
    atomic_long calls;
    atomic_long heap_bytes, mapped_bytes; /* held now */
    atomic_long failing_call;             /* the value of `calls` at which one fails; 0: none */
} allocation_counts;

extern allocation_counts allocations;

#endif
