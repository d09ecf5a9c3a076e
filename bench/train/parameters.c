#include "parameters.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "config/traits.h"
#include "progress.h"
#include "reference.h"

enum { CACHE_LINE_BYTES = 64, LINE_FLOATS = CACHE_LINE_BYTES / sizeof(float) };

static size_t round_up(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

void layout_append(tensor_layout *layout, size_t count) {
    layout->begin[layout->tensors] = layout->length;
    layout->count[layout->tensors++] = count;
    layout->length += round_up(count, LINE_FLOATS);
}

void *allocate_aligned(size_t count, size_t element_bytes) {
    size_t bytes = round_up(count * element_bytes, CACHE_LINE_BYTES);
    void *memory = aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (!memory) cli_exit(CLI_FAILED, "out of memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

static const gradstep_format f32 = GRADSTEP_FORMAT_F32;

/* False if a number is too large for its new format. */
static bool convert(const parameters *model, void *to, gradstep_format to_format, const void *from,
                    gradstep_format from_format) {
    return to == from ||
           gradstep_convert(to, to_format, from, from_format, model->layout->length) == GRADSTEP_OK;
}

static void *weights_as(const parameters *model, gradstep_format format) {
    void *stored = allocate_aligned(model->layout->length, reference_element_bytes(format));
    convert(model, stored, format, model->weights, f32);
    return stored;
}

/* The model computes with the copy if there is one, and otherwise with the weights themselves. */
static bool show_weights(const parameters *model) {
    if (model->copy) return convert(model, model->weights, f32, model->copy, model->config.copy);
    return convert(model, model->weights, f32, model->stored_weights, model->config.weights);
}

static void *element_at(void *array, gradstep_format format, size_t index) {
    return array ? (char *)array + index * reference_element_bytes(format) : NULL;
}

parameters parameters_create(const gradstep_config *config, const tensor_layout *layout,
                             const float *initial) {
    size_t length = layout->length;
    parameters model = {.layout = layout,
                        .config = *config,
                        .weights = allocate_aligned(length, sizeof(float)),
                        .grads = allocate_aligned(length, sizeof(float)),
                        .average =
                            config->average != 0 ? allocate_aligned(length, sizeof(float)) : NULL};
    for (size_t i = 0; i < layout->tensors; i++)
        memcpy(model.weights + layout->begin[i], initial + layout->begin[i],
               layout->count[i] * sizeof(float));
    if (config->copy != GRADSTEP_FORMAT_NONE) model.copy = weights_as(&model, config->copy);
    model.stored_weights =
        config->weights == f32 && !model.copy ? model.weights : weights_as(&model, config->weights);
    model.stored_grads =
        config->grads == f32 ? model.grads : allocate_aligned(length, sizeof(uint16_t));
    show_weights(&model);

    gradstep_tensor tensors[MOST_TENSORS];
    for (size_t i = 0; i < layout->tensors; i++)
        tensors[i] = (gradstep_tensor){
            .weights = element_at(model.stored_weights, config->weights, layout->begin[i]),
            .grads = element_at(model.stored_grads, config->grads, layout->begin[i]),
            .copy = element_at(model.copy, config->copy, layout->begin[i]),
            .count = layout->count[i]};
    cli_require(gradstep_create(config, tensors, layout->tensors, &model.optimizer));
    return model;
}

void parameters_destroy(parameters *model) {
    gradstep_destroy(model->optimizer);
    if (model->stored_weights != model->weights) free(model->stored_weights);
    if (model->stored_grads != model->grads) free(model->stored_grads);
    free(model->weights);
    free(model->grads);
    free(model->average);
    free(model->copy);
}

bool parameters_step(parameters *model) {
    /* A gradient beyond its format would be infinite, so a step that takes the norm skips. */
    if (!convert(model, model->stored_grads, model->config.grads, model->grads, f32))
        return needs_norm(&model->config);
    double start = progress_clock_seconds();
    gradstep_status status = gradstep_step(model->optimizer);
    model->optimizer_seconds += progress_clock_seconds() - start;
    if (status < 0) cli_require(status);
    return status != GRADSTEP_NONFINITE && show_weights(model);
}

const float *parameters_result(parameters *model) {
    if (!model->average || parameters_info(model).steps == 0) return model->weights;
    const tensor_layout *layout = model->layout;
    for (size_t i = 0; i < layout->tensors; i++)
        memcpy(model->average + layout->begin[i], gradstep_get_average(model->optimizer, i),
               layout->count[i] * sizeof(float));
    return model->average;
}

gradstep_info parameters_info(const parameters *model) {
    gradstep_info info = {0};
    cli_require(gradstep_get_info(model->optimizer, 0, &info));
    return info;
}
