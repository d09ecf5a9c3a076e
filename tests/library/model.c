#include "model.h"

#include "../emulator.h"
#include "optimizer/thread_count.h"

void *allocate(size_t bytes) {
    if (bytes == 0) return NULL;
    void *memory = calloc(bytes, 1);
    REQUIRE(memory, "no memory for %zu bytes", bytes);
    return memory;
}

static void draw_values(gradstep_format format, void *buffer, size_t count, random_stream stream,
                        double limit) {
    for (size_t i = 0; i < count; i++)
        reference_write(format, buffer, i, (float)random_between(&stream, -limit, limit));
}

model *model_open_groups(const gradstep_config *configs, size_t group_count, const size_t *counts,
                         size_t tensor_count) {
    REQUIRE(group_count >= 1 && group_count <= MAX_GROUPS, "%zu groups", group_count);
    model *m = allocate(sizeof *m);
    *m = (model){.group_count = group_count,
                 .tensor_count = tensor_count,
                 .tensors = allocate(tensor_count * sizeof *m->tensors),
                 .resting = allocate(tensor_count * sizeof *m->resting)};
    memcpy(m->configs, configs, group_count * sizeof *configs);
    for (size_t i = 0; i < tensor_count; i++) {
        const gradstep_config *config = &configs[i % group_count];
        m->tensors[i] = (gradstep_tensor){
            .weights = allocate(counts[i] * reference_element_bytes(config->weights)),
            .grads = allocate(counts[i] * reference_element_bytes(config->grads)),
            .copy = allocate(counts[i] * reference_element_bytes(config->copy)),
            .count = counts[i],
            .group = (uint32_t)(i % group_count)};
        draw_values(config->weights, m->tensors[i].weights, counts[i], random_start(0, i), 1);
    }
    model_restart(m);
    return m;
}

model *model_open(const gradstep_config *config, const size_t *counts, size_t tensor_count) {
    return model_open_groups(config, 1, counts, tensor_count);
}

model *model_open_flat(const char *spec, size_t count) {
    gradstep_config config = config_from(spec);
    return model_open(&config, &count, 1);
}

void model_close(model *m) {
    gradstep_destroy(m->optimizer);
    for (size_t i = 0; i < m->tensor_count; i++) {
        free(m->tensors[i].weights);
        free(m->tensors[i].grads);
        free(m->tensors[i].copy);
    }
    free(m->tensors);
    free(m->resting);
    free(m);
}

static void avoid_emulated_f16(model *m) {
    bool uses_f16 = false;
    for (size_t i = 0; i < m->group_count; i++)
        uses_f16 |=
            m->configs[i].grads == GRADSTEP_FORMAT_F16 || m->configs[i].copy == GRADSTEP_FORMAT_F16;
    if (!uses_f16 || !emulator_flushes_f16(m->configs->variant)) return;
    for (size_t i = 0; i < m->group_count; i++) m->configs[i].variant = GRADSTEP_VARIANT_SCALAR;
}

void model_restart(model *m) {
    avoid_emulated_f16(m);
    gradstep_destroy(m->optimizer);
    ASSERT_OK(gradstep_create_groups(m->configs, m->group_count, m->tensors, m->tensor_count,
                                     &m->optimizer));
    gradstep_thread_count_hold(m->optimizer, UINT32_MAX);
    for (size_t i = 0; i < m->tensor_count; i++) m->resting[i] = !m->tensors[i].grads;
}

void model_rest(model *m, size_t tensor, bool rests) {
    void *grads = rests ? NULL : m->tensors[tensor].grads;
    ASSERT_OK(gradstep_set_grads(m->optimizer, tensor, grads));
    m->resting[tensor] = !grads;
}

void model_draw_grads(model *m, uint64_t draw) {
    static const double limits[] = {1, 0.25, 2, 0.5, 0.03125};
    for (size_t i = 0; i < m->tensor_count; i++)
        draw_values(model_config(m, i)->grads, m->tensors[i].grads, m->tensors[i].count,
                    random_start(1 + draw, i), limits[draw % COUNT_OF(limits)]);
}

void model_run(model *m, uint64_t first, uint64_t last) {
    for (uint64_t draw = first; draw <= last; draw++) {
        model_draw_grads(m, draw);
        ASSERT_OK(gradstep_step(m->optimizer));
    }
}

void model_fill_weights(model *m, float value) {
    for (size_t t = 0; t < m->tensor_count; t++)
        for (size_t i = 0; i < m->tensors[t].count; i++)
            reference_write(model_config(m, t)->weights, m->tensors[t].weights, i, value);
}

void model_fill_grads(model *m, float value) {
    for (size_t t = 0; t < m->tensor_count; t++)
        for (size_t i = 0; i < m->tensors[t].count; i++) model_set_grad(m, t, i, value);
}

void model_set_grad(model *m, size_t tensor, size_t index, float value) {
    reference_write(model_config(m, tensor)->grads, m->tensors[tensor].grads, index, value);
}

float model_grad(const model *m, size_t tensor, size_t index) {
    return reference_read(model_config(m, tensor)->grads, m->tensors[tensor].grads, index);
}

float model_weight(const model *m, size_t tensor, size_t index) {
    return reference_read(model_config(m, tensor)->weights, m->tensors[tensor].weights, index);
}

uint32_t model_master_bits(const model *m, size_t tensor, const gradstep_state *state,
                           size_t index) {
    int64_t upper = ((const uint16_t *)m->tensors[tensor].weights)[index];
    return (uint32_t)((upper << 16) + state->remainder[index]);
}

gradstep_info model_info(const model *m) {
    gradstep_info info;
    ASSERT_OK(gradstep_get_info(m->optimizer, 0, &info));
    return info;
}

gradstep_state state_allocate(const gradstep_config *config, size_t count) {
    gradstep_state state;
    ASSERT_OK(gradstep_state_init(&state, config, count));
    state.m = allocate(state.m_bytes);
    state.v = allocate(state.v_bytes);
    state.average = allocate(state.average_bytes);
    state.remainder = allocate(state.remainder_bytes);
    return state;
}

static gradstep_state export_as(const model *m, size_t tensor, const gradstep_config *config) {
    gradstep_state state = state_allocate(config, m->tensors[tensor].count);
    ASSERT_OK(gradstep_export(m->optimizer, tensor, &state));
    return state;
}

gradstep_state model_export(const model *m, size_t tensor) {
    return export_as(m, tensor, model_config(m, tensor));
}

gradstep_state model_export_f32(const model *m, size_t tensor) {
    gradstep_config config = *model_config(m, tensor);
    config.state = GRADSTEP_FORMAT_F32;
    return export_as(m, tensor, &config);
}

void state_free(gradstep_state *state) {
    free(state->m);
    free(state->v);
    free(state->average);
    free(state->remainder);
}

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t count) {
    const unsigned char *next = bytes;
    for (uint64_t word; count >= sizeof word; count -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        digest = random_mix(digest + word + 1);
    }
    for (size_t i = 0; i < count; i++) digest = random_mix(digest + next[i] + 1);
    return digest;
}

uint64_t model_weights_digest(const model *m) {
    uint64_t digest = 0;
    for (size_t i = 0; i < m->tensor_count; i++) {
        const gradstep_tensor *t = &m->tensors[i];
        const gradstep_config *c = model_config(m, i);
        digest = digest_bytes(digest, t->weights, t->count * reference_element_bytes(c->weights));
        digest = digest_bytes(digest, t->copy, t->count * reference_element_bytes(c->copy));
    }
    return digest;
}

uint64_t model_digest(const model *m) {
    uint64_t digest = model_weights_digest(m);
    for (size_t i = 0; i < m->tensor_count; i++) {
        gradstep_state state = model_export(m, i);
        const uint64_t steps[] = {state.steps, state.optimizer_steps};
        digest = digest_bytes(digest, steps, sizeof steps);
        digest = digest_bytes(digest, state.m, state.m_bytes);
        digest = digest_bytes(digest, state.v, state.v_bytes);
        digest = digest_bytes(digest, state.average, state.average_bytes);
        digest = digest_bytes(digest, state.remainder, state.remainder_bytes);
        state_free(&state);
    }
    return digest;
}
