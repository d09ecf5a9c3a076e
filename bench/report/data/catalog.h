/* The loaded rows, arranged for looking up: all together, and for each machine. */
#ifndef CATALOG_H
#define CATALOG_H

#include "data/machines.h"

typedef struct {
    result_set loaded; /* what all else points into */
    row_span rows;
    machine *machines;
    size_t machine_count;
    size_t timed_machines;       /* that aren't emulated */
    size_t own_machines;         /* with --among, the first so many are the user's; else 0 */
    const char *variant;         /* the one that the user chose, or NULL */
    bool has_threads;            /* whether any has times on several */
    const result_row *main_spec; /* any row of the spec to show where there is room for only one */
    const result_row *shared_jobs[REGIMES]; /* its job that the most machines ran, if two did */
} catalog;

#define FOR_EACH_MACHINE(on, all)                                                                  \
    for (const machine *(on) = (all)->machines; (on) < (all)->machines + (all)->machine_count;     \
         (on)++)

/* Each of `files`, up to a NULL, is FILE or NAME=FILE. `among` is a folder of other people's
 * results, or NULL. With a `variant`, every machine is shown on that one. Exits on a file that
 * can't be read, and past MAX_MACHINES or MAX_PEERS. */
catalog catalog_read(const char *const *files, const char *among, const char *variant);
void catalog_free(catalog *all);

/* inputs.c: the parts of that which read. The second also marks the rows so far as the user's. */
void inputs_load(const char *argument, result_set *set);
void inputs_add_company(const char *folder, result_set *set);

/* headline.c: sets the main spec, the shared jobs and each machine's headline rows. `rule` is the
 * value of --rule, or NULL. Exits, listing the specs there are, if none does the work of that one.
 */
void headline_choose(catalog *all, const char *rule);

/* The machine's row for the spec of `like`, whatever the others ran: in DRAM its largest, and in
 * cache the nearest to 16K parameters. NULL if it has none there. */
const result_row *headline_own_row(const machine *on, const result_row *like, regime where);

static inline const machine *machine_of(const catalog *all, const result_row *row) {
    return &all->machines[row->machine_index];
}

/* "#2 name". */
short_text machine_numbered(const machine *on);

/* Machines are shown on one thread, and on all that they have. */
typedef enum { ONE_THREAD, ALL_THREADS, THREAD_CHOICES } thread_choice;

/* Whether the machine has times to show for the choice, which for ALL_THREADS needs several. */
bool machine_has(const machine *on, thread_choice threads);
short_text machine_threads_name(const machine *on, thread_choice threads);

/* The machine's best row in one process for the job of `like`; NULL if it has none, or is emulated.
 * The second takes the lowest thread count above that of `after`, which may be NULL. */
const result_row *machine_best(const machine *on, const result_row *like, thread_choice threads);
const result_row *machine_next_threads(const machine *on, const result_row *like,
                                       const result_row *after);

/* What one line of a table covers: a single job, or all sizes of its spec in one level. */
typedef struct {
    const result_row *like;
    bool is_level;
    memory_level level;
} scope;

/* The rows that may belong to it. */
row_span scope_rows(row_span rows, scope where);

/* Over the machine's best rows in it, all from the newest run that has any. */
typedef struct {
    timing time;
    mean gb_per_s, limit_fraction, over_scalar;
    const char *limit; /* of the largest size */
} means;

means scope_means(scope where, const machine *on, thread_choice threads);
short_text scope_name(scope where);

#endif
