/* What a step would cost for a model far larger than any that was timed. */
#ifndef PROJECTION_H
#define PROJECTION_H

#include "document.h"
#include "study.h"

/* The measured spec that does the work of `text`: the same, or else one that differs only in values
 * that cost no time, such as lr. Exits, listing those there are, if there is none. */
const spec *projection_find_spec(const study *all, const char *text);

/* For the featured spec. Exits if no machine ran it in DRAM. */
void projection_check(const study *all, uint64_t params);
void projection_finding(document *doc, const study *all, uint64_t params);
void projection_section(document *doc, const study *all, uint64_t params);

#endif
