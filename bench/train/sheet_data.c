/* Makes a sheet's rows into examples: holds a share of them out, and standardizes the features. */
#include "dataset.h"

#include <math.h>
#include <stdlib.h>

#include "cli.h"

/* A test row can lie so far from the training rows that its input would overflow. */
static const double farthest_input = 1e6;

/* Each class gives its share, but keeps a row to train on. Returns the total. */
static size_t share_out(const sheet_column *label, double share, size_t held[MOST_CATEGORIES]) {
    size_t rows = 0, total = 0;
    for (size_t i = 0; i < label->category_count; i++) {
        size_t own = label->categories[i].rows;
        rows += own;
        size_t due = (size_t)lround(share * (double)rows) - total;
        held[i] = due < own ? due : own - 1;
        total += held[i];
    }
    return total;
}

/* The training rows, and then the test rows. */
static uint32_t *choose_rows(const dataset *data, uint64_t seed) {
    const sheet *table = data->table;
    size_t held[MOST_CATEGORIES] = {0}, left[MOST_CATEGORIES] = {0};
    share_out(table->label, data->test_share, held);
    for (size_t i = 0; i < data->classes; i++) left[i] = table->label->categories[i].rows;
    uint32_t *rows = cli_allocate(table->rows, sizeof *rows);
    random_stream random = random_start(seed, FOR_HOLDING_OUT);
    for (uint32_t row = 0, train = 0, test = (uint32_t)data->train.count; row < table->rows;
         row++) {
        size_t class = (size_t)table->label->values[row];
        bool is_held = random_below(&random, left[class]--) < held[class];
        held[class] -= is_held;
        rows[is_held ? test++ : train++] = row;
    }
    return rows;
}

/* The square of any double fits a long double. */
typedef struct {
    long double mean, deviation;
} spread;

/* Sums are taken from the first value, so that equal values have a deviation of exactly 0. */
static spread measure(const double *values, const uint32_t *rows, size_t count) {
    long double first = 0, sum = 0, squares = 0, numbers = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[rows[i]])) continue;
        if (numbers++ == 0) first = values[rows[i]];
        long double offset = values[rows[i]] - first;
        sum += offset;
        squares += offset * offset;
    }
    if (squares == 0) return (spread){first, 0};
    return (spread){first + sum / numbers, sqrtl((squares - sum * sum / numbers) / numbers)};
}

static float standardized(double value, spread usual) {
    if (isnan(value) || usual.deviation == 0) return 0;
    return (float)fmaxl(-farthest_input,
                        fminl((value - usual.mean) / usual.deviation, farthest_input));
}

static void fill_inputs(const dataset *data, const sheet_column *column, const uint32_t *rows,
                        size_t first_input) {
    spread usual = measure(column->values, rows, data->train.count);
    const examples *sets[] = {&data->train, &data->test};
    for (size_t which = 0; which < 2; which++) {
        for (size_t i = 0; i < sets[which]->count; i++) {
            double value = column->values[*rows++];
            float *inputs = sets[which]->features + i * data->inputs + first_input;
            if (column->category_count == 0) *inputs = standardized(value, usual);
            for (size_t k = 0; k < column->category_count; k++) inputs[k] = value == (double)k;
        }
    }
}

void dataset_hold_out(dataset *data, uint64_t seed) {
    const sheet *table = data->table;
    if (!table || (data->is_split && data->split_seed == seed)) return;
    uint32_t *rows = choose_rows(data, seed);
    for (size_t i = 0; i < data->train.count; i++)
        data->train.labels[i] = (uint16_t)table->label->values[rows[i]];
    for (size_t i = 0; i < data->test.count; i++)
        data->test.labels[i] = (uint16_t)table->label->values[rows[data->train.count + i]];
    for (size_t i = 0, input = 0; i < table->column_count; i++) {
        if (table->columns[i].is_feature) fill_inputs(data, &table->columns[i], rows, input);
        input += sheet_inputs_of(&table->columns[i]);
    }
    free(rows);
    data->is_split = true;
    data->split_seed = seed;
}

static examples allocate_examples(size_t count, size_t inputs) {
    return (examples){.count = count,
                      .features = cli_allocate(count * inputs, sizeof(float)),
                      .labels = cli_allocate(count, sizeof(uint16_t))};
}

dataset dataset_from_sheet(sheet *table, const char *name, double test_share) {
    size_t held[MOST_CATEGORIES], test_rows = share_out(table->label, test_share, held);
    return (dataset){.name = name,
                     .inputs = table->inputs,
                     .classes = table->label->category_count,
                     .train = allocate_examples(table->rows - test_rows, table->inputs),
                     .test = allocate_examples(test_rows, table->inputs),
                     .table = table,
                     .test_share = test_share};
}
