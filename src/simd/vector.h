/* What each instruction set's header defines; scalar.h says what every operation means.
 *
 *   vec, ivec, mask   LANES floats, 32-bit integers and truth values
 *   ISA_NAME(name)    a kernel's name in a profile
 *
 * Every operation gives the same bits in all of them. No pointer needs more than its element's
 * alignment. */
#ifndef GRADSTEP_SIMD_VECTOR_H
#define GRADSTEP_SIMD_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The loops are specialized by inlining: a rule, a format or a full count becomes a constant. */
#define INLINE static inline __attribute__((always_inline, unused))

/* An int8 code keeps three of a float's 23 mantissa bits. */
enum { INT8_DROPPED_BITS = 20 };

#endif
