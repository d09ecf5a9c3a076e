/* gradstep: gradient-descent update rules on SIMD and threads, with the same bits everywhere.
 *
 * A call that returns an error has changed nothing, and gradstep_last_error() says why. One thread
 * at a time may use an optimizer; separate optimizers are independent.
 *
 * Structs keep their size in later releases, which take new fields out of `reserved`. So start
 * each from its init function or from an initializer, which leaves that space zero. */
#ifndef GRADSTEP_H
#define GRADSTEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum {
    GRADSTEP_OK = 0,
    GRADSTEP_NONFINITE = 1,          /* the step was taken, with bad gradients counted as zero, or
                                        with a weight's copy held at its format's largest number */
    GRADSTEP_SKIPPED = 2,            /* a gradient was bad, so the step was not taken */
    GRADSTEP_ERROR_INVALID = -1,     /* a bad argument, spec or state */
    GRADSTEP_ERROR_UNSUPPORTED = -2, /* a variant that this CPU lacks */
    GRADSTEP_ERROR_MEMORY = -3,
    GRADSTEP_ERROR_EXCHANGE = -4 /* the norm exchange between shards reported a failure */
} gradstep_status;

/* The message of the calling thread's last error; valid until its next one. */
const char *gradstep_last_error(void);

/* The library's version, as "MAJOR.MINOR.PATCH". */
const char *gradstep_version(void);

/* Counts the changes to a step's arithmetic. Libraries with equal revisions give equal bits, and
 * others may differ in the last ones. Release 1.0.0, which lacks this function, is revision 1. */
unsigned gradstep_arithmetic_revision(void);

/* ---- Configuration ---- */

typedef enum {
    GRADSTEP_SGD,
    GRADSTEP_MOMENTUM,
    GRADSTEP_HEAVY_BALL,
    GRADSTEP_RMSPROP,
    GRADSTEP_ADAGRAD,
    GRADSTEP_ADAM,
    GRADSTEP_ADAMW,
    GRADSTEP_LION,
    GRADSTEP_EMA
} gradstep_rule;

typedef enum {
    GRADSTEP_VARIANT_AUTO,
    GRADSTEP_VARIANT_SCALAR,
    GRADSTEP_VARIANT_AVX2,
    GRADSTEP_VARIANT_AVX512,
    GRADSTEP_VARIANT_NEON
} gradstep_variant;

typedef enum {
    GRADSTEP_FORMAT_NONE,
    GRADSTEP_FORMAT_F32,
    GRADSTEP_FORMAT_BF16,
    GRADSTEP_FORMAT_F16,
    GRADSTEP_FORMAT_INT8
} gradstep_format;

typedef enum { GRADSTEP_START_CORRECTED, GRADSTEP_START_ZERO, GRADSTEP_START_FIRST } gradstep_start;

typedef enum {
    GRADSTEP_SCHEDULE_CONSTANT,
    GRADSTEP_SCHEDULE_INVERSE_TIME,
    GRADSTEP_SCHEDULE_EXPONENTIAL,
    GRADSTEP_SCHEDULE_INVERSE_SQRT,
    GRADSTEP_SCHEDULE_LINEAR,
    GRADSTEP_SCHEDULE_COSINE
} gradstep_schedule;

/* With GRADSTEP_MASTER_SPLIT, the optimizer keeps the 16 bits that each bf16 weight lacks. */
typedef enum { GRADSTEP_MASTER_NONE, GRADSTEP_MASTER_SPLIT } gradstep_master;

/* The forms of a kernel's loop, which all give the same bits: X4 takes four vectors at a time, and
 * R1 takes one square root in four on the FMA units in place of the divider. */
typedef enum {
    GRADSTEP_LOOP_AUTO,
    GRADSTEP_LOOP_X4,
    GRADSTEP_LOOP_X2,
    GRADSTEP_LOOP_X1,
    GRADSTEP_LOOP_R1,
    GRADSTEP_LOOP_R2,
    GRADSTEP_LOOP_R3,
    GRADSTEP_LOOP_R4
} gradstep_loop;

/* A field for each key of a spec. One that the rule or schedule doesn't use keeps its default. */
typedef struct {
    uint32_t initialized; /* set by gradstep_config_init and gradstep_config_parse */
    gradstep_rule rule;
    double lr, beta1, beta2, eps, weight_decay, dampening;
    double grad_scale;
    double clip_norm; /* 0: off */
    double average;   /* 0: off */
    double decay_rate, min_lr;
    uint64_t decay_steps, warmup_steps, seed;
    uint32_t threads; /* 0: what OpenMP and the container's CPU quota allow */
    gradstep_variant variant;
    gradstep_schedule schedule;
    gradstep_start start;
    gradstep_format grads, weights, copy, state;
    bool nesterov, eps_inside, skip_nonfinite, zero_grads;
    gradstep_master master;
    gradstep_loop loop; /* AUTO: the fastest, as the library times them */
    uint32_t reserved[23];
} gradstep_config;

/* Sets the rule's defaults. */
gradstep_status gradstep_config_init(gradstep_config *config, gradstep_rule rule);

/* Reads "RULE[:key=value,...]", whatever the locale. */
gradstep_status gradstep_config_parse(gradstep_config *config, const char *spec);

/* The same with your own defaults, as "key=value,...". Each holds unless the spec gives that key,
 * or has no use for it. Name beta1 or beta2 there, not beta. */
gradstep_status gradstep_config_parse_with(gradstep_config *config, const char *spec,
                                           const char *defaults);

/* Writes the canonical spec: the rule, and its non-default options in one order. Fails for a config
 * that gradstep_create would call invalid. GRADSTEP_SPEC_BYTES is always enough. */
enum { GRADSTEP_SPEC_BYTES = 1024 };
gradstep_status gradstep_config_format(const gradstep_config *config, char *spec, size_t bytes);

/* The rate that step `step`, counted from 1, uses under the config's schedule; NaN on an error. */
double gradstep_config_lr(const gradstep_config *config, uint64_t step);

/* These return NULL past the last one, so that counting from 0 lists them all. */
const char *gradstep_rule_name(gradstep_rule rule);
const char *gradstep_variant_name(gradstep_variant variant);
const char *gradstep_loop_name(gradstep_loop loop);
const char *gradstep_option_name(size_t index);
const char *gradstep_option_help(size_t index);

bool gradstep_variant_available(gradstep_variant variant);
gradstep_variant gradstep_variant_best(void);

/* ---- Optimizers ---- */

/* Shards cut a tensor at multiples of this many parameters. */
enum { GRADSTEP_BLOCK = 1024 };

typedef struct gradstep_state gradstep_state;

/* The caller owns these buffers, each of `count` elements in the config's format and aligned for
 * one element. A buffer that a step writes may overlap no other. */
typedef struct {
    void *weights;
    void *grads; /* NULL: steps leave the tensor alone. Written only with zero_grads */
    size_t count;
    void *copy;      /* needed when the config has a copy format */
    uint32_t group;  /* which config of gradstep_create_groups applies */
    uint32_t id;     /* its number in the whole model, from 1; 0: its place in the array, from 1 */
    uint64_t offset; /* in a shard: where in the whole tensor this piece starts */
    /* NULL: the optimizer allocates the state. Otherwise it keeps this pointer, steps the arrays in
     * place, and keeps both step counts up to date there. */
    gradstep_state *state;
    bool is_replica; /* in a shard: another has the same gradients, and counts them in the norm */
    uint8_t reserved[23];
} gradstep_tensor;

typedef struct gradstep_optimizer gradstep_optimizer;

/* Copies the config and the array, and allocates zeroed state. Touches no weight or gradient. */
gradstep_status gradstep_create(const gradstep_config *config, const gradstep_tensor *tensors,
                                size_t tensor_count, gradstep_optimizer **optimizer);

/* The same with a config for each group. They must agree on what concerns the step as a whole:
 * variant, threads, clip_norm and skip_nonfinite. */
gradstep_status gradstep_create_groups(const gradstep_config *configs, size_t group_count,
                                       const gradstep_tensor *tensors, size_t tensor_count,
                                       gradstep_optimizer **optimizer);

/* NULL is allowed. */
void gradstep_destroy(gradstep_optimizer *optimizer);

/* Updates every tensor that has gradients, in one parallel region, without allocating. */
gradstep_status gradstep_step(gradstep_optimizer *optimizer);

/* Updates the listed tensors now, as part of the step that the next gradstep_step completes. That
 * call leaves them alone, and returns GRADSTEP_NONFINITE if a part did. clip_norm and
 * skip_nonfinite need all gradients, and are refused. */
gradstep_status gradstep_step_part(gradstep_optimizer *optimizer, const size_t *tensors,
                                   size_t count);

/* The norm of the gradients that gradstep_step would use, after grad_scale, and with no step. A bad
 * gradient makes it infinite, and the status GRADSTEP_NONFINITE. */
gradstep_status gradstep_grad_norm(gradstep_optimizer *optimizer, double *norm);

/* Replaces the configs, the tensors or both, which are checked as a whole; NULL leaves either as it
 * is. A longer array adds groups or tensors. The state stays, so these can't change: a group's
 * rule, formats, master and whether it averages; a tensor's count, group and who owns its state. */
gradstep_status gradstep_change(gradstep_optimizer *optimizer, const gradstep_config *configs,
                                size_t group_count, const gradstep_tensor *tensors,
                                size_t tensor_count);

/* Replace a group's `lr` (a schedule scales the new one) or `grad_scale`, from the next step on. */
gradstep_status gradstep_set_lr(gradstep_optimizer *optimizer, size_t group, double lr);
gradstep_status gradstep_set_grad_scale(gradstep_optimizer *optimizer, size_t group, double scale);

/* A group's config as it stands, with what those two have set. */
gradstep_status gradstep_get_config(const gradstep_optimizer *optimizer, size_t group,
                                    gradstep_config *config);

/* Points a tensor at other gradients. With NULL it is left alone, and its step count waits. */
gradstep_status gradstep_set_grads(gradstep_optimizer *optimizer, size_t tensor, void *grads);

typedef struct {
    uint64_t steps;     /* taken so far; skipped ones don't count */
    double lr;          /* that the group had in the last step; before any, the first's */
    double grad_norm;   /* of the last step, after grad_scale and before clipping. Infinite if it
                           was skipped; NaN without clip_norm or skip_nonfinite, which measure it */
    size_t state_bytes; /* of all groups' moments, averages and remainders */
    uint32_t threads;   /* that share a step's work, as chosen so far by timing the steps */
    gradstep_variant variant;
    gradstep_loop loop; /* that the group's steps run. It is X4 where they lack the config's */
    uint32_t fma_roots; /* of four square roots, how many that loop takes on the FMA units */
    uint64_t reserved[7];
} gradstep_info;

gradstep_status gradstep_get_info(const gradstep_optimizer *optimizer, size_t group,
                                  gradstep_info *info);

/* The running average of a tensor's weights, which the optimizer owns. NULL on an error, such as a
 * tensor that has taken no step yet. */
const float *gradstep_get_average(const gradstep_optimizer *optimizer, size_t tensor);

/* Calls `visit` for each range of each tensor, concurrently, on the thread that updates that range.
 * Fill fresh buffers this way, and their pages land on that thread's NUMA node. */
typedef void gradstep_visitor(void *context, size_t tensor, size_t begin, size_t count);
gradstep_status gradstep_visit(const gradstep_optimizer *optimizer, gradstep_visitor *visit,
                               void *context);

/* For an optimizer that owns one shard of a model. The exchange replaces each of `sums` by its
 * total over all shards (an all-reduce), and returns 0 on success. Every call that needs the
 * gradient norm calls it once, on the calling thread. NULL removes it. */
typedef int gradstep_norm_exchange(void *context, uint64_t *sums, size_t count);
gradstep_status gradstep_set_norm_exchange(gradstep_optimizer *optimizer,
                                           gradstep_norm_exchange *exchange, void *context);

/* ---- One tensor's state ---- */

struct gradstep_state {
    gradstep_rule rule;
    gradstep_format format;   /* of m and v; the average is always f32 */
    size_t count;             /* parameters */
    uint64_t steps;           /* that this tensor has taken: sets the bias correction */
    uint64_t optimizer_steps; /* that its optimizer has taken: sets the schedule */
    void *m, *v;
    float *average;
    size_t m_bytes, v_bytes, average_bytes; /* 0 for an array that the config doesn't keep */
    int16_t *remainder; /* master=split: an f32 weight's bits less those of its bf16 one */
    size_t remainder_bytes;
    uint64_t reserved[2];
};

/* Describes the state of `count` parameters before their first step. The caller then points m, v,
 * average and remainder at arrays of the sizes given, zeroed if the state is to be a fresh one. */
gradstep_status gradstep_state_init(gradstep_state *state, const gradstep_config *config,
                                    size_t count);

/* Describes a tensor's state where it lies, so that it can be saved or loaded with no copy. After
 * writing to the arrays or the counts, pass the state to gradstep_import. */
gradstep_status gradstep_get_state(const gradstep_optimizer *optimizer, size_t tensor,
                                   gradstep_state *state);

/* Copy a tensor's arrays and both step counts out or in. In the stored format this is exact; a
 * state described with state=f32 is converted. A step is refused while the tensors that have taken
 * steps disagree on optimizer_steps, as they do halfway through loading a checkpoint. */
gradstep_status gradstep_export(const gradstep_optimizer *optimizer, size_t tensor,
                                gradstep_state *state);
gradstep_status gradstep_import(gradstep_optimizer *optimizer, size_t tensor,
                                const gradstep_state *state);

/* Takes the next step for parameters [begin, begin + count) of one tensor, on the calling thread,
 * with no optimizer, OpenMP or allocation. Threads may update separate ranges at once. When all are
 * done, the caller adds 1 to state->steps and state->optimizer_steps. With bf16 weights or compact
 * state, a range starts and ends at a multiple of GRADSTEP_BLOCK or at the tensor's end. Stochastic
 * rounding needs an id from 1. clip_norm and skip_nonfinite need all gradients, and are refused. */
gradstep_status gradstep_update(const gradstep_config *config, const gradstep_tensor *tensor,
                                const gradstep_state *state, size_t begin, size_t count);

/* ---- Arrays ---- */

/* Converts among f32, bf16 and f16, to nearest, on the calling thread. The arrays may not overlap.
 * NaN and infinity stay. A finite value too large for its new format becomes the largest, and
 * returns GRADSTEP_NONFINITE. */
gradstep_status gradstep_convert(void *to, gradstep_format to_format, const void *from,
                                 gradstep_format from_format, size_t count);

/* ---- The exponentially weighted average of a series ---- */

/* The fields are the library's. */
typedef struct {
    uint32_t initialized;
    gradstep_start start;
    double beta, history[5];
    uint64_t reserved[1];
} gradstep_series;

gradstep_status gradstep_series_init(gradstep_series *series, double beta, gradstep_start start);

/* Continues the series; `averages` may be `samples` itself. A NaN is a gap, which repeats the last
 * average (NaN before the first sample). So is an infinity, which returns GRADSTEP_NONFINITE. */
gradstep_status gradstep_series_average(gradstep_series *series, const double *samples,
                                        double *averages, size_t count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
