/* Reads results files into rows. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "built_in.h"
#include "csv_reader.h"
#include "csv_writer.h"
#include "row.h"

enum { MAX_NAME_BYTES = 1024 };

/* Far outside any measurement, and near enough that ratios of times stay finite. */
static const double shortest_ns = 1e-9, longest_ns = 1e12;
static const double largest_count = 1e18;

typedef struct {
    csv_reader *reader;
    result_set *set;
    size_t cell_of[RESULT_COLUMNS]; /* SIZE_MAX for a column that the file lacks */
    result_row row;                 /* keeps the last row's text, which most rows repeat */
} loader;

static bool read_header(loader *load) {
    load->set->tables++;
    for (size_t i = 0; i < RESULT_COLUMNS; i++) {
        const result_column *column = &result_columns[i];
        bool has_numbers = column->type != RESULT_TEXT && column->type != RESULT_LEVEL;
        if (!csv_reader_column(load->reader, column->name, has_numbers, &load->cell_of[i]))
            return false;
        if (i < RESULT_REQUIRED_COLUMNS && load->cell_of[i] == SIZE_MAX)
            return csv_reader_fail(load->reader, "no column \"%s\"", column->name);
    }
    return true;
}

/* Gradstep's own names in its own spelling, however a spreadsheet has changed their case. */
static void respell(const result_row *row, const char *const *field, char *text) {
    bool is_own = field == &row->rule || field == &row->options || field == &row->pin ||
                  field == &row->arch || field == &row->checksum || field == &row->limit;
    for (gradstep_variant i = 0; field == &row->variant && gradstep_variant_name(i); i++)
        is_own |= strcasecmp(text, gradstep_variant_name(i)) == 0;
    is_own |= field == &row->workload && built_in_find(text);
    /* An unseen difference would part two names, so other blanks become plain spaces. */
    char *start = text, *end = text;
    for (; *text; text++) {
        bool is_no_break = strncmp(text, "\u00A0", strlen("\u00A0")) == 0;
        text += is_no_break;
        *end = (char)(is_own ? tolower((unsigned char)*text) : *text);
        if (is_no_break || iscntrl((unsigned char)*end)) *end = ' ';
        if (field == &row->relative_times && *end == ',') *end = '.';
        end += end > start || *end != ' ';
    }
    while (end > start && end[-1] == ' ') end--;
    *end = '\0';
}

static bool read_text(loader *load, const result_column *column, const char *cell,
                      const char **field) {
    cell = csv_unguarded(cell);
    if (*field && strcmp(*field, cell) == 0) return true;
    bool is_list = field == &load->row.host_ns_per_param || field == &load->row.relative_times;
    if (strlen(cell) > MAX_NAME_BYTES && !is_list)
        return csv_reader_fail(load->reader, "%s is over %d bytes", column->name, MAX_NAME_BYTES);
    if (mbstowcs(NULL, cell, 0) == (size_t)-1)
        return csv_reader_fail(load->reader, "%s is not UTF-8 text; save the file as \"CSV UTF-8\"",
                               column->name);
    char *text = results_keep(load->set, cell);
    respell(&load->row, field, text);
    *field = text;
    return true;
}

static bool read_level(loader *load, const char *cell, memory_level *level) {
    for (*level = 0; level_names[*level]; ++*level)
        if (strcasecmp(cell, level_names[*level]) == 0) return true;
    return csv_reader_fail(load->reader, "level is \"%.40s\", not L1, L2, L3, DRAM or between",
                           cell);
}

static bool read_count(loader *load, size_t i, const char *cell, uint64_t *field) {
    const result_column *column = &result_columns[i];
    double value = 0;
    if (!*cell && i < RESULT_REQUIRED_COLUMNS)
        return csv_reader_fail(load->reader, "%s is empty", column->name);
    /* Through a double, since spreadsheets save large counts as 1.37439E+11. */
    if (*cell && !csv_reader_number(load->reader, load->cell_of[i], column->name, &value))
        return false;
    if (value < 0 || value > largest_count || value != floor(value))
        return csv_reader_fail(load->reader, "%s is \"%.40s\", which is not a count", column->name,
                               cell);
    *field = (uint64_t)value;
    return true;
}

static bool read_flag(loader *load, size_t i, const char *cell, bool *field) {
    uint64_t count = strcasecmp(cell, "true") == 0;
    if (!count && strcasecmp(cell, "false") != 0 && !read_count(load, i, cell, &count))
        return false;
    *field = count;
    return count <= 1 || csv_reader_fail(load->reader, "%s is \"%.40s\", not 0 or 1",
                                         result_columns[i].name, cell);
}

static bool read_cell(loader *load, const csv_row *cells, size_t i) {
    const result_column *column = &result_columns[i];
    const char *cell = load->cell_of[i] == SIZE_MAX ? "" : cells->cells[load->cell_of[i]];
    void *field = (char *)&load->row + column->offset;
    switch (column->type) {
    case RESULT_TEXT:
        return read_text(load, column, cell, field);
    case RESULT_COUNT:
        return read_count(load, i, cell, field);
    case RESULT_FLAG:
        return read_flag(load, i, cell, field);
    case RESULT_LEVEL:
        return read_level(load, cell, field);
    case RESULT_NUMBER:
        *(double *)field = NAN;
        return !*cell || csv_reader_number(load->reader, load->cell_of[i], column->name, field);
    }
    return false;
}

static bool check_times(csv_reader *reader, result_row *row) {
    if (!(row->ns_per_param >= shortest_ns && row->ns_per_param <= longest_ns))
        return csv_reader_fail(reader, "ns_per_param must be a time above 0");
    if (row->ns_low > row->ns_high)
        return csv_reader_fail(reader, "ns_low (%g) is above ns_high (%g)", row->ns_low,
                               row->ns_high);
    /* An interval that is missing, or isn't about this time, says nothing. */
    if (!(row->ns_low >= shortest_ns && row->ns_low <= row->ns_per_param &&
          row->ns_per_param <= row->ns_high && row->ns_high <= longest_ns))
        row->ns_low = row->ns_high = row->ns_per_param;

    double times[RESULT_MAX_REPETITIONS];
    if (*row->relative_times && !result_read_times(row->relative_times, times))
        return csv_reader_fail(reader, "relative_times is \"%.40s\", not up to %d numbers above 0",
                               row->relative_times, RESULT_MAX_REPETITIONS);
    const char *hosts = row->host_ns_per_param;
    for (result_host host; *hosts;)
        if (!result_next_host(&hosts, &host))
            return csv_reader_fail(reader, "host_ns_per_param has \"%.40s\", not rankN=TIME",
                                   hosts);
    return true;
}

static bool check_row(csv_reader *reader, result_row *row) {
    if (row->format < 1 || row->format > RESULT_FORMAT)
        return csv_reader_fail(reader, "format is %" PRIu64 ", and this release reads 1 to %d",
                               row->format, RESULT_FORMAT);
    if (!*row->machine || !*row->rule || !*row->variant || !*row->workload)
        return csv_reader_fail(reader, "machine, rule, variant and workload may not be empty");
    if (!row->params || !row->threads || !row->ranks)
        return csv_reader_fail(reader, "params, threads and ranks must be at least 1");
    if (row->arithmetic > RESULT_MAX_ARITHMETIC)
        return csv_reader_fail(reader, "arithmetic is over %d", RESULT_MAX_ARITHMETIC);
    if (row->arithmetic == 0) row->arithmetic = 1; /* before the column */
    return check_times(reader, row);
}

static bool read_row(loader *load, const csv_row *cells) {
    for (size_t i = 0; i < RESULT_COLUMNS; i++)
        if (!read_cell(load, cells, i)) return false;
    if (!check_row(load->reader, &load->row)) return false;
    results_add(load->set, load->row);
    return true;
}

static bool read_table(loader *load) {
    size_t rows_before = load->set->count;
    csv_row cells;
    for (csv_event event; (event = csv_reader_next(load->reader, &cells)) != CSV_END;) {
        if (event == CSV_FAILED) return false;
        if (!(event == CSV_HEADER ? read_header(load) : read_row(load, &cells))) return false;
    }
    return load->set->count > rows_before ||
           csv_reader_fail(load->reader, "no results below the header");
}

short_text results_load(FILE *in, const char *name, result_set *set) {
    loader load = {.reader = csv_reader_open(in, name, (csv_key){.name = "ns_per_param"}),
                   .set = set};
    load.row.file = results_keep(set, name);
    short_text fault = text_format("%s", read_table(&load) ? "" : csv_reader_error(load.reader));
    csv_reader_close(load.reader);
    return fault;
}
