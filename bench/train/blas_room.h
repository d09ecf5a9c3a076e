/* OpenBLAS retries a refused buffer for ever, so under a limit on address space (ulimit -v, or a
 * batch scheduler's) the program would hang. Trying for the room first turns that into a message.
 */
#ifndef BLAS_ROOM_H
#define BLAS_ROOM_H

#include <stddef.h>

/* Ends the program unless this many more threads can each have a buffer. */
void blas_require_room(size_t threads);

#endif
