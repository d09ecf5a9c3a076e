/* Memory whose reading pushes everything else out of the caches, for --cold. */
#ifndef EVICTOR_H
#define EVICTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *pages;
    size_t bytes;
    uint32_t threads;
} evictor;

/* False if there is no memory; close it either way. */
bool evictor_open(evictor *other_data, size_t bytes, uint32_t threads);
void evictor_run(evictor *other_data);
void evictor_close(evictor *other_data);

#endif
