/* Loops that keep one unit of a core busy, on one variant's vectors. They share no code with the
 * library, so a slow kernel can't flatter itself. */
#ifndef UNIT_LOOP_H
#define UNIT_LOOP_H

#include <gradstep.h>

typedef enum { UNIT_FMA, UNIT_ROOT, UNIT_QUOTIENT, UNIT_STORE } core_unit;

typedef struct {
    const char *variant;

    /* Returns how many floats went through the unit. A store comes with the load before it. */
    double (*run)(core_unit unit, size_t iterations);
} unit_loops;

#endif
