/* Loops that move a step's bytes and do next to nothing else. They share no code with the library,
 * so a slow loop there can't flatter itself. */
#ifndef CEILING_LOOP_H
#define CEILING_LOOP_H

#include "traffic.h"

/* Every array starts on a cache line. */
typedef struct {
    char *starts[STREAMS];
    size_t block_bytes[STREAMS];
    bool clears_grads;
} ceiling_streams;

typedef struct {
    const char *variant;

    /* Parameters [begin, end), from a multiple of GRADSTEP_BLOCK. It may go on to the next one. No
     * weight moves by more than its last bit. */
    void (*update)(const ceiling_streams *streams, size_t begin, size_t end);

    /* Reads whole cache lines, and returns something that depends on all of them. */
    uint32_t (*read)(const char *from, size_t bytes);
} ceiling_loops;

/* The build compiles one for each instruction set, and lists them as CEILING_BUILDS. */
#define CEILING_LOOPS_OF(name) ceiling_loops_##name
#define BUILD(name) extern const ceiling_loops CEILING_LOOPS_OF(name);
CEILING_BUILDS
#undef BUILD

#endif
