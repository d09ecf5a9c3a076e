/* The machine in a few lines: what --describe prints, and what a run begins with. */
#ifndef DESCRIPTION_H
#define DESCRIPTION_H

#include <stdio.h>

#include "machine/machine.h"

void description_print(const machine *host, FILE *out);

#endif
