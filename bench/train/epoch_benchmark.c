/* How much longer does an epoch take than its matrix products alone? Exits 1 above the target. */
#include <stdlib.h>

#include "blas.h"
#include "cli.h"
#include "progress.h"
#include "statistics.h"
#include "training.h"

enum { BATCH = 64, HIDDEN = 128, ROUNDS = 9 };
static const double target_ratio = 1.25;

static float *random_matrix(size_t count) {
    random_stream random = random_start(0, count);
    float *matrix = allocate_aligned(count, sizeof *matrix);
    for (size_t i = 0; i < count; i++) matrix[i] = (float)random_between(&random, -1, 1);
    return matrix;
}

/* One layer's products for an epoch, on operands that stay in cache. Written apart from the
 * network, so that slow products there can't flatter it. */
static double time_products(int examples_left, int inputs, int outputs, bool passes_slopes_back) {
    float *x = random_matrix((size_t)inputs * BATCH), *dx = random_matrix((size_t)inputs * BATCH);
    float *y = random_matrix((size_t)outputs * BATCH);
    float *w = random_matrix((size_t)inputs * (size_t)outputs);
    float *dw = random_matrix((size_t)inputs * (size_t)outputs);
    double start = progress_clock_seconds();
    for (; examples_left > 0; examples_left -= BATCH) {
        int rows = examples_left < BATCH ? examples_left : BATCH;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, outputs, inputs, 1, x, inputs, w,
                    inputs, 0, y, outputs);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, outputs, inputs, rows, 1, y, outputs,
                    x, inputs, 0, dw, inputs);
        if (passes_slopes_back)
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, inputs, outputs, 1, y,
                        outputs, w, inputs, 0, dx, inputs);
    }
    double seconds = progress_clock_seconds() - start;
    float *matrices[] = {x, dx, y, w, dw};
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++) free(matrices[i]);
    return seconds;
}

static bool meets_target(training_setup *setup, const char *text) {
    const dataset *data = setup->data;
    spec rule = spec_parse(text, "");
    double epochs[ROUNDS], products[ROUNDS], ratios[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        training_result result = training_run(setup, &rule, BATCH, round);
        epochs[round] = result.epochs[0].seconds;
        training_result_free(&result);
        int count = (int)data->train.count;
        blas_use_threads((int)setup->net->threads);
        products[round] = time_products(count, (int)data->inputs, HIDDEN, false) +
                          time_products(count, HIDDEN, (int)data->classes, true);
        blas_use_threads(1);
        ratios[round] = epochs[round] / products[round];
    }
    double ratio = statistics_median(ratios, ROUNDS).value;
    progress_clear();
    printf("%-20s %7u %7.3f s %7.3f s %6.2f%s\n", text, setup->net->threads,
           statistics_median(epochs, ROUNDS).value, statistics_median(products, ROUNDS).value,
           ratio, ratio <= target_ratio ? "" : "  above the target");
    return ratio <= target_ratio;
}

/* Takes a thread count, 0 for gradstep-train's default, and then specs. */
int main(int argc, char **argv) {
    cli_begin("epoch-benchmark");
    if (argc < 3) cli_exit(CLI_BAD_INPUT, "usage: epoch-benchmark THREADS SPEC...");
    uint32_t threads = (uint32_t)cli_count("THREADS", argv[1], 0, 1024);
    dataset data = dataset_load_images(NULL);
    network net = network_create(&data, &(size_t){HIDDEN}, 1, threads);
    training_setup setup = {.data = &data,
                            .net = &net,
                            .epochs = 1,
                            .adapts_threads = threads == 0,
                            .runs = (size_t)(argc - 2) * ROUNDS};

    printf("%s, OpenBLAS's %s kernels, medians of %d rounds; the target ratio is %g\n", data.name,
           openblas_get_corename(), ROUNDS, target_ratio);
    printf("%-20s %7s %9s %9s %6s\n", "rule", "threads", "epoch", "products", "ratio");
    bool met = true;
    for (int i = 2; i < argc; i++) met &= meets_target(&setup, argv[i]);
    network_destroy(&net);
    dataset_free(&data);
    return cli_end(met ? 0 : CLI_FAILED);
}
