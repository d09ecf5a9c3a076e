/* The processes that share a run: those of an MPI launcher, or this one alone. All of the program's
 * use of MPI. Except for the first three, every rank must make the same calls in the same order. */
#ifndef RANKS_H
#define RANKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli.h"

uint32_t ranks_index(void);
uint32_t ranks_count(void);

/* Whether a launcher started this process, even as the only rank. */
bool ranks_launched(void);

/* Starts MPI only under a launcher. A rank that exits before ranks_end ends all the others. Exits
 * if processes that can't reach each other would time steps side by side. */
void ranks_begin(bool will_time);
void ranks_end(void);

typedef enum { RANKS_ALL, RANKS_ON_THIS_HOST } ranks_scope;

typedef struct {
    uint32_t count, own_index; /* in the scope */
    void *items;               /* each rank's, in order; the caller frees this */
} ranks_gathered;

ranks_gathered ranks_gather(ranks_scope scope, const void *item, size_t bytes);

/* The lowest rank on this host. */
uint32_t ranks_host_leader(void);

void ranks_wait_for_all(void);

/* Replaces each of `sums` by its total over the ranks. */
void ranks_add(uint64_t *sums, size_t count);

double ranks_sum(double value);
double ranks_max(double value);
bool ranks_any(bool value);

/* cli_error, for what all ranks conclude together: only the first one says it. */
#define RANKS_TELL(...) (ranks_index() == 0 ? cli_error(__VA_ARGS__) : (void)0)

#endif
