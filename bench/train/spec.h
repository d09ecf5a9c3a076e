/* A spec as gradstep-train takes it: a schedule may leave decay_steps to the program. */
#ifndef TRAIN_SPEC_H
#define TRAIN_SPEC_H

#include <gradstep.h>

#include "csv_writer.h"

typedef struct {
    char text[GRADSTEP_SPEC_BYTES]; /* as it was given */
    gradstep_config config;         /* for a run of one step */
} spec;

/* Reads `text` with `more_keys` (which may be "") added. Ends the program if it can't descend. */
spec spec_parse(const char *text, const char *more_keys);

/* With this rate, in its text too, unless it names one. */
spec spec_with_rate(const spec *rule, double lr);

/* The config for a run of this length. */
gradstep_config spec_fit(const spec *rule, uint64_t steps_per_epoch, uint64_t epochs);

/* Writes the cells `rule` and `options`. */
void spec_write_cells(csv_writer *csv, const gradstep_config *config);

#endif
