/* The regression gate: is a run slower than its baseline, or did it compute something else? */
#ifndef GATE_H
#define GATE_H

#include "data/catalog.h"
#include "render/document.h"

/* Writes the verdict and returns the exit status. */
int gate_judge(document *doc, const catalog *baseline, const catalog *fresh, double max_percent);

#endif
