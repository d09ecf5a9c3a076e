#include "sheet.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "csv_reader.h"

/* With more different values than this, a column of digits is taken for a measurement. */
enum { FEW_VALUES = 20 };

/* Where classes have this many rows on average, one with a single row is suspect. */
enum { AMPLE_ROWS = 5 };

typedef struct {
    csv_reader *reader;
    const char *file;
    const sheet_request *request;
    sheet *table;
    size_t row_capacity;
} reading;

/* Line 0 is the whole file. */
static bool add_fault(reading *job, size_t line, short_text cause) {
    sheet *table = job->table;
    if (table->fault_count < MOST_FAULTS)
        table->faults[table->fault_count++] =
            text_format("%s%s: %s", text_shortened(job->file, 100).text,
                        line ? text_format(":%zu", line).text : "", cause.text);
    return false;
}

/* Reading goes on without the column, so that one run names every column that needs work. */
static void refuse_column(reading *job, sheet_column *column, size_t line, short_text cause) {
    short_text name = text_shortened(column->name, 60);
    add_fault(job, line,
              text_format("%s (column %td) %s add --ignore \"%s\"", name.text,
                          column - job->table->columns + 1, cause.text, name.text));
    column->is_feature = false;
}

static void refuse_text(reading *job, sheet_column *column, const char *way_out) {
    refuse_column(job, column, column->categories->first_line,
                  text_format("is \"%s\", which is not a number%s",
                              text_shortened(column->categories->name, 40).text, way_out));
}

/* Names are printed, and control characters would drive a terminal. */
static char *printable_copy(const char *text) {
    char *copy = cli_copy(text);
    for (char *c = copy; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = ' ';
    return copy;
}

/* ---- The header ---- */

/* Such as "ID", "customer_id" and "PassengerId", but not "acid"; or what pandas and R write. */
static bool names_an_identifier(const char *name) {
    static const char *const indexes[] = {"index", "rowid", "rownames", "Unnamed: 0"};
    for (size_t i = 0; i < sizeof indexes / sizeof *indexes; i++)
        if (strcasecmp(name, indexes[i]) == 0) return true;
    size_t length = strlen(name);
    if (length < 2 || strcasecmp(name + length - 2, "id") != 0) return false;
    int before = length > 2 ? (unsigned char)name[length - 3] : ' ';
    return strchr(" _.-", before) || (islower(before) && name[length - 2] == 'I');
}

static bool mark_listed(reading *job, name_list list, const char *option, bool is_feature) {
    for (size_t i = 0, index = 0; i < list.count; i++) {
        if (!csv_reader_column(job->reader, list.names[i], false, &index)) return false;
        if (index == SIZE_MAX)
            return csv_reader_fail(job->reader, "no column \"%s\" for %s", list.names[i], option);
        sheet_column *column = &job->table->columns[index];
        if (column == job->table->label)
            return csv_reader_fail(job->reader, "%s names the label, %s", option, column->name);
        column->is_feature = column->is_chosen = is_feature;
        column->left_out_as = NULL;
    }
    return true;
}

static bool create_columns(reading *job, const csv_row *header) {
    sheet *table = job->table;
    table->columns = cli_allocate(header->count, sizeof *table->columns);
    table->column_count = header->count;
    table->label = &table->columns[header->key];
    for (size_t i = 0; i < header->count; i++) {
        sheet_column *column = &table->columns[i];
        const char *name = header->cells[i];
        column->name = printable_copy(*name ? name : text_format("column %zu", i + 1).text);
        if (column == table->label || job->request->features.count > 0) continue;
        column->left_out_as = !*name ? "unnamed" : names_an_identifier(name) ? "an id" : NULL;
        column->is_feature = !column->left_out_as;
    }
    return mark_listed(job, job->request->features, "--features", true) &&
           mark_listed(job, job->request->ignored, "--ignore", false);
}

static size_t count_named(const csv_row *header) {
    size_t named = 0;
    for (size_t i = 0; i < header->count; i++) named += *header->cells[i] != '\0';
    return named;
}

static size_t count_repeated_names(const sheet *table, const csv_row *header) {
    size_t repeated = 0;
    for (size_t i = 0; i < table->column_count && i < header->count; i++)
        repeated += strcasecmp(header->cells[i], table->columns[i].name) == 0;
    return repeated;
}

static bool read_header(reading *job, const csv_row *header) {
    sheet *table = job->table;
    if (!table->columns && count_named(header) == 1) return true; /* a title */
    if (!table->columns) {
        if (!create_columns(job, header)) return false;
    } else if (header->count != table->column_count ||
               count_repeated_names(table, header) != count_named(header)) {
        return csv_reader_fail(job->reader, "a second header, with other columns");
    }
    /* This tells the reader which columns share a decimal mark. */
    for (size_t i = 0, index = 0; i < header->count; i++)
        if (table->columns[i].is_feature &&
            !csv_reader_column(job->reader, header->cells[i], true, &index))
            return false;
    return true;
}

/* ---- Rows ---- */

static bool is_gap(const char *cell) { return csv_is_gap(cell) || strcmp(cell, "?") == 0; }

/* "Yes" is "yes", but single letters keep their case. */
static double count_category(sheet_column *column, const char *text, size_t line) {
    char *name = printable_copy(text);
    int (*compare)(const char *, const char *) = strlen(name) > 1 ? strcasecmp : strcmp;
    size_t index = 0;
    while (index < column->category_count && compare(name, column->categories[index].name) != 0)
        index++;
    if (index < column->category_count) {
        free(name);
    } else {
        column->categories = cli_reallocate(column->categories, index + 1, sizeof(category));
        column->categories[column->category_count++] = (category){name, 0, line};
    }
    column->categories[index].rows++;
    return (double)index;
}

/* A number's spelling doesn't matter: 1.0 is the class 1. */
static bool read_label(reading *job, const csv_row *row) {
    sheet_column *label = job->table->label;
    const char *cell = row->cells[row->key];
    double number = NAN;
    if (csv_is_number(cell)) {
        if (!csv_reader_number(job->reader, row->key, label->name, &number)) return false;
        label->has_fractions |= number != floor(number);
    }
    label->values[job->table->rows] = count_category(
        label, isnan(number) ? cell : text_format("%.15g", number + 0).text, row->line);
    return label->category_count <= MOST_CATEGORIES ||
           csv_reader_fail(job->reader, "%s has over %d different values; a label names a class",
                           label->name, MOST_CATEGORIES);
}

static bool read_feature(reading *job, const csv_row *row, size_t index) {
    sheet_column *column = &job->table->columns[index];
    const char *cell = row->cells[index];
    double *value = &column->values[job->table->rows];
    if (csv_is_number(cell)) {
        if (!csv_reader_number(job->reader, index, column->name, value)) return false;
        if (!column->first_number_line) column->first_number_line = row->line;
    } else if (is_gap(cell)) {
        *value = NAN;
        if (column->gaps++ == 0) column->first_gap_line = row->line;
    } else {
        *value = count_category(column, cell, row->line);
    }
    if (column->category_count && column->first_number_line)
        refuse_text(
            job, column,
            text_format(", though line %zu has one: correct it, or", column->first_number_line)
                .text);
    else if (column->category_count > MOST_CATEGORIES)
        refuse_text(job, column,
                    text_format(", and has over %d different values:", MOST_CATEGORIES).text);
    return true;
}

static void make_room_for_row(reading *job) {
    sheet *table = job->table;
    if (table->rows < job->row_capacity) return;
    job->row_capacity = 2 * table->rows + 16;
    for (sheet_column *at = table->columns; at < table->columns + table->column_count; at++)
        if (at->is_feature || at == table->label)
            at->values = cli_reallocate(at->values, job->row_capacity, sizeof *at->values);
}

static bool read_row(reading *job, const csv_row *row) {
    sheet *table = job->table;
    if (!table->columns) return csv_reader_fail(job->reader, "only the label's column has a name");
    const char *label = row->cells[row->key];
    if (is_gap(label) && strcasecmp(label, "none") != 0) {
        if (table->unlabelled_rows++ == 0) table->label->first_gap_line = row->line;
        return true;
    }
    make_room_for_row(job);
    table->inputs = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_feature && !read_feature(job, row, i)) return false;
        table->inputs += sheet_inputs_of(&table->columns[i]);
    }
    if (!read_label(job, row)) return false;
    return ++table->rows * (table->inputs ? table->inputs : 1) <= MOST_SHEET_INPUTS ||
           csv_reader_fail(job->reader, "over the limit of %d inputs in all rows together",
                           MOST_SHEET_INPUTS);
}

/* The reader takes a row of text for a header if a class has the label's own name. */
static bool is_row_after_all(const sheet *table, const csv_row *header) {
    return table->columns && header->count == table->column_count &&
           &table->columns[header->key] == table->label && count_repeated_names(table, header) <= 1;
}

static bool read_rows(reading *job) {
    csv_row row;
    for (csv_event event; (event = csv_reader_next(job->reader, &row)) != CSV_END;) {
        if (event == CSV_FAILED) return false;
        bool is_row = event == CSV_ROW || is_row_after_all(job->table, &row);
        if (!(is_row ? read_row(job, &row) : read_header(job, &row))) return false;
    }
    return true;
}

/* ---- Whole columns ---- */

static bool is_constant(const sheet *table, const sheet_column *column) {
    for (size_t row = 1; row < table->rows; row++)
        if (column->values[row] != column->values[0]) return column->gaps == table->rows;
    return true;
}

/* In a file that is sorted by class, such a column would give the answers away. */
static bool counts_the_rows(const sheet *table, const sheet_column *column) {
    const double *values = column->values;
    for (size_t row = 1; row < table->rows; row++)
        if (!(values[row] >= values[row - 1] + 1)) return false;
    return (values[0] == 0 || values[0] == 1) &&
           values[table->rows - 1] - values[0] < (double)(table->rows + table->unlabelled_rows);
}

static bool values_seldom_repeat(const sheet *table, const sheet_column *column) {
    return column->category_count > 2 && 2 * column->category_count > table->rows;
}

/* Names, dates, or numbers with a unit. */
static bool is_too_varied(const sheet *table, const sheet_column *column) {
    return values_seldom_repeat(table, column) ||
           (column->category_count > FEW_VALUES && strpbrk(column->categories->name, "0123456789"));
}

static void judge_feature(reading *job, sheet_column *column) {
    const sheet *table = job->table;
    bool has_numbers = column->category_count == 0;
    if (is_constant(table, column)) {
        column->is_feature = false;
        column->left_out_as = column->gaps ? "empty" : "constant";
    } else if (has_numbers && column->gaps && !job->request->allows_gaps) {
        refuse_column(job, column, column->first_gap_line,
                      text_format("has no number here, and %s in all: add --allow-gaps to fill in "
                                  "its mean, or",
                                  text_count(column->gaps, "gap").text));
    } else if (column->is_chosen) {
        return;
    } else if (has_numbers && table->inputs > 1 && counts_the_rows(table, column)) {
        refuse_column(job, column, column->first_number_line,
                      text_format("may be a row number: list it in --features to keep it, or"));
    } else if (is_too_varied(table, column)) {
        refuse_text(job, column,
                    text_format(", and has %zu different values:", column->category_count).text);
    }
}

static bool judge_label(reading *job) {
    const sheet *table = job->table;
    const sheet_column *label = table->label;
    if (table->unlabelled_rows && !job->request->allows_gaps)
        add_fault(job, label->first_gap_line,
                  text_format("%s is missing here, and in %s in all: add --allow-gaps to leave "
                              "such rows out",
                              label->name, text_count(table->unlabelled_rows, "row").text));
    if (table->rows == 0) return add_fault(job, 0, text_format("there is no row with a label"));
    if (label->category_count == 1)
        return add_fault(job, 0,
                         text_format("%s is \"%s\" in every row, so there is nothing to learn",
                                     label->name, label->categories->name));
    if (values_seldom_repeat(table, label) ||
        (label->has_fractions && label->category_count > FEW_VALUES))
        return add_fault(job, 0,
                         text_format("%s has %zu different values in %zu rows. A label names a "
                                     "class that several rows share: group measurements into a "
                                     "few classes first",
                                     label->name, label->category_count, table->rows));
    return true;
}

static void judge_classes(reading *job) {
    const sheet_column *label = job->table->label;
    if (job->request->allows_rare || job->table->rows < AMPLE_ROWS * label->category_count) return;
    for (const category *at = label->categories; at < label->categories + label->category_count;
         at++) {
        if (at->rows > 1) continue;
        add_fault(job, at->first_line,
                  text_format("no other row has the %s \"%s\": correct it if it is a typo or a "
                              "total, or add --allow-rare",
                              label->name, text_shortened(at->name, 40).text));
        return;
    }
}

static void judge_columns(reading *job) {
    sheet *table = job->table;
    if (!judge_label(job)) return;
    judge_classes(job);
    size_t inputs = 0;
    for (sheet_column *at = table->columns; at < table->columns + table->column_count; at++) {
        if (at->is_feature) judge_feature(job, at);
        inputs += sheet_inputs_of(at);
    }
    table->inputs = inputs;
    if (inputs == 0 && table->fault_count == 0)
        add_fault(job, 0,
                  text_format("no column is left to learn from: ids, and columns that are unnamed "
                              "or never change, are left out"));
}

bool sheet_read(FILE *in, const char *name, const sheet_request *request, sheet *table) {
    *table = (sheet){0};
    reading job = {csv_reader_open(in, name, (csv_key){.name = request->label}), name, request,
                   table, 0};
    if (read_rows(&job))
        judge_columns(&job);
    else if (table->fault_count < MOST_FAULTS)
        table->faults[table->fault_count++] = text_format("%s", csv_reader_error(job.reader));
    csv_reader_close(job.reader);
    return table->fault_count == 0;
}

void sheet_free(sheet *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        sheet_column *column = &table->columns[i];
        for (size_t k = 0; k < column->category_count; k++) free(column->categories[k].name);
        free(column->categories);
        free(column->values);
        free(column->name);
    }
    free(table->columns);
}
