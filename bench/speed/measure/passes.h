/* Goes through the whole sweep several times, so that each case's repetitions are spread over the
 * run, and over different pages of memory. A busy spell then spoils few of them. */
#ifndef PASSES_H
#define PASSES_H

#include "cases/sweep.h"

/* False if a case failed, or the run ended early: Ctrl-C and SIGTERM end it between two
 * repetitions. The contests keep the rounds that they finished. */
bool passes_run(sweep *all, const options *asked, const machine *host);

#endif
