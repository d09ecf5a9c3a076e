/* The regression gate: is a run slower than its baseline, or did it compute something else? */
#ifndef GATE_H
#define GATE_H

#include "gate/changes.h"
#include "render/document.h"

/* Writes the verdict, and returns the exit status: CLI_FAILED for a regression, and otherwise
 * CLI_BAD_INPUT unless every case of the baseline was judged. */
int gate_judge(document *doc, const catalog *baseline, const catalog *fresh, narrowing wanted,
               double max_percent);

#endif
