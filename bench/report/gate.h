/* The regression gate: is a run slower than its baseline, or did it compute something else? */
#ifndef GATE_H
#define GATE_H

#include "document.h"
#include "study.h"

/* Writes the verdict and returns the exit status. */
int gate_judge(document *doc, const study *baseline, const study *fresh, double max_percent);

#endif
