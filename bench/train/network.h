/* A fully connected ReLU network with a softmax cross-entropy loss, on CBLAS. */
#ifndef NETWORK_H
#define NETWORK_H

#include "dataset.h"
#include "parameters.h"
#include "random.h"

enum { MOST_LAYERS = MOST_TENSORS / 2 };

/* Holds the shape and working space. Weights and gradients are arrays in `layout`, which has each
 * layer's matrix (outputs by inputs) and then its biases. */
typedef struct {
    uint32_t threads;
    size_t layers;
    size_t width[MOST_LAYERS + 1]; /* from the inputs to the classes */
    tensor_layout layout;
    float *values[MOST_LAYERS + 1], *slopes[MOST_LAYERS + 1];
} network;

/* `hidden_layers` is less than MOST_LAYERS, and 0 threads means the default. Ends the program if
 * the network is too large. */
network network_create(const dataset *data, const size_t *hidden_widths, size_t hidden_layers,
                       uint32_t threads);
void network_destroy(network *net);

size_t network_parameter_count(const network *net);

/* Uniform within 1/sqrt(a layer's inputs), like PyTorch's Linear. The caller frees them. */
float *network_initial_weights(const network *net, random_stream random);

/* Returns the mean loss of the examples numbered in `batch`, and writes its gradient. */
double network_gradient(network *net, const float *weights, const examples *set,
                        const uint32_t *batch, size_t count, float *grads);

/* The share of the set that the network labels correctly. */
double network_accuracy(network *net, const float *weights, const examples *set);

#endif
