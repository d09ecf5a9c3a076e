/* Loops that move a step's bytes and do next to nothing else. They share no code with the library,
 * so a slow loop there can't flatter itself. */
#ifndef CEILING_LOOP_H
#define CEILING_LOOP_H

#include "traffic.h"

/* Not zero: some processors skip storing zeros over zeros. */
enum { CEILING_FILLER = 0x3c };

/* Every array starts on a cache line. */
typedef struct {
    char *starts[STREAMS];
    size_t block_bytes[STREAMS];
    bool clears_grads;

    /* Where every array is f32 and the gradients are only read: the others, for a simpler loop. */
    char *plain[STREAMS];
    size_t plain_count;
} ceiling_streams;

typedef struct {
    const char *variant;

    /* Parameters [begin, end), from a multiple of GRADSTEP_BLOCK. It may go on to the next one. No
     * weight moves by more than its last bit. */
    void (*update)(const ceiling_streams *streams, size_t begin, size_t end);

    /* Reads up to four lines more than `bytes`, and returns something that depends on them all. */
    uint32_t (*read)(const char *from, size_t bytes);
} ceiling_loops;

/* The loops on a variant's vectors; on 16-byte ones for a variant with no build of its own. */
const ceiling_loops *ceiling_loops_for(gradstep_variant variant);

/* Sets `plain` and its count from the other fields. */
void ceiling_find_plain_arrays(ceiling_streams *streams);

#endif
