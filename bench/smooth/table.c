#include "table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "csv_number.h"
#include "csv_reader.h"
#include "csv_writer.h"

enum { SIGNIFICANT_DIGITS = 15 };

typedef struct {
    csv_reader *reader;
    csv_writer writer;
    const char *column;
    curve_set *set;
    trace *picture;
    char **header; /* written with the first row: until then, it may turn out to be a title */
    size_t columns, index, last_line;
    bool has_rows, has_samples;
} smoother;

static void free_header(smoother *job) {
    for (size_t i = 0; i < job->columns; i++) free(job->header[i]);
    free(job->header);
}

static bool read_header(smoother *job, const csv_row *row) {
    job->last_line = row->line;
    if (job->has_rows) {
        bool same = row->count == job->columns;
        for (size_t i = 0; same && i < row->count; i++)
            same = strcasecmp(row->cells[i], job->header[i]) == 0;
        return same || csv_reader_fail(job->reader, "a second header, with other columns");
    }
    free_header(job);
    job->columns = row->count;
    job->header = cli_allocate(row->count, sizeof *job->header);
    for (size_t i = 0; i < row->count; i++) {
        size_t bytes = strlen(row->cells[i]) + 1;
        job->header[i] = memcpy(cli_allocate(bytes, 1), row->cells[i], bytes);
    }
    return csv_reader_column(job->reader, job->column, &job->index);
}

static void write_header(smoother *job) {
    for (size_t i = 0; i < job->columns; i++)
        csv_writer_text(&job->writer, csv_unguarded(job->header[i]));
    const char *source = csv_unguarded(job->header[job->index]);
    size_t bytes = strlen(source) + 64;
    char *name = cli_allocate(bytes, 1);
    for (const curve *line = job->set->curves; line < job->set->curves + job->set->count; line++) {
        snprintf(name, bytes, "%s_%.*g_%s", source, SIGNIFICANT_DIGITS, line->beta,
                 start_names[line->start]);
        csv_writer_text(&job->writer, name);
    }
    free(name);
    csv_writer_end_row(&job->writer);
}

/* The output has decimal points, whatever the input had. */
static void copy_cell(smoother *job, const char *cell, bool is_sample) {
    char mark = csv_reader_decimal_mark(job->reader), *end = NULL;
    csv_number number;
    if ((is_sample || (mark == ',' && strchr(cell, ','))) && csv_number_parse(cell, mark, &number))
        csv_writer_verbatim(&job->writer, number.plain);
    else if ((void)strtod(cell, &end), *end == '\0') /* -1.5 is no formula */
        csv_writer_verbatim(&job->writer, cell);
    else
        csv_writer_text(&job->writer, csv_unguarded(cell));
}

static void write_row(smoother *job, const csv_row *row, double sample) {
    for (size_t i = 0; i < row->count; i++) copy_cell(job, row->cells[i], i == job->index);
    for (curve *line = job->set->curves; line < job->set->curves + job->set->count; line++) {
        gradstep_series_average(&line->series, &sample, &line->average, 1);
        csv_writer_number(&job->writer, line->average, SIGNIFICANT_DIGITS);
    }
    csv_writer_end_row(&job->writer);
    if (job->picture) trace_add(job->picture, sample, job->set);
}

/* What pandas, R, spreadsheets, databases and printf write for a missing value. */
static bool is_gap(const char *cell) {
    static const char *const gaps[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null"};
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
        if (strcasecmp(cell, gaps[i]) == 0) return true;
    return false;
}

static bool read_row(smoother *job, const csv_row *row) {
    double sample = NAN;
    if (!is_gap(row->cells[job->index]) &&
        !csv_reader_number(job->reader, job->index, job->header[job->index], &sample))
        return false;
    if (!job->has_rows) write_header(job);
    /* With a single column, an empty line is the only way to write a gap. */
    while (job->columns == 1 && ++job->last_line < row->line)
        write_row(job, &(csv_row){.cells = (const char *[]){""}, .count = 1}, NAN);
    write_row(job, row, sample);
    job->has_rows = true;
    job->has_samples |= !isnan(sample);
    return true;
}

static bool read_table(smoother *job) {
    csv_row row;
    if (csv_reader_next(job->reader, &row) != CSV_HEADER || !read_header(job, &row)) return false;
    for (csv_event event; (event = csv_reader_next(job->reader, &row)) != CSV_END;) {
        if (event == CSV_FAILED) return false;
        if (!(event == CSV_HEADER ? read_header(job, &row) : read_row(job, &row))) return false;
        if (ferror(stdout)) return true;
    }
    return job->has_samples ||
           csv_reader_fail(job->reader, "column \"%s\" has no numbers", job->column);
}

int table_smooth(FILE *in, const char *name, const char *column, curve_set *set, trace *picture) {
    smoother job = {.reader = csv_reader_open(in, name, column),
                    .writer = {.out = stdout},
                    .column = column,
                    .set = set,
                    .picture = picture};
    if (!job.reader) cli_exit(CLI_FAILED, "out of memory");
    bool read = read_table(&job);
    if (!read) cli_error("%s", csv_reader_error(job.reader));
    free_header(&job);
    csv_reader_close(job.reader);
    if (!read) return CLI_BAD_INPUT;
    return ferror(stdout) ? CLI_FAILED : 0;
}
