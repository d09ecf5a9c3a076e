/* Keeps OpenBLAS out of the two cases in which it waits for ever. */
#ifndef TRAIN_BLAS_H
#define TRAIN_BLAS_H

#include <stddef.h>

#if __has_include(<openblas/cblas.h>)
#include <openblas/cblas.h>
#else
#include <cblas.h>
#endif

/* For each product, but no more than OpenMP will grant: OpenBLAS waits for all that it asks for. */
void blas_use_threads(int threads);

/* Ends the program unless this many more threads can each have a buffer. Under a limit on address
 * space (ulimit -v, or a batch scheduler's), OpenBLAS retries a refused one without end. */
void blas_require_room(size_t threads);

#endif
