/* The arrays that a step streams through, and so the bytes that it must move. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <gradstep.h>

/* The optimizer owns the first four; the caller, the rest. */
typedef enum {
    STREAM_M,
    STREAM_V,
    STREAM_AVERAGE,
    STREAM_REMAINDER,
    STREAM_WEIGHTS,
    STREAM_GRADS,
    STREAM_COPY,
    STREAMS,
    STATE_STREAMS = STREAM_WEIGHTS
} stream_kind;

enum { CACHE_LINE_BYTES = 64 };

typedef struct {
    size_t block_bytes[STREAMS];    /* for GRADSTEP_BLOCK parameters; 0 if there is no such array */
    bool measures_norm;             /* which reads the gradients once more */
    double moved_bytes;             /* read plus written, for one parameter */
    double state_bytes, held_bytes; /* the optimizer's arrays, and all arrays, for one parameter */
} traffic;

traffic traffic_of(const gradstep_config *config);

/* Whether arrays of this size leave the system enough of a machine's memory. */
static inline bool traffic_fits(double held_bytes, uint64_t memory_bytes) {
    return held_bytes <= 0.9 * (double)memory_bytes;
}

/* Where an array starts in a mapping whose earlier ones end at `end`. Arrays that start at the same
 * place in a page fight over cache sets, so these are staggered as the library's own are. */
size_t traffic_array_start(stream_kind array, size_t end);

#endif
