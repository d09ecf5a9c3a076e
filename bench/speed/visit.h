/* One visit to a heat: fresh memory, fresh optimizers, and a few rounds in which each entry takes a
 * turn. The first visit also checks the entries. */
#ifndef VISIT_H
#define VISIT_H

#include "heat.h"

/* Marks and reports the entries that fail. False if the run can't go on, for want of memory. All
 * ranks call this together. `should_stop` is asked between turns, and must agree on all of them. */
bool visit_heat(heat *race, uint32_t rounds, const options *asked, const machine *host,
                bool (*should_stop)(void));

#endif
