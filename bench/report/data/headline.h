/* What the report leads with: one spec, and the two cases of it that stand for a machine. */
#ifndef HEADLINE_H
#define HEADLINE_H

#include "data/catalog.h"

/* Sets the main spec, the shared jobs and each machine's headline rows. `rule` is the value of
 * --rule, or NULL. Exits, listing the specs there are, if none does the work of that one. */
void headline_choose(catalog *all, const char *rule);

/* The machine's row for the spec of `like`, whatever the others ran: in DRAM its largest, and in
 * cache the nearest to 16K parameters. NULL if it has none there. */
const result_row *headline_own_row(const machine *on, const result_row *like, regime where);

#endif
