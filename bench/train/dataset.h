/* Labelled images to train on, and others to test with. */
#ifndef DATASET_H
#define DATASET_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
    uint8_t *pixels, *labels;
} examples;

typedef struct {
    const char *name;
    size_t pixels_per_image, classes;
    examples train, test;
} dataset;

/* `source` is a folder of IDX files, or "generated"; NULL is Fashion-MNIST where it is installed,
 * and otherwise the generated set. Bad files end the program with a message. */
dataset dataset_load(const char *source);

/* Made-up images, the same on every machine. */
dataset dataset_generate(void);

void dataset_free(dataset *data);

#endif
