/* Labelled examples to train on, and others to test with: images, or the rows of a table. */
#ifndef DATASET_H
#define DATASET_H

#include "random.h"
#include "sheet.h"

/* What a run draws from its seed. */
enum { FOR_WEIGHTS, FOR_SHUFFLING, FOR_HOLDING_OUT };

typedef struct {
    size_t count;
    uint8_t *pixels; /* or else features */
    float *features;
    uint16_t *labels;
} examples;

typedef struct {
    const char *name;
    size_t inputs, classes;
    examples train, test;

    sheet *table; /* NULL for images, and the rest is then unused */
    double test_share;
    bool is_split;
    uint64_t split_seed;
} dataset;

/* `source` is a folder of IDX files, or "generated"; NULL is Fashion-MNIST where it is installed,
 * and otherwise the generated set. Bad files end the program with a message. */
dataset dataset_load_images(const char *source);

/* The same for a CSV file. Its examples are blank until dataset_hold_out. */
dataset dataset_load_table(const char *path, const sheet_request *request, double test_share);

/* Takes over a sheet that was read without fault into allocated memory. */
dataset dataset_from_sheet(sheet *table, const char *name, double test_share);

/* Made-up images, the same on every machine. */
dataset dataset_generate(void);

/* Chooses a table's test rows by the seed; their number stays. Images keep their two sets. */
void dataset_hold_out(dataset *data, uint64_t seed);

/* In an epoch, whose last batch may be short. */
static inline size_t dataset_batches(const dataset *data, size_t batch) {
    return (data->train.count + batch - 1) / batch;
}

/* Says what the examples are, and what became of a table's columns. */
void dataset_describe(const dataset *data, FILE *out);

void dataset_free(dataset *data);

#endif
