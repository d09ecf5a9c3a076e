/* Pairs libgradstep's rows with the peers' rows of the same run. */
#ifndef RACE_H
#define RACE_H

#include "study.h"

typedef struct {
    const result_row *ours, *theirs; /* NULL if this peer didn't run the case */
    bool through_f32;                /* it declined the compact formats, so its f32 row stands in */
    double speedup;                  /* exactly 1 within noise */
} pairing;

/* One job on one number of threads, against each of the machine's peers. */
typedef struct {
    const job *work;
    const result_row *ours; /* of the first peer that ran */
    pairing pairings[MAX_PEERS];
} race;

/* In the order of the jobs; for the caller to free. */
race *races_find(const study *all, const machine *on, size_t *count);

#endif
