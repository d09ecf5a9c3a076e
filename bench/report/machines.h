/* Tells the machines among the rows apart. */
#ifndef MACHINES_H
#define MACHINES_H

#include "study.h"

/* Fills in the study's machines, and each entry's. False, with a message, past a limit. */
bool machines_identify(study *all);

/* Sets each machine's best_variant, once the trials exist. */
void machines_choose_variants(study *all);

#endif
