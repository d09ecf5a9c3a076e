/* Goes through the whole plan several times, so that each case's repetitions are spread over the
 * run, and over different pages of memory. A busy spell then spoils few of them. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "plan.h"

/* False if a case failed, or the run ended early: Ctrl-C and SIGTERM end it between two turns. The
 * heats keep the rounds that they finished. */
bool schedule_run(plan *sweep, const options *asked, const machine *host);

#endif
