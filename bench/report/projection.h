/* What a step would cost for a model far larger than any that was timed. */
#ifndef PROJECTION_H
#define PROJECTION_H

#include "document.h"
#include "study.h"

/* For the featured spec. Exits if no machine ran it in DRAM. */
void projection_check(const study *all, uint64_t params);
void projection_finding(document *doc, const study *all, uint64_t params);
void projection_section(document *doc, const study *all, uint64_t params);

#endif
