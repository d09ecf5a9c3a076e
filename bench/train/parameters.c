#include "parameters.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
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

static void require(gradstep_status status) {
    if (status < 0) cli_exit(CLI_FAILED, "%s", gradstep_last_error());
}

/* An average that forgets at once is its newest sample. So a step of this optimizer reads `grads`
 * in one format, and writes them to `weights` as f32 and to `copy` in another, on the library's
 * vector paths. */
static gradstep_optimizer *create_converter(gradstep_format from, gradstep_format copy,
                                            uint32_t threads, const gradstep_tensor *arrays) {
    gradstep_config config;
    require(gradstep_config_parse(&config, "ema:beta=0,start=zero"));
    config.grads = from;
    config.copy = copy;
    config.threads = threads;
    gradstep_optimizer *converter = NULL;
    require(gradstep_create(&config, arrays, 1, &converter));
    return converter;
}

static bool convert(gradstep_optimizer *converter) {
    return !converter || gradstep_step(converter) == GRADSTEP_OK;
}

static void narrow_weights(const parameters *model, gradstep_format format, void *narrowed) {
    gradstep_tensor arrays = {.grads = model->weights,
                              .weights = model->scratch,
                              .copy = narrowed,
                              .count = model->layout->length};
    gradstep_optimizer *converter = create_converter(GRADSTEP_FORMAT_F32, format, 1, &arrays);
    convert(converter);
    gradstep_destroy(converter);
}

/* The model computes with the copy if there is one, and otherwise with the weights themselves. */
static void store_weights(parameters *model, const gradstep_config *config) {
    size_t length = model->layout->length;
    gradstep_tensor seen = {.weights = model->weights, .count = length};
    gradstep_format seen_format = config->weights;
    if (config->weights != GRADSTEP_FORMAT_F32) {
        seen.grads = model->stored_weights = allocate_aligned(length, sizeof(uint16_t));
        narrow_weights(model, config->weights, model->stored_weights);
    } else if (config->copy != GRADSTEP_FORMAT_NONE) {
        model->stored_weights = allocate_aligned(length, sizeof(float));
        memcpy(model->stored_weights, model->weights, length * sizeof(float));
    }
    if (config->copy != GRADSTEP_FORMAT_NONE) {
        seen.grads = model->copy = allocate_aligned(length, sizeof(uint16_t));
        seen_format = config->copy;
        narrow_weights(model, config->copy, model->copy);
    }
    if (!seen.grads) return;
    model->widen_weights =
        create_converter(seen_format, GRADSTEP_FORMAT_NONE, config->threads, &seen);
    convert(model->widen_weights);
}

static void store_grads(parameters *model, const gradstep_config *config) {
    if (config->grads == GRADSTEP_FORMAT_F32) return;
    model->stored_grads = allocate_aligned(model->layout->length, sizeof(uint16_t));
    gradstep_tensor arrays = {.grads = model->grads,
                              .weights = model->scratch,
                              .copy = model->stored_grads,
                              .count = model->layout->length};
    model->narrow_grads =
        create_converter(GRADSTEP_FORMAT_F32, config->grads, config->threads, &arrays);
}

static void *element_at(void *array, gradstep_format format, size_t index) {
    return array ? (char *)array + index * reference_element_bytes(format) : NULL;
}

parameters parameters_create(const gradstep_config *config, const tensor_layout *layout,
                             const float *initial) {
    parameters model = {.layout = layout,
                        .weights = allocate_aligned(layout->length, sizeof(float)),
                        .grads = allocate_aligned(layout->length, sizeof(float)),
                        .scratch = allocate_aligned(layout->length, sizeof(float)),
                        .averages = config->average != 0};
    for (size_t i = 0; i < layout->tensors; i++)
        memcpy(model.weights + layout->begin[i], initial + layout->begin[i],
               layout->count[i] * sizeof(float));
    store_weights(&model, config);
    store_grads(&model, config);

    void *weights = model.stored_weights ? model.stored_weights : model.weights;
    void *grads = model.stored_grads ? model.stored_grads : model.grads;
    gradstep_tensor tensors[MOST_TENSORS];
    for (size_t i = 0; i < layout->tensors; i++)
        tensors[i] =
            (gradstep_tensor){.weights = element_at(weights, config->weights, layout->begin[i]),
                              .grads = element_at(grads, config->grads, layout->begin[i]),
                              .copy = element_at(model.copy, config->copy, layout->begin[i]),
                              .count = layout->count[i]};
    require(gradstep_create(config, tensors, layout->tensors, &model.optimizer));
    return model;
}

void parameters_destroy(parameters *model) {
    gradstep_destroy(model->optimizer);
    gradstep_destroy(model->narrow_grads);
    gradstep_destroy(model->widen_weights);
    free(model->weights);
    free(model->grads);
    free(model->scratch);
    free(model->stored_weights);
    free(model->stored_grads);
    free(model->copy);
}

bool parameters_step(parameters *model) {
    if (!convert(model->narrow_grads)) return false;
    double start = progress_clock_seconds();
    gradstep_status status = gradstep_step(model->optimizer);
    model->optimizer_seconds += progress_clock_seconds() - start;
    require(status);
    return status != GRADSTEP_NONFINITE && convert(model->widen_weights);
}

const float *parameters_result(parameters *model) {
    if (!model->averages || parameters_info(model).steps == 0) return model->weights;
    const tensor_layout *layout = model->layout;
    for (size_t i = 0; i < layout->tensors; i++)
        memcpy(model->scratch + layout->begin[i], gradstep_get_average(model->optimizer, i),
               layout->count[i] * sizeof(float));
    return model->scratch;
}

gradstep_info parameters_info(const parameters *model) {
    gradstep_info info = {0};
    require(gradstep_get_info(model->optimizer, 0, &info));
    return info;
}
