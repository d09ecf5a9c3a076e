/* Reads results files into rows. It prints nothing and never exits. */
#ifndef LOAD_H
#define LOAD_H

#include "csv_reader.h"
#include "results.h"

/* Start from all zeros. No text in a row is NULL, and none has a control character. */
typedef struct {
    result_row *rows;
    size_t count, capacity;
    struct text_block *texts;
    char error[CSV_MESSAGE_BYTES];
} result_set;

/* Appends the stream's rows. On a failure, set->error has file, line and cause. Text is checked
 * against the encoding of LC_CTYPE. */
bool results_load(FILE *in, const char *name, result_set *set);
void results_free(result_set *set);

enum { LEVELS = 4, LEVEL_DRAM = LEVELS - 1 };

/* A loaded row's `level` is one of these very pointers. */
extern const char *const level_names[LEVELS];

#endif
