/* Chooses the spec for the findings, the plots and --params. Both return one of its rows. */
#ifndef MAIN_SPEC_H
#define MAIN_SPEC_H

#include "results/span.h"

/* Adam and AdamW are what most people run; among those, or else all, the one with the most rows. */
const result_row *main_spec_default(row_span rows);

/* The measured spec that does the work of `text`: the same, or else one that differs only in values
 * that cost no time, such as lr. Exits, listing those there are, if there is none. */
const result_row *main_spec_find(row_span rows, const char *text);

#endif
