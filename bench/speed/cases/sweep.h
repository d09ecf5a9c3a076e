/* A sweep is all contests of a run: those that the options name, and defaults for what they leave
 * open. */
#ifndef SWEEP_H
#define SWEEP_H

#include "cases/contest.h"

typedef struct {
    contest *contests; /* those that invite comparison stand together */
    size_t count;
    workload *defaults; /* that the options didn't name */
    size_t default_count;
} sweep;

#define FOR_EACH_CONTEST(in, all)                                                                  \
    for (contest * (in) = (all)->contests; (in) < (all)->contests + (all)->count; (in)++)

/* The contest at the index `first`, and those that share its rounds. */
#define FOR_EACH_IN_ROUNDS(in, all, first)                                                         \
    FOR_EACH_CONTEST(in, all)                                                                      \
        if ((in)->first_in_rounds == (first))

/* All ranks call this together, and get the same contests. False, with a message, if what was asked
 * for can't run. Free the sweep either way. */
bool sweep_make(sweep *all, const options *asked, const machine *host);
void sweep_free(sweep *all);

/* Adds the contest at `index` once more, at four times its size. False if that is no default size,
 * or is huge, is there already, or doesn't fit in memory. All ranks call this together. */
bool sweep_extend(sweep *all, size_t index, const options *asked, const machine *host);

/* A compact format is judged against f32, ours or a peer's. So contests that differ only in formats
 * share their rounds, as far as memory holds them at once. It may hold more once plugins have
 * declined. All ranks call this together. */
void sweep_share_rounds(sweep *all, const options *asked, const machine *host);

/* The cases' names, one a line. */
void sweep_list(const sweep *all, FILE *out);

#endif
