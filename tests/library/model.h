/* Tensors with seeded weights and gradients, and their optimizer. Any failure fails the test. */
#ifndef MODEL_H
#define MODEL_H

#include "cases.h"
#include "random.h"
#include "reference.h"

enum { MAX_GROUPS = 12 };

typedef struct {
    gradstep_config configs[MAX_GROUPS];
    size_t group_count, tensor_count;
    gradstep_tensor *tensors;
    bool *resting; /* the optimizer has no gradients for this tensor */
    gradstep_optimizer *optimizer;
} model;

/* Tensor i goes into group i % group_count. Each buffer is an allocation of its exact size. */
model *model_open_groups(const gradstep_config *configs, size_t group_count, const size_t *counts,
                         size_t tensor_count);
model *model_open(const gradstep_config *config, const size_t *counts, size_t tensor_count);
model *model_open_flat(const char *spec, size_t count);
void model_close(model *m);

/* Replaces the optimizer with a new one, from the configs and tensors as they are now. Under an
 * emulator that gets f16 wrong, a model with that format runs on the scalar variant. It is held
 * to all the threads that it may use, so that no test depends on which count is fastest. */
void model_restart(model *m);

static inline const gradstep_config *model_config(const model *m, size_t tensor) {
    return &m->configs[m->tensors[tensor].group];
}

void model_rest(model *m, size_t tensor, bool rests);

/* The same `draw` gives the same gradients; their direction and norm vary with it. */
void model_draw_grads(model *m, uint64_t draw);

/* Takes a step on each of the draws from `first` to `last`. */
void model_run(model *m, uint64_t first, uint64_t last);

void model_fill_weights(model *m, float value);
void model_fill_grads(model *m, float value);
void model_set_grad(model *m, size_t tensor, size_t index, float value);
float model_grad(const model *m, size_t tensor, size_t index);
float model_weight(const model *m, size_t tensor, size_t index);

/* With master=split: the f32 that a weight and its remainder in `state` make up. */
uint32_t model_master_bits(const model *m, size_t tensor, const gradstep_state *state,
                           size_t index);

gradstep_info model_info(const model *m);

/* These allocate the arrays, which state_free releases. */
gradstep_state state_allocate(const gradstep_config *config, size_t count);
gradstep_state model_export(const model *m, size_t tensor);
gradstep_state model_export_f32(const model *m, size_t tensor);
void state_free(gradstep_state *state);

/* Of the weights and copies; and of those with the stored state and the step counts. */
uint64_t model_weights_digest(const model *m);
uint64_t model_digest(const model *m);
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t count);

/* Zeroed; NULL for no bytes. */
void *allocate(size_t bytes);

#endif
