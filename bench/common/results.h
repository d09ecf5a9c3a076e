/* The results file: one row a case, and the one table of columns that writer and reader share. */
#ifndef RESULTS_H
#define RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { RESULT_FORMAT = 1 };

/* A field for each column. The row owns no text. NULL and NaN are written as empty cells. */
typedef struct {
    uint64_t format; /* the writer fills this in */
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
    const char *level; /* "L1", "L2", "L3" or "DRAM" */
    double ns_per_param, ns_low, ns_high;
    double gb_per_s, ceiling_fraction;
    const char *checksum; /* from result_format_checksum; none for a plugin */
    uint64_t working_set_bytes, repetitions;
    uint64_t l1_bytes, l2_bytes, l3_bytes; /* what the row's threads reach in total; 0 if none */
    uint64_t page_bytes;
    const char *core_kind;
    const char *host_ns_per_param; /* from result_format_hosts; none without MPI */
    const char *date;              /* as 2027-01-31T09:30:00Z, the same in all rows of a run */
    const char *version, *compiler;
} result_row;

/* The field's type: const char *, uint64_t, double and bool. */
typedef enum { RESULT_TEXT, RESULT_COUNT, RESULT_NUMBER, RESULT_FLAG } result_type;

typedef struct {
    const char *name;
    size_t offset;
    result_type type;
    bool required; /* a file must have this column */
} result_column;

enum { RESULT_COLUMNS = 37 };
extern const result_column result_columns[RESULT_COLUMNS];

/* A failed write shows in the stream's error flag. */
void result_write_header(FILE *out);
void result_write_row(FILE *out, const result_row *row);

/* "x" and 16 hexadecimal digits: without the letter, spreadsheets and R would round it. */
enum { RESULT_CHECKSUM_BYTES = 18 };
void result_format_checksum(char text[RESULT_CHECKSUM_BYTES], uint64_t checksum);

/* A host goes by the lowest rank that it runs, so that a shared file gives no host name away. */
typedef struct {
    uint64_t first_rank;
    double ns_per_param; /* its slowest rank's own time, without waits, over the row's `params` */
} result_host;

/* "rank0=0.251 rank4=0.377", for the caller to free; NULL when out of memory. */
char *result_format_hosts(const result_host *hosts, size_t count);

/* Reads the host at *cell and moves past it. False at the end, or at anything else. */
bool result_next_host(const char **cell, result_host *host);

#endif
