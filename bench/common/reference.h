/* The optimizer step for one element in float64, straight from the formulas. It shares nothing with
 * the library but the config struct, so the tests and the benchmark can judge the library by it. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <gradstep.h>

/* Start with the weight, and the rest zero. Nothing is ever rounded to a compact format. */
typedef struct {
    double w, m, v;
    double average; /* as gradstep_get_average gives it */
} reference_element;

/* What one step is for all elements of a tensor. */
typedef struct {
    uint64_t t;  /* the tensor's own step, from 1 */
    double lr;   /* from reference_lr */
    double clip; /* from reference_clip */
} reference_step;

/* The rate of the optimizer's step `step`, from 1. */
double reference_lr(const gradstep_config *config, uint64_t step);

/* The factor for gradients whose norm, after grad_scale, is `norm`; 1 without clip_norm. */
double reference_clip(const gradstep_config *config, double norm);

/* `grad` is as stored, before grad_scale. Skipping a whole step for a bad one is up to the caller.
 */
bool reference_is_bad(const gradstep_config *config, double grad);
void reference_update(const gradstep_config *config, const reference_step *step, double grad,
                      reference_element *x);

/* Buffers of f32, bf16 or f16. GRADSTEP_FORMAT_NONE has elements of 0 bytes. Writing rounds to
 * nearest, ties to even; subnormals, infinities and NaN carry over. */
size_t reference_element_bytes(gradstep_format format);
float reference_read(gradstep_format format, const void *buffer, size_t index);
void reference_write(gradstep_format format, void *buffer, size_t index, float value);

#endif
