#include "measure/ceiling_loop.h"

#define INLINE static inline __attribute__((always_inline))

typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* A tile is 64 parameters: four cache lines of f32, two of a 16-bit format, one of int8 codes. */
enum {
    TILE = 64,
    LANES = VECTOR_BYTES / sizeof(float),
    UNROLL = 4,
    VECTORS_IN_LINE = CACHE_LINE_BYTES / VECTOR_BYTES,
    F32_LINES = 4,
    F32_BLOCK_BYTES = GRADSTEP_BLOCK * sizeof(float)
};

typedef enum { READ, READ_AND_CLEAR, UPDATE, WRITE } access_kind;

/* `carried` gathers what is read, and flips the last bit of what is updated. */
INLINE void touch_lines(access_kind kind, char **cursor, size_t lines, vector *carried) {
    vector *at = (vector *)*cursor;
#pragma GCC unroll 16
    for (size_t i = 0; i < lines * VECTORS_IN_LINE; i++) {
        if (kind == READ || kind == READ_AND_CLEAR) *carried ^= at[i];
        if (kind == READ_AND_CLEAR) at[i] = (vector){0};
        if (kind == UPDATE) at[i] ^= *carried;
        if (kind == WRITE) at[i] = *carried;
    }
    *cursor += lines * CACHE_LINE_BYTES;
}

INLINE void touch_tile(access_kind kind, char **cursor, size_t block_bytes, vector *carried) {
    if (block_bytes == F32_BLOCK_BYTES)
        touch_lines(kind, cursor, F32_LINES, carried);
    else if (block_bytes == F32_BLOCK_BYTES / 2)
        touch_lines(kind, cursor, F32_LINES / 2, carried);
    else if (block_bytes != 0)
        touch_lines(kind, cursor, 1, carried);
}

/* Each stream's size is a branch that always goes the same way. */
static void update_any(const ceiling_streams *streams, size_t begin, size_t end) {
    char *at[STREAMS];
    size_t bytes[STREAMS];
    for (stream_kind array = 0; array < STREAMS; array++) {
        bytes[array] = streams->block_bytes[array];
        at[array] =
            bytes[array] ? streams->starts[array] + begin / GRADSTEP_BLOCK * bytes[array] : NULL;
    }
    const bool clears_grads = streams->clears_grads;
    for (; begin < end; begin += TILE) {
        vector carried = {0};
        if (clears_grads)
            touch_tile(READ_AND_CLEAR, &at[STREAM_GRADS], bytes[STREAM_GRADS], &carried);
        else
            touch_tile(READ, &at[STREAM_GRADS], bytes[STREAM_GRADS], &carried);
        touch_tile(WRITE, &at[STREAM_COPY], bytes[STREAM_COPY], &carried);
        carried &= 1;
#pragma GCC unroll 5
        for (stream_kind array = 0; array <= STREAM_WEIGHTS; array++) {
            touch_tile(UPDATE, &at[array], bytes[array], &carried);
            /* The scales of a block of int8 fill one more line. */
            if (begin % GRADSTEP_BLOCK == 0 && bytes[array] % GRADSTEP_BLOCK != 0)
                touch_lines(UPDATE, &at[array], 1, &carried);
        }
    }
}

INLINE void update_plain(const ceiling_streams *streams, size_t arrays, size_t unroll, size_t begin,
                         size_t end) {
    const vector *grads = (const vector *)streams->starts[STREAM_GRADS];
    vector *updated[STREAMS];
    for (size_t i = 0; i < arrays; i++) updated[i] = (vector *)streams->plain[i];
    for (size_t at = begin / LANES; at * LANES < end; at += unroll) {
        /* All loads before any store: a few percent faster from L3 outward. */
        vector flipped[STREAMS][UNROLL];
        for (size_t i = 0; i < arrays; i++)
            for (size_t next = 0; next < unroll; next++)
                flipped[i][next] = updated[i][at + next] ^ (grads[at + next] & 1);
        for (size_t i = 0; i < arrays; i++)
            for (size_t next = 0; next < unroll; next++) updated[i][at + next] = flipped[i][next];
    }
}

static void update(const ceiling_streams *streams, size_t begin, size_t end) {
    /* Two streams that outgrow any L1 move fastest a cache line at a time. */
    enum { PARAMS_IN_L1 = 8192 };
    if (streams->plain_count == 1 && end - begin > PARAMS_IN_L1)
        update_plain(streams, 1, VECTORS_IN_LINE, begin, end);
    else if (streams->plain_count == 1)
        update_plain(streams, 1, UNROLL, begin, end);
    else if (streams->plain_count == 2)
        update_plain(streams, 2, UNROLL, begin, end);
    else if (streams->plain_count == 3)
        update_plain(streams, 3, UNROLL, begin, end);
    else if (streams->plain_count == 4)
        update_plain(streams, 4, UNROLL, begin, end);
    else
        update_any(streams, begin, end);
}

static uint32_t read_lines(const char *from, size_t bytes) {
    const vector *at = (const vector *)from;
    vector sum = {0};
    for (size_t done = 0; done * VECTOR_BYTES < bytes; done += UNROLL)
        sum ^= (at[done] ^ at[done + 1]) ^ (at[done + 2] ^ at[done + 3]);
    uint32_t all = 0;
    for (size_t lane = 0; lane < LANES; lane++) all ^= sum[lane];
    return all;
}

const ceiling_loops CEILING_LOOPS = {CEILING_VARIANT, update, read_lines};
