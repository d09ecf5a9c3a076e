#include "workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "shapes.h"
#include "text.h"

static void add_tensor(workload *model, uint64_t count) {
    model->counts = cli_reallocate(model->counts, model->tensor_count + 1, sizeof count);
    model->counts[model->tensor_count++] = count;
    model->params += count;
}

static void add_linear(workload *model, uint64_t in, uint64_t out) {
    add_tensor(model, in * out);
    add_tensor(model, out);
}

static void add_normalization(workload *model, uint64_t channels) {
    add_linear(model, 1, channels);
}

static void add_convolution(workload *model, uint64_t in, uint64_t out, uint64_t side) {
    add_tensor(model, in * out * side * side);
    add_normalization(model, out);
}

static void build_mlp(workload *model) {
    add_linear(model, 784, 128);
    add_linear(model, 128, 10);
}

static void build_resnet20(workload *model) {
    uint64_t in = 16;
    add_convolution(model, 3, in, 3);
    for (uint64_t width = 16; width <= 64; width *= 2)
        for (int layer = 0; layer < 6; layer++, in = width) add_convolution(model, in, width, 3);
    add_linear(model, in, 10);
}

static void build_resnet50(workload *model) {
    static const int blocks[] = {3, 4, 6, 3};
    uint64_t in = 64, width = 64;
    add_convolution(model, 3, in, 7);
    for (int stage = 0; stage < 4; stage++, width *= 2) {
        for (int block = 0; block < blocks[stage]; block++, in = 4 * width) {
            add_convolution(model, in, width, 1);
            add_convolution(model, width, width, 3);
            add_convolution(model, width, 4 * width, 1);
            if (block == 0) add_convolution(model, in, 4 * width, 1);
        }
    }
    add_linear(model, in, 1000);
}

static void build_gpt2(workload *model) {
    const uint64_t width = 768, tokens = 50257, positions = 1024;
    add_tensor(model, tokens * width);
    add_tensor(model, positions * width);
    for (int layer = 0; layer < 12; layer++) {
        add_normalization(model, width);
        add_linear(model, width, 3 * width);
        add_linear(model, width, width);
        add_normalization(model, width);
        add_linear(model, width, 4 * width);
        add_linear(model, 4 * width, width);
    }
    add_normalization(model, width);
}

static const struct {
    const char *name;
    void (*build)(workload *model);
} models[] = {{"mlp", build_mlp},
              {"resnet20", build_resnet20},
              {"resnet50", build_resnet50},
              {"gpt2", build_gpt2}};

const char *workload_model_name(size_t index) {
    return index < sizeof models / sizeof *models ? models[index].name : NULL;
}

workload workload_flat(uint64_t params) {
    workload flat = {0};
    add_tensor(&flat, params);
    snprintf(flat.label, sizeof flat.label, "%.32s", text_size(params).text);
    return flat;
}

/* The file's own name, unless its rows would then pass for those of a built-in workload. */
static void label_file(workload *model, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    bool is_taken = strcmp(name, "flat") == 0;
    for (size_t i = 0; workload_model_name(i); i++) is_taken |= strcmp(name, models[i].name) == 0;
    snprintf(model->label, sizeof model->label, "%s%s", is_taken ? "./" : "", name);
}

workload workload_model(const char *name) {
    workload model = {.is_model = true};
    for (size_t i = 0; workload_model_name(i); i++) {
        if (strcasecmp(name, models[i].name) != 0) continue;
        snprintf(model.label, sizeof model.label, "%s", models[i].name);
        models[i].build(&model);
        return model;
    }

    FILE *in = fopen(name, "r");
    if (!in)
        cli_exit(CLI_BAD_INPUT,
                 "--model %s is neither a model (mlp, resnet20, resnet50, gpt2) nor a file: %s",
                 name, strerror(errno));
    shape_list list;
    if (!shapes_read(in, &list)) cli_exit(CLI_BAD_INPUT, "%s:%zu: %s", name, list.line, list.error);
    fclose(in);
    label_file(&model, name);
    model.counts = list.counts;
    model.tensor_count = list.tensor_count;
    model.params = list.params;
    return model;
}
