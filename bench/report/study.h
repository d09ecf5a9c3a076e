/* The loaded rows, arranged for comparing: a spec has jobs, a job has a trial for each machine
 * that ran it, and a trial has rows. */
#ifndef STUDY_H
#define STUDY_H

#include "load.h"
#include "phrase.h"

enum { MAX_MACHINES = 1000, MAX_PEERS = 16 };

typedef enum { ONE_THREAD, ALL_THREADS, TEAMS } team;

typedef struct job job;
typedef struct spec spec;

typedef struct {
    const result_row *row; /* its row with the fewest threads, whose caches are one core's */
    size_t index;          /* in the order of the files */
    phrase label;          /* unique */
    const char *best_variant;
    uint64_t all_threads; /* the most that it ran in one process, within its cores */
    const char *peers[MAX_PEERS];
    size_t peer_count;

    /* The study as if no other machine were in it: each of these jobs has one trial, its own. */
    spec *specs;
    job *jobs;
    size_t spec_count, job_count;
} machine;

typedef struct {
    const result_row *row;
    const machine *machine;
    bool superseded; /* a later run has the same case */
} entry;

typedef struct {
    const machine *machine;
    const job *job;       /* with every machine's trial */
    const entry *entries; /* by ranks, threads, pin, variant, and newest first */
    size_t count;
    const result_row *best[TEAMS]; /* one process, best variant; NULL if not run, or emulated */
} trial;

/* One size or model under one spec. */
struct job {
    const result_row *row; /* any of its rows */
    bool is_model;         /* or anything else that is no point on a curve of sizes */
    bool is_special;       /* on awkward data, as in "flat+subnormal" */
    const trial *trials;   /* by machine */
    size_t count;
    size_t runners[TEAMS]; /* how many of the study's machines have a best row */
};

struct spec {
    const result_row *row; /* any of its rows */
    const job *jobs;       /* sizes, then models, each smallest first */
    size_t count;
};

typedef struct {
    machine *machines;
    spec *specs;
    job *jobs;
    trial *trials;
    entry *entries;
    size_t machine_count, spec_count, job_count, trial_count, entry_count;
    size_t timed_machines;    /* that aren't emulated */
    size_t timed_jobs[TEAMS]; /* that have any runner */
    const spec *featured;     /* the caller's choice, where there is room for only one */
} study;

/* The study points into the rows. False, with a message, past MAX_MACHINES or MAX_PEERS. */
bool study_build(study *all, const result_row *rows, size_t count);
void study_free(study *all);

/* Whether the machine has timings to show on that team, which for ALL_THREADS needs several. */
bool has_team(const machine *on, team threads);
bool any_has_threads(const study *all);

/* A machine is its name, CPU and architecture, emulated or not. */
bool is_same_machine(const result_row *a, const result_row *b);

/* Whether a plugin made the row. */
bool is_peer(const result_row *row);

/* Whether the entry is libgradstep's, newest and timed on real hardware. */
bool is_current(const entry *item);

/* Whether `a` has the machine's best variant and `b` hasn't; if both or neither, whether it is
 * faster. One variant stands for all of a machine's cases: the fastest of each would favour luck.
 */
bool is_better_variant(const machine *on, const result_row *a, const result_row *b);

/* Orders by rule, options and cold; the second then by workload and params. */
int compare_specs(const result_row *a, const result_row *b);
int compare_jobs(const result_row *a, const result_row *b);

/* These return NULL for what isn't there, and accept it too. */
const spec *study_spec(const study *all, const result_row *like);
const job *study_job(const study *all, const result_row *like);
const trial *job_trial(const job *work, const machine *on);
const result_row *job_best(const job *work, const machine *on, team threads);

/* The machine's own part of a spec, which has no jobs if it ran none. */
spec machine_spec(const machine *on, const spec *rule);

/* The newest entry with the ranks, threads, pin and variant of `like`. */
const entry *trial_case(const trial *run, const result_row *like);

/* The row with the ranks, threads and pin of `like`, and this variant: from the same run if there
 * is one, since only such ratios are sound, or else the newest. */
const result_row *trial_partner(const trial *run, const result_row *like, const char *variant);

/* The end of the entries from `first` on that share its ranks, threads and pin. */
const entry *trial_setup_end(const trial *run, const entry *first);

/* The best row in one process with the next thread count above that of `after`, or with the
 * lowest if that is NULL. */
const result_row *trial_next_team(const trial *run, const result_row *after);

/* "#2 name". */
phrase numbered_label(const machine *on);

/* "1 thread", or the machine's count for ALL_THREADS. */
phrase team_name(const machine *on, team threads);

#endif
