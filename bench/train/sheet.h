/* A user's CSV table as examples to learn from: a column of labels, and columns of features. */
#ifndef SHEET_H
#define SHEET_H

#include <stdio.h>

#include "text.h"

enum { MOST_CATEGORIES = 1000, MOST_SHEET_INPUTS = 100000000, MOST_FAULTS = 10 };

typedef struct {
    const char **names;
    size_t count;
} name_list;

typedef struct {
    const char *label;
    name_list features; /* none: every column that can be one */
    name_list ignored;
    bool allows_gaps, allows_rare;
} sheet_request;

typedef struct {
    char *name;
    size_t rows, first_line;
} category;

/* It holds numbers, unless it has categories: the different texts, or for the label the classes. */
typedef struct {
    char *name;
    double *values; /* a row's number, or the index of its category; NaN for a gap */
    category *categories;
    size_t category_count, gaps;
    bool is_feature;
    const char *left_out_as; /* why it is no feature, if the request doesn't say so */

    bool is_chosen, has_fractions;
    size_t first_number_line, first_gap_line;
} sheet_column;

typedef struct {
    sheet_column *columns, *label;
    size_t column_count, rows, unlabelled_rows;
    size_t inputs; /* a feature gives one, or one for each category */
    short_text faults[MOST_FAULTS];
    size_t fault_count;
} sheet;

/* `name` goes into messages. On false, `faults` has the causes: one for each column that has any.
 * Call sheet_free either way. */
bool sheet_read(FILE *in, const char *name, const sheet_request *request, sheet *table);
void sheet_free(sheet *table);

static inline size_t sheet_inputs_of(const sheet_column *column) {
    return !column->is_feature ? 0 : column->category_count ? column->category_count : 1;
}

#endif
