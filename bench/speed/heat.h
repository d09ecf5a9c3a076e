/* A heat is one spec on one workload with one thread count. Its entries, one for each contender,
 * share their buffers and take turns, so that they can be compared. */
#ifndef HEAT_H
#define HEAT_H

#include "contender.h"
#include "machine.h"
#include "options.h"
#include "traffic.h"

enum { CASE_NAME_BYTES = GRADSTEP_SPEC_BYTES + WORKLOAD_LABEL_BYTES + 128 };

typedef enum { ENTRY_RACING, ENTRY_DECLINED, ENTRY_FAILED } entry_status;

typedef struct {
    contender who;
    entry_status status;
    char *reason; /* why it declined */
    uint32_t threads_used;
    uint64_t checksum;
    uint32_t disturbed_turns; /* in which another program took one of its CPUs */
    uint64_t steps;           /* in one repetition */
    double *seconds;          /* of a step in each round, on the slowest rank */
    double *own_seconds;      /* on this rank, without its waits for the others */
} entry;

typedef struct {
    gradstep_config config;         /* without variant and threads */
    char spec[GRADSTEP_SPEC_BYTES]; /* the same, as text */
    size_t spec_number;             /* equal specs have equal numbers, in the order given */
    const workload *workload;
    data_kind data;
    uint32_t threads;
    traffic flow;
    reach reached; /* by all of `threads` */

    /* Variants from the narrowest, plugins, and once it has run a ceiling for each team size. */
    entry *entries;
    size_t entry_count;
    uint32_t rounds; /* that all racing entries have finished */
} heat;

entry *heat_add_entry(heat *race, contender who);
void heat_free(heat *race);

/* Takes an entry out of the race, with any times that it has. A failure is reported at once. */
void heat_retire(const heat *race, entry *one, entry_status status, const char *reason);

/* SPEC/CONTENDER/WORKLOAD/threads:N */
void heat_name_case(const heat *race, const entry *one, char name[CASE_NAME_BYTES]);

/* "flat" or the model, or else the size as its label; with "+subnormal" or "+unaligned". */
void heat_name_workload(const heat *race, bool by_size, char name[CASE_NAME_BYTES]);

uint64_t heat_working_set_bytes(const heat *race);

/* Whether the entry has times, and stands for a row of the results. */
bool heat_has_result(const heat *race, const entry *one);

/* Whether so many of the entry's turns, or of a ceiling's, were disturbed that it may show. */
bool heat_was_disturbed(const heat *race, const entry *one);

/* The ceiling's time over the entry's. */
double heat_ceiling_fraction(const heat *race, const entry *one);

#endif
