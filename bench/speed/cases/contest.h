/* A contest is one spec on one workload with one thread count. It has a case for each contender.
 * Its cases share their buffers and alternate in rounds, so that their times can be compared. */
#ifndef CONTEST_H
#define CONTEST_H

#include "cases/options.h"
#include "cases/sample.h"
#include "machine/machine.h"
#include "statistics.h"
#include "text.h"
#include "traffic.h"

enum { CASE_NAME_BYTES = GRADSTEP_SPEC_BYTES + WORKLOAD_LABEL_BYTES + 128 };

typedef enum {
    CASE_RUNNING,
    CASE_RESTING /* a ceiling that this pass has no use for */,
    CASE_DECLINED,
    CASE_FAILED
} case_status;

typedef struct {
    contender who;
    case_status status;
    char *reason;          /* why it declined */
    uint32_t threads_used; /* in this pass */
    uint64_t checksum;
    gradstep_info chosen; /* its loop, as of its last repetition */
    uint64_t steps;       /* in one repetition */
    sample *samples;      /* one for each round that it ran in */
    uint32_t sample_count;
} bench_case;

typedef struct {
    gradstep_config config;         /* without variant and threads */
    char spec[GRADSTEP_SPEC_BYTES]; /* the same, as text */
    const workload *workload;
    data_kind data;
    uint32_t threads;
    traffic flow;
    reach reached;      /* by all of `threads` */
    bool is_extension;  /* added while the sweep ran */
    bool one_at_a_time; /* memory holds only one case's state, so each repetition makes it anew */
    size_t first_in_rounds; /* the index of the first contest that runs in the same rounds */

    /* Variants from the narrowest, plugins, and once it has run a ceiling for each team size. */
    bench_case *cases;
    size_t case_count;
    uint32_t rounds; /* that all running cases have finished */
} contest;

#define FOR_EACH_CASE(one, in)                                                                     \
    for (bench_case * (one) = (in)->cases; (one) < (in)->cases + (in)->case_count; (one)++)

bench_case *contest_add_case(contest *in, contender who);
void contest_free(contest *in);

/* Stops timing a case, and drops its times. A failure is reported at once. */
void contest_retire(const contest *in, bench_case *one, case_status status, const char *reason);

/* SPEC/CONTENDER/WORKLOAD/threads:N */
void contest_name_case(const contest *in, const bench_case *one, char name[CASE_NAME_BYTES]);

/* `label`, with any "+subnormal" or "+unaligned". */
short_text contest_name_workload(const contest *in, const char *label);

/* The median over the rounds of one field of the samples; of its ratio to the step's time; and of
 * that ratio for work that the threads divide. */
#define SAMPLE(field) offsetof(sample, field)
estimate contest_median(const contest *in, const bench_case *one, size_t field);
estimate contest_median_share(const contest *in, const bench_case *one, size_t field);
double contest_median_divided_share(const contest *in, const bench_case *one, size_t field);

/* The count that the case had in most rounds, or the middle one. */
uint32_t contest_usual_threads(const contest *in, const bench_case *one);

uint64_t contest_working_set_bytes(const contest *in);

/* What --cold reads before each step: caches give up their lines only grudgingly. */
static inline uint64_t contest_evicted_bytes(const contest *in) {
    return 4 * in->reached.last_level_bytes;
}

#endif
