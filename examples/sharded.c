/* Data-parallel training with a sharded optimizer: every rank holds the whole model, and the
 * optimizer's state for only its own slice. It fits y = Wx + b.
 *
 *     mpicc sharded.c $(pkg-config --cflags --libs gradstep) -o sharded && mpirun -n 3 ./sharded */
#include <gradstep.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUTS = 100, OUTPUTS = 40, SAMPLES = 24, STEPS = 200, TENSORS = 2 };

typedef struct {
    int count;
    float *weights, *grads;
    float *own_grads;     /* this rank's slice, summed over all ranks' samples */
    int *starts, *counts; /* of each rank's slice */
} layer;

static int rank, ranks;

static void require(bool is_fine, const char *otherwise) {
    if (is_fine) return;
    fprintf(stderr, "rank %d: %s\n", rank, otherwise);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void *zeros(int count, size_t bytes) {
    void *memory = calloc((size_t)count + 1, bytes);
    require(memory != NULL, "out of memory");
    return memory;
}

/* Cuts fall on block boundaries, so a small tensor leaves some ranks with nothing. */
static int cut(int count, int before_rank) {
    return before_rank == ranks ? count
                                : count / GRADSTEP_BLOCK * before_rank / ranks * GRADSTEP_BLOCK;
}

static layer make_layer(int count) {
    layer made = {.count = count,
                  .weights = zeros(count, sizeof(float)),
                  .grads = zeros(count, sizeof(float)),
                  .starts = zeros(ranks, sizeof(int)),
                  .counts = zeros(ranks, sizeof(int))};
    for (int i = 0; i < ranks; i++) {
        made.starts[i] = cut(count, i);
        made.counts[i] = cut(count, i + 1) - made.starts[i];
    }
    made.own_grads = zeros(made.counts[rank], sizeof(float));
    return made;
}

static void free_layer(layer *done) {
    free(done->weights);
    free(done->grads);
    free(done->own_grads);
    free(done->starts);
    free(done->counts);
}

/* Sets the gradients from this rank's samples, and returns their share of the loss. */
static double backward(layer *matrix, layer *bias) {
    memset(matrix->grads, 0, (size_t)matrix->count * sizeof(float));
    memset(bias->grads, 0, (size_t)bias->count * sizeof(float));
    double loss = 0;
    for (int sample = rank; sample < SAMPLES; sample += ranks) {
        float x[INPUTS];
        for (int in = 0; in < INPUTS; in++) x[in] = (float)((sample + 1) * (in + 1) % 101) / 50 - 1;
        for (int out = 0; out < OUTPUTS; out++) {
            float error = bias->weights[out] - (x[out] + 1);
            for (int in = 0; in < INPUTS; in++) error += matrix->weights[out * INPUTS + in] * x[in];
            for (int in = 0; in < INPUTS; in++) matrix->grads[out * INPUTS + in] += error * x[in];
            bias->grads[out] += error;
            loss += error * error / 2;
        }
    }
    return loss;
}

static int add_over_ranks(void *context, uint64_t *sums, size_t count) {
    (void)context;
    return MPI_Allreduce(MPI_IN_PLACE, sums, (int)count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

static gradstep_optimizer *make_optimizer(const layer *layers) {
    gradstep_tensor slices[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        slices[i] = (gradstep_tensor){.weights = layers[i].weights + layers[i].starts[rank],
                                      .grads = layers[i].own_grads,
                                      .count = (size_t)layers[i].counts[rank],
                                      .id = (uint32_t)i + 1,
                                      .offset = (uint64_t)layers[i].starts[rank]};
    gradstep_config config;
    gradstep_optimizer *optimizer = NULL;
    bool is_made = gradstep_config_parse(&config, "adamw:lr=0.01,clip_norm=1,threads=1") == 0 &&
                   gradstep_create(&config, slices, TENSORS, &optimizer) == 0 &&
                   gradstep_set_norm_exchange(optimizer, add_over_ranks, NULL) == 0;
    require(is_made, gradstep_last_error());
    return optimizer;
}

/* Reduce-scatter, step, all-gather. */
static void sharded_step(gradstep_optimizer *optimizer, layer *layers) {
    for (layer *each = layers; each < layers + TENSORS; each++)
        MPI_Reduce_scatter(each->grads, each->own_grads, each->counts, MPI_FLOAT, MPI_SUM,
                           MPI_COMM_WORLD);
    require(gradstep_step(optimizer) >= GRADSTEP_OK, gradstep_last_error());
    for (layer *each = layers; each < layers + TENSORS; each++)
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, each->weights, each->counts,
                       each->starts, MPI_FLOAT, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    layer layers[TENSORS] = {make_layer(OUTPUTS * INPUTS), make_layer(OUTPUTS)};
    gradstep_optimizer *optimizer = make_optimizer(layers);

    for (int step = 1; step <= STEPS; step++) {
        double loss = backward(&layers[0], &layers[1]);
        sharded_step(optimizer, layers);
        if (step != 1 && step != STEPS) continue;
        MPI_Allreduce(MPI_IN_PLACE, &loss, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        gradstep_info info;
        gradstep_get_info(optimizer, 0, &info);
        if (rank == 0)
            printf("step %d: loss %.4g, gradient norm %.4g\n", step, loss, info.grad_norm);
    }

    gradstep_destroy(optimizer);
    for (int i = 0; i < TENSORS; i++) free_layer(&layers[i]);
    MPI_Finalize();
    return 0;
}
