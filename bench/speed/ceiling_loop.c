#include "ceiling_loop.h"

#define INLINE static inline __attribute__((always_inline))

typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* A tile is 64 parameters: four cache lines of f32, two of a 16-bit format, one of int8 codes. */
enum {
    TILE = 64,
    TILES_IN_BLOCK = GRADSTEP_BLOCK / TILE,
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
static void update_any(ceiling_streams s, size_t count) {
    for (size_t tile = 0; tile * TILE < count; tile++) {
        vector carried = {0};
        if (s.clears_grads)
            touch_tile(READ_AND_CLEAR, &s.starts[STREAM_GRADS], s.block_bytes[STREAM_GRADS],
                       &carried);
        else
            touch_tile(READ, &s.starts[STREAM_GRADS], s.block_bytes[STREAM_GRADS], &carried);
        touch_tile(WRITE, &s.starts[STREAM_COPY], s.block_bytes[STREAM_COPY], &carried);
        carried &= 1;
#pragma GCC unroll 4
        for (stream_kind array = 0; array <= STREAM_WEIGHTS; array++) {
            touch_tile(UPDATE, &s.starts[array], s.block_bytes[array], &carried);
            /* The scales of a block of int8 fill one more line. */
            if (tile % TILES_IN_BLOCK == 0 && s.block_bytes[array] % GRADSTEP_BLOCK != 0)
                touch_lines(UPDATE, &s.starts[array], 1, &carried);
        }
    }
}

INLINE void update_f32(const char *grads, char *const *arrays, size_t array_count, size_t count) {
    vector *updated[STREAMS];
    for (size_t i = 0; i < array_count; i++) updated[i] = (vector *)arrays[i];
    for (size_t at = 0; at < count * sizeof(float) / VECTOR_BYTES + (count < 16); at += 4) {
#pragma GCC unroll 4
        for (size_t turn = at; turn < at + 4; turn++) {
            vector flip = ((const vector *)grads)[turn] & 1;
#pragma GCC unroll 4
            for (size_t i = 0; i < array_count; i++) updated[i][turn] ^= flip;
        }
    }
}

static void update(const ceiling_streams *streams, size_t begin, size_t end) {
    ceiling_streams s = *streams;
    char *updated[STREAMS];
    size_t updated_count = 0;
    bool is_plain = !s.clears_grads;
    for (stream_kind array = 0; array < STREAMS; array++) {
        if (s.block_bytes[array] == 0) continue;
        s.starts[array] += begin / GRADSTEP_BLOCK * s.block_bytes[array];
        is_plain &= s.block_bytes[array] == F32_BLOCK_BYTES;
        if (array <= STREAM_WEIGHTS) updated[updated_count++] = s.starts[array];
    }
    const char *grads = s.starts[STREAM_GRADS];
    if (!is_plain)
        update_any(s, end - begin);
    else if (updated_count == 1)
        update_f32(grads, updated, 1, end - begin);
    else if (updated_count == 2)
        update_f32(grads, updated, 2, end - begin);
    else if (updated_count == 3)
        update_f32(grads, updated, 3, end - begin);
    else
        update_f32(grads, updated, 4, end - begin);
}

static uint32_t read_lines(const char *from, size_t bytes) {
    const vector *at = (const vector *)from;
    vector sums[4] = {0};
    for (size_t done = 0; done * VECTOR_BYTES < bytes; done += 4)
        for (size_t i = 0; i < 4; i++) sums[i] ^= at[done + i];
    vector sum = sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
    uint32_t all = 0;
    for (size_t lane = 0; lane < VECTOR_BYTES / sizeof all; lane++) all ^= sum[lane];
    return all;
}

const ceiling_loops CEILING_LOOPS = {CEILING_VARIANT, update, read_lines};
