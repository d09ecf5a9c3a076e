/* One entry's turn: a warm-up, and then one timed repetition. */
#ifndef TURN_H
#define TURN_H

#include "ceiling.h"
#include "heat.h"
#include "inputs.h"

/* What the entries of a heat share. */
typedef struct {
    heat *race;
    const options *asked;
    arena buffers;
    pattern grads;
    evictor other_data; /* only with --cold */
} track;

/* Records the entry's time for the heat's current round; its first turn also fixes how many steps a
 * turn has. All ranks call this together. False if a step failed on any of them. */
bool turn_take(track *shared, entry *one, const runner *own);

#endif
