/* The results file: one row a case, and the one table of columns that writer and reader share. */
#ifndef ROW_H
#define ROW_H

#include <gradstep.h>
#include <stdio.h>

#include "text.h"

enum { RESULT_FORMAT = 2, RESULT_MAX_REPETITIONS = 1000, RESULT_MAX_ARITHMETIC = 63 };

/* Where a step's arrays are. A size between two levels belongs to neither. */
typedef enum {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_DRAM,
    LEVEL_BETWEEN,
    LEVELS = LEVEL_BETWEEN
} memory_level;
extern const char *const level_names[];

/* A field for each column. The row owns no text. An empty cell is "" or NaN. */
typedef struct {
    uint64_t format;
    const char *machine, *cpu, *arch;
    bool emulated;
    uint64_t cores, numa_nodes, memory_bytes;
    const char *rule, *options;
    const char *variant;            /* an instruction set, or a plugin's name */
    uint64_t threads, threads_used; /* in each rank */
    uint64_t ranks;
    const char *pin;
    bool cold;
    const char *workload; /* "flat", or a model's name */
    uint64_t params;      /* over all ranks */
    double bytes_per_param;
    memory_level level;
    double ns_per_param, ns_low, ns_high;
    double gb_per_s, ceiling_fraction;
    const char *checksum; /* none for a plugin */
    uint64_t working_set_bytes, repetitions;
    uint64_t l1_bytes, l2_bytes, l3_bytes; /* what the row's threads reach in total; 0 if none */
    uint64_t page_bytes;
    const char *core_kind;
    const char *host_ns_per_param; /* "rank0=0.251 rank4=0.377"; none without MPI */
    const char *date;              /* as 2027-01-31T09:30:00Z, the same in all rows of a run */
    const char *version, *compiler;

    /* Since format 2. */
    const char *run;            /* a random name, the same in all rows of a run */
    const char *relative_times; /* each repetition's time over ns_per_param, in order */
    uint64_t preempted;         /* repetitions in which it or its ceiling lost a CPU */
    bool extended;              /* the sweep added this size, since it had not reached DRAM */
    const char *microarchitecture;
    const char *cpu_family, *cpu_model, *cpu_stepping; /* on x86-64 */
    const char *cpu_implementer, *cpu_part;            /* on Arm */
    double ghz, cycles_per_param, step_seconds;
    const char *limit; /* "memory", "divider", "arithmetic" or "overhead" */
    double limit_fraction;
    double fma_cycles, root_cycles, quotient_cycles; /* for one number, on the row's variant */
    double ceiling_low, ceiling_high;                /* the interval of ceiling_fraction */
    uint64_t arithmetic; /* its revision: checksums of two revisions differ */
    const char *loop;    /* the form that the library chose */

    /* No columns: where the row stood among all that were read, and which machine it is from. */
    const char *file;
    size_t table_index, row_index, machine_index;
} result_row;

/* Rows, with the text that they point to. Start from all zeros. */
typedef struct {
    result_row *rows;
    char **texts;
    size_t count, capacity, text_count, text_capacity, tables;
} result_set;

void results_add(result_set *set, result_row row);
char *results_keep(result_set *set, const char *text); /* a copy that lasts as long as the set */
void results_free(result_set *set);

/* Whether a plugin made the row. */
bool row_is_peer(const result_row *row);

/* Whether it is a point on a curve of sizes: one tensor, with ordinary data. */
bool row_is_flat(const result_row *row);

/* Whether its data is awkward on purpose, as in "flat+subnormal". */
bool row_is_awkward(const result_row *row);

double row_step_seconds(const result_row *row); /* NaN for NULL */

/* The speed of its ceiling, in GB/s; NaN for NULL. */
double row_traffic_speed(const result_row *row);

/* "RULE:options"; its name also says whether the caches were cold. */
short_text row_spec(const result_row *row);
short_text row_spec_name(const result_row *row);

/* A model's name, or a size as --size takes it; then any "+subnormal" or the like. */
short_text row_workload_name(const result_row *row);

/* Both: "adam, 64M". */
short_text row_job_name(const result_row *row);

/* False for a spec that this release doesn't know. */
bool row_config(const result_row *row, gradstep_config *config);

/* The field's type: const char *, uint64_t, double, bool and memory_level. */
typedef enum { RESULT_TEXT, RESULT_COUNT, RESULT_NUMBER, RESULT_FLAG, RESULT_LEVEL } result_type;

typedef struct {
    const char *name;
    size_t offset;
    result_type type;
} result_column;

/* A file must have the first columns, up to `checksum`. */
enum { RESULT_COLUMNS = 59, RESULT_REQUIRED_COLUMNS = 26 };
extern const result_column result_columns[RESULT_COLUMNS];

/* A failed write shows in the stream's error flag. */
void results_write(FILE *out, const result_set *set);

/* load.c: appends the stream's rows, in which no text has a control character. Returns file, line
 * and cause of a failure, or else "". Text is checked against the encoding of LC_CTYPE. */
short_text results_load(FILE *in, const char *name, result_set *set);

/* Reads `relative_times`. Returns how many there are, or 0 if the cell is anything else. */
size_t result_read_times(const char *cell, double times[RESULT_MAX_REPETITIONS]);

/* A host goes by the lowest rank that it runs, so that a shared file gives no host name away. */
typedef struct {
    uint64_t first_rank;
    double ns_per_param; /* its slowest rank's own time, without waits, over the row's `params` */
} result_host;

/* Reads the host at *cell and moves past it. False at the end, or at anything else. */
bool result_next_host(const char **cell, result_host *host);

#endif
