/* Reads IDX, the array format of MNIST and its relatives, plain or gzipped. */
#ifndef IDX_H
#define IDX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IDX_ERROR_BYTES = 160 };
#define IDX_MOST_BYTES (UINT64_C(1) << 32)

typedef struct {
    size_t items;      /* the first dimension */
    size_t item_bytes; /* the product of the others */
    uint8_t *bytes;    /* the caller frees them */
} idx_array;

/* Takes arrays of unsigned bytes. On false, `error` has the cause and there is nothing to free.
 * Memory grows with what the file holds, not with what its header claims. */
bool idx_read(const char *path, idx_array *array, char error[IDX_ERROR_BYTES]);

#endif
