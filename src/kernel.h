/* What the kernels and the rest of the library know of each other. */
#ifndef GRADSTEP_KERNEL_H
#define GRADSTEP_KERNEL_H

#include "gradstep.h"
#include "rules/list.h"

#include <stdatomic.h>

/* How a running average takes in a sample: it adds a part of the gap, sample - average, to
 * whichever of the two has the larger share. So only one rounding falls at the result's own
 * magnitude, and nothing cancels. */
typedef struct {
    float gap_share; /* the sample's share, less 1 if from_sample */
    bool from_sample;
} averaging;

/* ema's weight until the element has had a good sample. It is subnormal, so it counts as zero, and
 * a step that flushes subnormals can't compute it. bf16 holds it too. */
#define NO_AVERAGE (-0x1p-133F)

/* One step's numbers, worked out in double and rounded once. */
typedef struct {
    float minus_lr, eps; /* Adam's bias corrections are folded into these two */
    averaging by_beta1, by_beta2;
    float beta1;
    float beta1_odds;    /* lion: beta1 / (1 - beta1) */
    float gain;          /* heavy_ball: where m settles under a gradient of 1 */
    float first_history; /* ema: stands in for the old contents of w at the first step */
    float minus_decay;   /* decoupled: the share of w that this step takes off */
    bool nesterov, eps_inside, decays, is_first_step;
    bool may_lack_averages; /* ema: a weight may be NO_AVERAGE */

    /* The extras, which only the general loops look at. */
    bool zero_grads, keeps_average, splits_master;
    float grad_scale, clip; /* clip is 1, unless their product would underflow */
    float coupled_decay;
    averaging average;
    gradstep_format grads, weights, copy;
    uint64_t noise_key;
    uint32_t fine_noise; /* the lower twelve bits of int8's noise */
} coefficients;

/* Whether one of the rule's averages gives its sample the larger share. That is rare: it takes a
 * beta under 1/2, or the start of an average. */
static inline bool favours_sample(unsigned traits, const coefficients *c) {
    return (traits & TAKES_BETA1 && c->by_beta1.from_sample) ||
           (traits & TAKES_BETA2 && c->by_beta2.from_sample);
}

/* Consecutive parameters of one tensor. With stochastic rounding it starts on a tile. */
typedef struct {
    void *weights, *grads, *copy, *m, *v;
    float *average;
    int16_t *remainder;
    size_t count;
    uint64_t offset; /* with `id`, its place in the model, for the rounding noise */
    uint32_t id;
} piece;

/* The parameters that share a noise key and an int8 scale, on every instruction set. */
enum { TILE = 64 };

typedef struct {
    uint32_t scale;
    int8_t codes[TILE];
} int8_tile;

/* The third is an m whose sign matters however small it gets. */
typedef enum { MOMENT_M, MOMENT_V, MOMENT_M_KEEPING_SIGN } moment;

static inline moment first_moment(unsigned traits) {
    return traits & STEPS_BY_SIGN ? MOMENT_M_KEEPING_SIGN : MOMENT_M;
}

/* An exact sum of squared gradients, so its value doesn't depend on the order of the terms: digit i
 * counts units of 2^(32i + NORM_LOWEST_EXPONENT), and has room for 2^32 carries. */
enum { NORM_DIGITS = 14, NORM_BAD_BLOCKS = NORM_DIGITS, NORM_SUMS, NORM_LOWEST_EXPONENT = -275 };
typedef struct {
    uint64_t sums[NORM_SUMS];
} norm_accumulator;

/* Returns whether every gradient was good, and every weight in the range of its copy. */
typedef bool kernel(const coefficients *c, const piece *p);

/* What a step does beyond a bare rule on f32. */
enum {
    SCALED = 1 << 0, /* by grad_scale or clipping, or with zero_grads */
    COUPLED_DECAY = 1 << 1,
    RULE_OPTION = 1 << 2, /* nesterov, eps_inside, lion's decay, or may_lack_averages */
    AVERAGE = 1 << 3,
    BF16_GRADS = 1 << 4,
    BF16_WEIGHTS = 1 << 5,
    SPLIT_MASTER = 1 << 6,
    BF16_COPY = 1 << 7,
    BF16_STATE = 1 << 8,
    INT8_STATE = 1 << 9,
    ANYTHING_ELSE = 1 << 10
};

/* A rule with one set of those extras, and its loop in each form that it has. */
enum { LOOP_FORMS = GRADSTEP_LOOP_R4 + 1 };
typedef struct {
    gradstep_rule rule;
    unsigned extras;
    kernel *forms[LOOP_FORMS];
} special_kernel;

static inline unsigned fma_roots_of(gradstep_loop form) {
    return form >= GRADSTEP_LOOP_R1 ? form - GRADSTEP_LOOP_X1 : 0;
}

/* All that one instruction set provides. Every function needs float_mode_enter to be in force. */
typedef struct {
    unsigned lanes;
    const special_kernel *special; /* first each bare rule's, in their order */
    size_t special_count;
    _Atomic gradstep_loop *fastest; /* of each special kernel's forms; AUTO until they are timed */
    kernel
        *general[RULE_COUNT][GRADSTEP_FORMAT_INT8 + 1]; /* for any extras, by the state's format */
    void (*add_squares)(norm_accumulator *norm, const void *grads, gradstep_format format,
                        float scale, size_t count);
    /* Copies a moment between formats, rounding to nearest. */
    void (*convert_moment)(moment which, void *to, gradstep_format to_format, const void *from,
                           gradstep_format from_format, size_t count);
    /* Between two different formats of floats. Returns whether every value was in range. */
    bool (*convert)(void *to, gradstep_format to_format, const void *from,
                    gradstep_format from_format, size_t count);
} kernel_set;

/* NULL if this CPU lacks the variant. */
const kernel_set *gradstep_kernels(gradstep_variant variant);

/* For int8, a count that ends inside a tile takes the whole tile. */
static inline size_t format_bytes(gradstep_format format, size_t count) {
    switch (format) {
    case GRADSTEP_FORMAT_F32:
        return count * sizeof(float);
    case GRADSTEP_FORMAT_BF16:
    case GRADSTEP_FORMAT_F16:
        return count * sizeof(uint16_t);
    case GRADSTEP_FORMAT_INT8:
        return (count + TILE - 1) / TILE * sizeof(int8_tile);
    default:
        return 0;
    }
}

/* An array that a config doesn't keep is NULL, and stays so. */
static inline void *element_at(void *array, gradstep_format format, size_t index) {
    return array ? (char *)array + format_bytes(format, index) : NULL;
}

enum { CACHE_LINE_BYTES = 64, FLOATS_PER_LINE = 16, WORTH_ALIGNING = 1024 /* parameters */ };

/* Arrays that start at the same offset in a page fight over the same cache sets. */
enum { STAGGER_LINES = 17 };

static inline size_t offset_in_line(const void *address) {
    return (uintptr_t)address % CACHE_LINE_BYTES;
}

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* The golden ratio's fraction, in units of 2^-64. */
#define GOLDEN_RATIO_BITS 0x9e3779b97f4a7c15U

/* The finalizer of SplitMix64: each input bit flips about half of the output. */
static inline uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

#endif
