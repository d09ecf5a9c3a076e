#include "network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "blas.h"
#include "cli.h"
#include "platform.h"

/* Larger batches go through in chunks, so that memory doesn't grow with the batch. */
enum { CHUNK_ROWS = 256, MOST_PARAMETERS = 1 << 28, MOST_INPUTS = 1 << 20 };

/* Below this logit a probability counts as zero, before it can turn subnormal and slow. */
static const float negligible_logit = -50;

static size_t matrix_at(const network *net, size_t layer) { return net->layout.begin[2 * layer]; }
static size_t bias_at(const network *net, size_t layer) { return net->layout.begin[2 * layer + 1]; }

static float *values_at(const network *net, size_t level, size_t row) {
    return net->values[level] + row * net->width[level];
}

static float *slopes_at(const network *net, size_t level, size_t row) {
    return net->slopes[level] + row * net->width[level];
}

typedef struct {
    size_t begin, end;
} span;

static int length_of(span range) { return (int)(range.end - range.begin); }

/* Cuts fall at multiples of 16, which fill the product kernels' vectors. Late parts may be empty.
 */
static span part_of(size_t count, uint32_t part, uint32_t parts) {
    size_t size = ((count + parts - 1) / parts + 15) / 16 * 16;
    size_t begin = part * size < count ? part * size : count;
    return (span){begin, begin + size < count ? begin + size : count};
}

/* A batch of 64 has four parts at most. */
static uint32_t default_threads(void) {
    uint32_t allowed = (uint32_t)openblas_get_num_threads(),
             quota = gradstep_platform_cpu_quota("");
    if (quota < allowed) allowed = quota;
    return allowed < 4 ? allowed : 4;
}

network network_create(const dataset *data, const size_t *hidden_widths, size_t hidden_layers,
                       uint32_t threads) {
    if (data->inputs > MOST_INPUTS)
        cli_exit(CLI_BAD_INPUT, "an example has %zu inputs, and the limit is %d", data->inputs,
                 MOST_INPUTS);
    network net = {.layers = hidden_layers + 1,
                   .threads = threads ? threads : default_threads(),
                   .width = {data->inputs}};
    for (size_t layer = 0; layer < net.layers; layer++) {
        net.width[layer + 1] = layer < hidden_layers ? hidden_widths[layer] : data->classes;
        layout_append(&net.layout, net.width[layer + 1] * net.width[layer]);
        layout_append(&net.layout, net.width[layer + 1]);
    }
    if (network_parameter_count(&net) > MOST_PARAMETERS)
        cli_exit(CLI_BAD_INPUT,
                 "the network has %zu parameters, and the limit is %d: lower --hidden",
                 network_parameter_count(&net), MOST_PARAMETERS);
    blas_use_threads(1);
    for (size_t i = 0; i <= net.layers; i++) {
        net.values[i] = allocate_aligned(CHUNK_ROWS * net.width[i], sizeof(float));
        if (i > 0) net.slopes[i] = allocate_aligned(CHUNK_ROWS * net.width[i], sizeof(float));
    }
    return net;
}

void network_destroy(network *net) {
    for (size_t i = 0; i <= net->layers; i++) {
        free(net->values[i]);
        free(net->slopes[i]);
    }
}

size_t network_parameter_count(const network *net) {
    size_t count = 0;
    for (size_t i = 0; i < net->layout.tensors; i++) count += net->layout.count[i];
    return count;
}

float *network_initial_weights(const network *net, random_stream random) {
    float *weights = cli_allocate(net->layout.length, sizeof *weights);
    for (size_t tensor = 0; tensor < net->layout.tensors; tensor++) {
        size_t inputs = net->width[tensor / 2];
        double bound = 1 / sqrt((double)inputs);
        for (size_t i = 0; i < net->layout.count[tensor]; i++)
            weights[net->layout.begin[tensor] + i] = (float)random_between(&random, -bound, bound);
    }
    return weights;
}

static void load_image(const uint8_t *restrict pixels, size_t count, float *restrict inputs) {
    for (size_t i = 0; i < count; i++) inputs[i] = (float)pixels[i] * (1.0F / UINT8_MAX);
}

static void load_example(const network *net, const examples *set, size_t example, size_t row) {
    size_t inputs = net->width[0];
    if (set->pixels)
        load_image(set->pixels + example * inputs, inputs, values_at(net, 0, row));
    else
        memcpy(values_at(net, 0, row), set->features + example * inputs, inputs * sizeof(float));
}

/* Shuffled images lie anywhere in memory. Asking for all of them first overlaps the page walks. */
static void load_rows(const network *net, const examples *set, const uint32_t *batch, span rows) {
    size_t pixels = net->width[0];
    for (size_t row = rows.begin; set->pixels && row < rows.end; row++) {
        __builtin_prefetch(set->pixels + batch[row] * pixels);
        __builtin_prefetch(set->pixels + batch[row] * pixels + pixels - 1);
        __builtin_prefetch(set->labels + batch[row]);
    }
    for (size_t row = rows.begin; row < rows.end; row++) load_example(net, set, batch[row], row);
}

static void add_bias_and_floor(float *restrict values, const float *restrict bias, size_t count,
                               float lowest) {
    for (size_t i = 0; i < count; i++) {
        float sum = values[i] + bias[i];
        values[i] = sum < lowest ? lowest : sum;
    }
}

static void forward_layer(const network *net, const float *weights, size_t layer, span rows,
                          span units) {
    size_t inputs = net->width[layer];
    if (length_of(units) == 0) return;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, length_of(rows), length_of(units),
                (int)inputs, 1, values_at(net, layer, rows.begin), (int)inputs,
                weights + matrix_at(net, layer) + units.begin * inputs, (int)inputs, 0,
                values_at(net, layer + 1, rows.begin) + units.begin, (int)net->width[layer + 1]);
    float lowest = layer + 1 < net->layers ? 0 : -INFINITY;
    for (size_t row = rows.begin; row < rows.end; row++)
        add_bias_and_floor(values_at(net, layer + 1, row) + units.begin,
                           weights + bias_at(net, layer) + units.begin, units.end - units.begin,
                           lowest);
}

static void forward_from(const network *net, const float *weights, size_t layer, span rows) {
    for (; layer < net->layers; layer++)
        forward_layer(net, weights, layer, rows, (span){0, net->width[layer + 1]});
}

/* Returns one example's loss, and writes the slopes of `share` times that loss. */
static float cross_entropy(const float *logits, size_t classes, size_t label, float share,
                           float *slopes) {
    float largest = logits[0], total = 0;
    for (size_t i = 1; i < classes; i++) largest = logits[i] > largest ? logits[i] : largest;
    for (size_t i = 0; i < classes; i++) {
        float logit = logits[i] - largest;
        total += slopes[i] = logit < negligible_logit ? 0 : expf(logit);
    }
    for (size_t i = 0; i < classes; i++) slopes[i] *= share / total;
    slopes[label] -= share;
    return logf(total) + (largest - logits[label]);
}

static void keep_where_active(float *restrict slopes, const float *restrict values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float slope = slopes[i];
        slopes[i] = values[i] > 0 ? slope : 0;
    }
}

static void pass_slopes_back(const network *net, const float *weights, span rows) {
    for (size_t layer = net->layers - 1; layer > 0; layer--) {
        int inputs = (int)net->width[layer], outputs = (int)net->width[layer + 1];
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, length_of(rows), inputs, outputs, 1,
                    slopes_at(net, layer + 1, rows.begin), outputs, weights + matrix_at(net, layer),
                    inputs, 0, slopes_at(net, layer, rows.begin), inputs);
        keep_where_active(slopes_at(net, layer, rows.begin), values_at(net, layer, rows.begin),
                          (rows.end - rows.begin) * net->width[layer]);
    }
}

/* Part of a batch, on its way through the network. */
typedef struct {
    const examples *set;
    const uint32_t *examples;
    size_t rows;
    float share;   /* of each example in the batch's mean */
    bool is_first; /* later chunks add to the gradient */
    float losses[CHUNK_ROWS];
} chunk;

static void find_slopes(const network *net, const float *weights, chunk *work, span rows) {
    forward_from(net, weights, 1, rows);
    for (size_t row = rows.begin; row < rows.end; row++)
        work->losses[row] = cross_entropy(values_at(net, net->layers, row), net->width[net->layers],
                                          work->set->labels[work->examples[row]], work->share,
                                          slopes_at(net, net->layers, row));
    pass_slopes_back(net, weights, rows);
}

static void add_row(float *restrict sums, const float *restrict row, size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += row[i];
}

static void sum_gradients(const network *net, const chunk *work, size_t layer, span units,
                          float *grads) {
    size_t inputs = net->width[layer], count = units.end - units.begin;
    float *bias_grads = grads + bias_at(net, layer) + units.begin;
    if (work->is_first) memset(bias_grads, 0, count * sizeof *bias_grads);
    for (size_t row = 0; row < work->rows; row++)
        add_row(bias_grads, slopes_at(net, layer + 1, row) + units.begin, count);
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)count, (int)inputs, (int)work->rows,
                1, net->slopes[layer + 1] + units.begin, (int)net->width[layer + 1],
                net->values[layer], (int)inputs, work->is_first ? 0 : 1,
                grads + matrix_at(net, layer) + units.begin * inputs, (int)inputs);
}

/* Threads share out the examples, except at the first layer and for the gradients, where they share
 * out the units: so each thread's part of the largest matrix stays in its cache, for the
 * optimizer's step too. Threads inside each of such small products would gain far less. */
static void add_chunk(const network *net, const float *weights, chunk *work, float *grads) {
#pragma omp parallel num_threads(net->threads)
    {
#pragma omp for schedule(static)
        for (uint32_t part = 0; part < net->threads; part++)
            load_rows(net, work->set, work->examples, part_of(work->rows, part, net->threads));
#pragma omp for schedule(static)
        for (uint32_t part = 0; part < net->threads; part++)
            forward_layer(net, weights, 0, (span){0, work->rows},
                          part_of(net->width[1], part, net->threads));
#pragma omp for schedule(static)
        for (uint32_t part = 0; part < net->threads; part++) {
            span rows = part_of(work->rows, part, net->threads);
            if (length_of(rows) > 0) find_slopes(net, weights, work, rows);
        }
#pragma omp for schedule(static) nowait
        for (uint32_t part = 0; part < net->threads; part++) {
            for (size_t layer = 0; layer < net->layers; layer++) {
                span units = part_of(net->width[layer + 1], part, net->threads);
                if (length_of(units) > 0) sum_gradients(net, work, layer, units, grads);
            }
        }
    }
}

static size_t chunk_rows(size_t left) { return left < CHUNK_ROWS ? left : CHUNK_ROWS; }

double network_gradient(network *net, const float *weights, const examples *set,
                        const uint32_t *batch, size_t count, float *grads) {
    double loss = 0;
    for (size_t done = 0; done < count; done += CHUNK_ROWS) {
        chunk work = {.set = set,
                      .examples = batch + done,
                      .rows = chunk_rows(count - done),
                      .share = 1 / (float)count,
                      .is_first = done == 0};
        add_chunk(net, weights, &work, grads);
        for (size_t row = 0; row < work.rows; row++) loss += work.losses[row];
    }
    return loss / (double)count;
}

static size_t index_of_largest(const float *logits, size_t classes) {
    size_t best = 0;
    for (size_t i = 1; i < classes; i++)
        if (logits[i] > logits[best]) best = i;
    return best;
}

static size_t count_correct(const network *net, const float *weights, const examples *set,
                            size_t first_example, span rows) {
    size_t classes = net->width[net->layers], correct = 0;
    for (size_t row = rows.begin; row < rows.end; row++)
        load_example(net, set, first_example + row, row);
    forward_from(net, weights, 0, rows);
    for (size_t row = rows.begin; row < rows.end; row++)
        correct += index_of_largest(values_at(net, net->layers, row), classes) ==
                   set->labels[first_example + row];
    return correct;
}

double network_accuracy(network *net, const float *weights, const examples *set) {
    size_t correct = 0;
    for (size_t done = 0; done < set->count; done += CHUNK_ROWS) {
#pragma omp parallel for num_threads(net->threads) reduction(+ : correct)
        for (uint32_t part = 0; part < net->threads; part++) {
            span rows = part_of(chunk_rows(set->count - done), part, net->threads);
            if (length_of(rows) > 0) correct += count_correct(net, weights, set, done, rows);
        }
    }
    return (double)correct / (double)set->count;
}
