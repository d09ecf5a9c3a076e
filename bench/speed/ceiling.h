/* The time that this machine needs just to move a step's bytes. */
#ifndef CEILING_H
#define CEILING_H

#include "contender.h"

/* It needs an arena's tensors, whose arrays it takes as flat, and uses exactly config->threads. */
extern const contender ceiling_contender;

/* Memory whose reading pushes everything else out of the caches. */
typedef struct {
    char *pages;
    size_t bytes;
    uint32_t threads;
} evictor;

/* How much it takes for caches of `cache_bytes`, which give up their lines only grudgingly. */
static inline uint64_t evictor_bytes(uint64_t cache_bytes) { return 4 * cache_bytes; }

/* False if there is no memory; close it either way. */
bool evictor_open(evictor *other_data, size_t bytes, uint32_t threads);
void evictor_run(evictor *other_data);
void evictor_close(evictor *other_data);

#endif
