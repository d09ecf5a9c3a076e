#include "built_in.h"

#include <strings.h>

static void add_tensor(workload *model, uint64_t count) { workload_add(model, count, 1); }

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

/* With its pooler, and without a head. */
static void build_bert_base(workload *model) {
    const uint64_t width = 768, tokens = 30522, positions = 512, segments = 2;
    add_tensor(model, tokens * width);
    add_tensor(model, positions * width);
    add_tensor(model, segments * width);
    add_normalization(model, width);
    for (int layer = 0; layer < 12; layer++) {
        for (int projection = 0; projection < 4; projection++) add_linear(model, width, width);
        add_normalization(model, width);
        add_linear(model, width, 4 * width);
        add_linear(model, 4 * width, width);
        add_normalization(model, width);
    }
    add_linear(model, width, width);
}

enum { LLAMA_TOKENS = 128256 };

/* Up to the output matrix. Keys and values have a quarter of the heads. */
static void add_llama(workload *model, int layers, uint64_t width, uint64_t inner) {
    const uint64_t layer[] = {width * width, width * width / 4, width * width / 4, width * width,
                              width * inner, width * inner,     inner * width,     width,
                              width};
    add_tensor(model, LLAMA_TOKENS * width);
    while (layers-- > 0)
        for (size_t i = 0; i < sizeof layer / sizeof *layer; i++) add_tensor(model, layer[i]);
    add_tensor(model, width);
}

/* Its output matrix is its embedding. */
static void build_llama_1b(workload *model) { add_llama(model, 16, 2048, 8192); }

static void build_llama_8b(workload *model) {
    const uint64_t width = 4096;
    add_llama(model, 32, width, 14336);
    add_tensor(model, LLAMA_TOKENS * width);
}

static const built_in models[] = {{"mlp", build_mlp},
                                  {"resnet20", build_resnet20},
                                  {"resnet50", build_resnet50},
                                  {"gpt2", build_gpt2},
                                  {"bert-base", build_bert_base},
                                  {"llama-3.2-1b", build_llama_1b},
                                  {"llama-3-8b", build_llama_8b}};

const char *built_in_name(size_t index) {
    return index < sizeof models / sizeof *models ? models[index].name : NULL;
}

const built_in *built_in_find(const char *name) {
    for (size_t i = 0; built_in_name(i); i++)
        if (strcasecmp(name, models[i].name) == 0) return &models[i];
    return NULL;
}
