/* Names that differ only in letter case are one name. */
#ifndef SPELLING_H
#define SPELLING_H

#include "load.h"

/* Respells what identifies a machine or a case as gradstep does, or else as its first row does. */
void spelling_unify(result_set *set);

#endif
