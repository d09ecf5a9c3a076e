/* The time that this machine needs just to move a step's bytes. */
#ifndef CEILING_H
#define CEILING_H

#include "cases/contender.h"

/* It needs the shared buffers' tensors, whose arrays it takes as flat, and uses exactly
 * config->threads. */
extern const contender ceiling_contender;

#endif
