#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "cli.h"
#include "csv_writer.h"
#include "smooth.h"
#include "text.h"

enum { SIGNIFICANT_DIGITS = 15 };

typedef struct {
    csv_reader *reader;
    csv_writer writer;
    short_text column; /* for messages */
    curve_set *set;
    char *header; /* written with the first row: until then, it may turn out to be a title */
    size_t last_line, rows, gaps, totals;
    bool starts_with_total; /* then the word names a kind of sample, as in a log of losses */
} smoother;

/* The output's first line, for the caller to free. */
static char *format_header(const csv_row *row, const curve_set *set) {
    char *header = NULL;
    size_t bytes = 0;
    csv_writer writer = {.out = open_memstream(&header, &bytes)};
    if (!writer.out) cli_exit(CLI_FAILED, "out of memory");
    for (size_t i = 0; i < row->count; i++) csv_writer_text(&writer, csv_unguarded(row->cells[i]));
    for (const curve *line = set->curves; line < set->curves + set->count; line++)
        csv_writer_text(&writer,
                        text_format("%s_%.*g_%s", csv_unguarded(row->cells[row->key]),
                                    SIGNIFICANT_DIGITS, line->beta, start_names[line->start])
                            .text);
    if (fclose(writer.out) != 0) cli_exit(CLI_FAILED, "out of memory");
    return header;
}

static bool read_header(smoother *job, const csv_row *row) {
    char *header = format_header(row, job->set);
    bool fits = !job->rows || (job->header && strcasecmp(header, job->header) == 0);
    free(job->header);
    job->header = header;
    return fits || csv_reader_fail(job->reader,
                                   "a second header, whose columns differ from the first one's");
}

/* A cell goes out as it came in, but a sample is given a decimal point and no thousands marks. */
static void copy_cell(csv_writer *writer, const char *cell, double sample) {
    char *end = NULL;
    double plain = strtod(cell, &end);
    if (!isnan(sample) && (*end || plain != sample))
        csv_writer_number(writer, sample, SIGNIFICANT_DIGITS);
    else if (!*end || csv_is_number(cell)) /* -1.5 is no formula */
        csv_writer_verbatim(writer, cell);
    else
        csv_writer_text(writer, csv_unguarded(cell));
}

static bool says_total(const csv_row *row) {
    static const char *const labels[] = {"total", "total:", "totals", "grand total", "sum", NULL};
    for (size_t i = 0; labels[i]; i++)
        if (strcasecmp(row->cells[0], labels[i]) == 0) return true;
    return false;
}

static void write_row(smoother *job, const csv_row *row, double value) {
    if (!job->rows) job->starts_with_total = says_total(row);
    bool is_total = says_total(row) && !job->starts_with_total;
    double sample = is_total ? NAN : value;
    for (size_t i = 0; i < row->count; i++)
        copy_cell(&job->writer, row->cells[i], i == row->key ? value : NAN);
    for (curve *line = job->set->curves; line < job->set->curves + job->set->count; line++) {
        gradstep_series_average(&line->series, &sample, &line->average, 1);
        csv_writer_number(&job->writer, line->average, SIGNIFICANT_DIGITS);
    }
    csv_writer_end_row(&job->writer);
    trace_add(sample, job->set);
    job->rows++;
    job->gaps += isnan(value) != 0;
    job->totals += is_total;
}

static bool read_row(smoother *job, const csv_row *row) {
    double sample = NAN;
    if (!csv_is_gap(row->cells[row->key]) &&
        !csv_reader_number(job->reader, row->key, job->column.text, &sample))
        return false;
    if (!job->rows && job->header) puts(job->header);
    /* With a single column, an empty line is the only way to write a gap. */
    while (row->count == 1 && job->last_line && ++job->last_line < row->line)
        write_row(job, &(csv_row){.cells = (const char *[]){""}, .count = 1}, NAN);
    write_row(job, row, sample);
    return true;
}

static bool read_table(smoother *job) {
    csv_row row;
    for (csv_event event; (event = csv_reader_next(job->reader, &row)) != CSV_END;) {
        if (event == CSV_FAILED) return false;
        if (!(event == CSV_HEADER ? read_header(job, &row) : read_row(job, &row))) return false;
        if (ferror(stdout)) return true;
        job->last_line = row.line;
    }
    if (job->gaps == job->rows)
        return csv_reader_fail(job->reader, "%s has no numbers", job->column.text);
    if (job->gaps)
        cli_error("%s has %s, where the last average is repeated", job->column.text,
                  text_count(job->gaps, "gap").text);
    if (job->totals)
        cli_error("%s of totals left out of the averages", text_count(job->totals, "row").text);
    return true;
}

bool table_smooth(const char *path, csv_key column, curve_set *set) {
    const char *name = NULL;
    FILE *in = cli_open_input(path, &name);
    smoother job = {.reader = csv_reader_open(in, name, column), .writer.out = stdout, .set = set};
    job.column = text_format("%s%s", column.position ? "column " : "", column.name);
    if (!read_table(&job)) cli_exit(CLI_BAD_INPUT, "%s", csv_reader_error(job.reader));
    free(job.header);
    csv_reader_close(job.reader);
    fclose(in);
    return !ferror(stdout);
}
