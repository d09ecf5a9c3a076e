/* Chooses the spec for the findings, the plots and --params. */
#ifndef FEATURED_H
#define FEATURED_H

#include <gradstep.h>

#include "study.h"

/* Adam and AdamW are what most people run; among those, or else all, the one with most to show. */
const spec *featured_default(const study *all);

/* The measured spec that does the work of `text`: the same, or else one that differs only in values
 * that cost no time, such as lr. Exits, listing those there are, if there is none. */
const spec *featured_find(const study *all, const char *text);

/* False for a spec that this release doesn't know. */
bool spec_config(const spec *rule, gradstep_config *config);

#endif
