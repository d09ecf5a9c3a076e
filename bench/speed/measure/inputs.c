#include "measure/inputs.h"

#include <math.h>
#include <string.h>

#include "machine/ranks.h"
#include "random.h"
#include "reference.h"

static void draw(pattern *values, gradstep_format format, uint64_t seed, double largest) {
    values->format = format;
    values->seed = seed;
    random_stream stream = random_start(seed, 0);
    for (size_t i = 0; i < PATTERN_ELEMENTS; i++)
        reference_write(format, values->elements, i,
                        (float)random_between(&stream, -largest, largest));
}

void inputs_weights(pattern *values, gradstep_format format) { draw(values, format, 0, 0.125); }

void inputs_grads(pattern *values, gradstep_format format, unsigned step, double largest) {
    draw(values, format, step + 1, largest);
}

void inputs_make_subnormal(pattern *grads) {
    const bool is_half = grads->format == GRADSTEP_FORMAT_F16;
    const double scales[] = {is_half ? 0x1p-14 : 0x1p-127, 1, is_half ? 0x1p-14 : 0x1p-64, 1};
    const size_t run_length = 64;
    for (size_t i = 0; i < PATTERN_ELEMENTS; i++) {
        double grad = reference_read(grads->format, grads->elements, i);
        reference_write(grads->format, grads->elements, i,
                        (float)(grad * scales[i / run_length % 4]));
    }
}

static uint64_t block_key(uint64_t seed, uint32_t id, uint64_t index) {
    return random_mix(random_start(seed, id).counter + index / GRADSTEP_BLOCK);
}

static size_t index_in_pattern(const pattern *values, uint32_t id, uint64_t index) {
    return block_key(values->seed, id, index) % PATTERN_STARTS + index % GRADSTEP_BLOCK;
}

float inputs_element(const pattern *values, uint32_t id, uint64_t index) {
    return reference_read(values->format, values->elements, index_in_pattern(values, id, index));
}

static void copy_block(void *array, const pattern *values, block part) {
    size_t bytes = reference_element_bytes(values->format);
    size_t start = index_in_pattern(values, part.tensor->id, part.tensor->offset + part.begin);
    memcpy((char *)array + part.begin * bytes, (const char *)values->elements + start * bytes,
           part.count * bytes);
}

static uint64_t fill_weights(const void *values, block part) {
    copy_block(part.tensor->weights, values, part);
    uint16_t *copy = part.tensor->copy;
    if (copy) memset(copy + part.begin, 0, part.count * sizeof *copy);
    return 0;
}

static uint64_t fill_grads(const void *values, block part) {
    copy_block(part.tensor->grads, values, part);
    return 0;
}

void inputs_fill_weights(const shared_buffers *buffers, const pattern *values) {
    buffers_each_block(buffers, fill_weights, values);
}

void inputs_fill_grads(const shared_buffers *buffers, const pattern *values) {
    buffers_each_block(buffers, fill_grads, values);
}

double inputs_norm(const pattern *values, const workload *whole) {
    double squares_before[PATTERN_ELEMENTS + 1] = {0}, sum = 0;
    for (size_t i = 0; i < PATTERN_ELEMENTS; i++) {
        double value = reference_read(values->format, values->elements, i);
        squares_before[i + 1] = squares_before[i] + value * value;
    }
    for (size_t tensor = 0; tensor < whole->tensor_count; tensor++) {
        for (uint64_t at = 0; at < whole->counts[tensor]; at += GRADSTEP_BLOCK) {
            size_t start = index_in_pattern(values, (uint32_t)tensor + 1, at);
            uint64_t left = whole->counts[tensor] - at;
            sum += squares_before[start + (left < GRADSTEP_BLOCK ? left : GRADSTEP_BLOCK)] -
                   squares_before[start];
        }
    }
    return sqrt(sum);
}

typedef struct {
    gradstep_format format;
    uint32_t factors[GRADSTEP_BLOCK]; /* odd, so that every bit of every weight counts */
} block_hash;

/* Blocks are hashed with their place and then added, so their order doesn't matter. */
static uint64_t hash_block(const void *context, block part) {
    const block_hash *hash = context;
    const char *weights = part.tensor->weights;
    uint64_t sum = block_key(0, part.tensor->id, part.tensor->offset + part.begin);
    for (size_t i = 0; i < part.count; i++) {
        uint32_t bits = 0;
        if (hash->format == GRADSTEP_FORMAT_F32)
            memcpy(&bits, weights + (part.begin + i) * sizeof bits, sizeof bits);
        else
            bits = ((const uint16_t *)part.tensor->weights)[part.begin + i];
        sum += (uint64_t)bits * hash->factors[i];
    }
    return random_mix(sum);
}

uint64_t inputs_checksum(const shared_buffers *buffers) {
    block_hash hash = {.format = buffers->config->weights};
    for (size_t i = 0; i < GRADSTEP_BLOCK; i++) hash.factors[i] = (uint32_t)random_mix(i + 1) | 1;
    uint64_t sum = buffers_each_block(buffers, hash_block, &hash);
    ranks_add(&sum, 1);
    return sum;
}
