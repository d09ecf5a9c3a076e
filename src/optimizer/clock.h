/* In a file of its own, so that tests can link made-up times in its stead. */
#ifndef GRADSTEP_CLOCK_H
#define GRADSTEP_CLOCK_H

#include <stdint.h>

/* From an arbitrary start; it never goes back. */
uint64_t gradstep_clock_ns(void);

#endif
