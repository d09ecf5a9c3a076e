#include "results.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "csv_writer.h"

enum { SIGNIFICANT_DIGITS = 6 };

#define FIELD(name) #name, offsetof(result_row, name)

/* Later releases append columns, and never require them, so that stored files stay readable. */
const result_column result_columns[RESULT_COLUMNS] = {
    {FIELD(format), RESULT_COUNT, true},
    {FIELD(machine), RESULT_TEXT, true},
    {FIELD(cpu), RESULT_TEXT, true},
    {FIELD(arch), RESULT_TEXT, true},
    {FIELD(emulated), RESULT_FLAG, true},
    {FIELD(cores), RESULT_COUNT, true},
    {FIELD(numa_nodes), RESULT_COUNT, true},
    {FIELD(memory_bytes), RESULT_COUNT, true},
    {FIELD(rule), RESULT_TEXT, true},
    {FIELD(options), RESULT_TEXT, true},
    {FIELD(variant), RESULT_TEXT, true},
    {FIELD(threads), RESULT_COUNT, true},
    {FIELD(threads_used), RESULT_COUNT, true},
    {FIELD(ranks), RESULT_COUNT, true},
    {FIELD(pin), RESULT_TEXT, true},
    {FIELD(cold), RESULT_FLAG, true},
    {FIELD(workload), RESULT_TEXT, true},
    {FIELD(params), RESULT_COUNT, true},
    {FIELD(bytes_per_param), RESULT_NUMBER, true},
    {FIELD(level), RESULT_TEXT, true},
    {FIELD(ns_per_param), RESULT_NUMBER, true},
    {FIELD(ns_low), RESULT_NUMBER, true},
    {FIELD(ns_high), RESULT_NUMBER, true},
    {FIELD(gb_per_s), RESULT_NUMBER, true},
    {FIELD(ceiling_fraction), RESULT_NUMBER, true},
    {FIELD(checksum), RESULT_TEXT, true},
    {FIELD(working_set_bytes), RESULT_COUNT, false},
    {FIELD(repetitions), RESULT_COUNT, false},
    {FIELD(l1_bytes), RESULT_COUNT, false},
    {FIELD(l2_bytes), RESULT_COUNT, false},
    {FIELD(l3_bytes), RESULT_COUNT, false},
    {FIELD(page_bytes), RESULT_COUNT, false},
    {FIELD(core_kind), RESULT_TEXT, false},
    {FIELD(host_ns_per_param), RESULT_TEXT, false},
    {FIELD(date), RESULT_TEXT, false},
    {FIELD(version), RESULT_TEXT, false},
    {FIELD(compiler), RESULT_TEXT, false},
};

void result_write_header(FILE *out) {
    csv_writer writer = {.out = out};
    for (size_t i = 0; i < RESULT_COLUMNS; i++) csv_writer_text(&writer, result_columns[i].name);
    csv_writer_end_row(&writer);
}

void result_write_row(FILE *out, const result_row *row) {
    csv_writer writer = {.out = out};
    result_row stamped = *row;
    stamped.format = RESULT_FORMAT;
    for (size_t i = 0; i < RESULT_COLUMNS; i++) {
        const void *field = (const char *)&stamped + result_columns[i].offset;
        switch (result_columns[i].type) {
        case RESULT_TEXT:
            csv_writer_text(&writer, *(const char *const *)field);
            break;
        case RESULT_COUNT:
            csv_writer_count(&writer, *(const uint64_t *)field);
            break;
        case RESULT_NUMBER:
            csv_writer_number(&writer, *(const double *)field, SIGNIFICANT_DIGITS);
            break;
        case RESULT_FLAG:
            csv_writer_count(&writer, *(const bool *)field);
            break;
        }
    }
    csv_writer_end_row(&writer);
}

void result_format_checksum(char text[RESULT_CHECKSUM_BYTES], uint64_t checksum) {
    snprintf(text, RESULT_CHECKSUM_BYTES, "x%016" PRIx64, checksum);
}

char *result_format_hosts(const result_host *hosts, size_t count) {
    char *cell = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&cell, &bytes);
    if (!out) return NULL;
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%srank%" PRIu64 "=%.*g", i ? " " : "", hosts[i].first_rank,
                SIGNIFICANT_DIGITS, hosts[i].ns_per_param);
    fclose(out);
    return cell;
}

bool result_next_host(const char **cell, result_host *host) {
    const char *text = *cell + strspn(*cell, " ");
    char *end = NULL;
    if (strncmp(text, "rank", strlen("rank")) != 0) return false;
    host->first_rank = strtoull(text + strlen("rank"), &end, 10);
    if (*end != '=') return false;
    host->ns_per_param = strtod(end + 1, &end);
    if (!isfinite(host->ns_per_param) || host->ns_per_param <= 0) return false;
    *cell = end;
    return true;
}
