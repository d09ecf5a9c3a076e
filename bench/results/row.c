#include "row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "csv_writer.h"

enum { SIGNIFICANT_DIGITS = 6 };

const char *const level_names[] = {"L1", "L2", "L3", "DRAM", "between", NULL};

#define TYPE_OF(field)                                                                             \
    _Generic(field, const char *: RESULT_TEXT, uint64_t: RESULT_COUNT, double: RESULT_NUMBER, bool: RESULT_FLAG, memory_level: RESULT_LEVEL)
#define FIELD(name) #name, offsetof(result_row, name), TYPE_OF((result_row){0}.name)

/* Later releases append columns, and never require them, so that stored files stay readable. */
const result_column result_columns[RESULT_COLUMNS] = {
    {FIELD(format)},
    {FIELD(machine)},
    {FIELD(cpu)},
    {FIELD(arch)},
    {FIELD(emulated)},
    {FIELD(cores)},
    {FIELD(numa_nodes)},
    {FIELD(memory_bytes)},
    {FIELD(rule)},
    {FIELD(options)},
    {FIELD(variant)},
    {FIELD(threads)},
    {FIELD(threads_used)},
    {FIELD(ranks)},
    {FIELD(pin)},
    {FIELD(cold)},
    {FIELD(workload)},
    {FIELD(params)},
    {FIELD(bytes_per_param)},
    {FIELD(level)},
    {FIELD(ns_per_param)},
    {FIELD(ns_low)},
    {FIELD(ns_high)},
    {FIELD(gb_per_s)},
    {FIELD(ceiling_fraction)},
    {FIELD(checksum)},
    {FIELD(working_set_bytes)},
    {FIELD(repetitions)},
    {FIELD(l1_bytes)},
    {FIELD(l2_bytes)},
    {FIELD(l3_bytes)},
    {FIELD(page_bytes)},
    {FIELD(core_kind)},
    {FIELD(host_ns_per_param)},
    {FIELD(date)},
    {FIELD(version)},
    {FIELD(compiler)},
    {FIELD(run)},
    {FIELD(relative_times)},
    {FIELD(preempted)},
    {FIELD(extended)},
    {FIELD(microarchitecture)},
    {FIELD(cpu_family)},
    {FIELD(cpu_model)},
    {FIELD(cpu_stepping)},
    {FIELD(cpu_implementer)},
    {FIELD(cpu_part)},
    {FIELD(ghz)},
    {FIELD(cycles_per_param)},
    {FIELD(step_seconds)},
    {FIELD(limit)},
    {FIELD(limit_fraction)},
    {FIELD(fma_cycles)},
    {FIELD(root_cycles)},
    {FIELD(quotient_cycles)},
    {FIELD(ceiling_low)},
    {FIELD(ceiling_high)},
    {FIELD(arithmetic)},
    {FIELD(loop)},
};

void results_add(result_set *set, result_row row) {
    set->rows = cli_make_room(set->rows, set->count, &set->capacity, sizeof row);
    row.table_index = set->tables;
    row.row_index = set->count;
    set->rows[set->count++] = row;
}

char *results_keep(result_set *set, const char *text) {
    set->texts = cli_make_room(set->texts, set->text_count, &set->text_capacity, sizeof(char *));
    return set->texts[set->text_count++] = cli_copy(text);
}

void results_free(result_set *set) {
    for (size_t i = 0; i < set->text_count; i++) free(set->texts[i]);
    free(set->texts);
    free(set->rows);
    *set = (result_set){0};
}

static void write_cell(csv_writer *writer, result_type type, const void *field) {
    if (type == RESULT_TEXT) csv_writer_text(writer, *(const char *const *)field);
    if (type == RESULT_COUNT) csv_writer_count(writer, *(const uint64_t *)field);
    if (type == RESULT_NUMBER)
        csv_writer_number(writer, *(const double *)field, SIGNIFICANT_DIGITS);
    if (type == RESULT_FLAG) csv_writer_count(writer, *(const bool *)field);
    if (type == RESULT_LEVEL) csv_writer_text(writer, level_names[*(const memory_level *)field]);
}

void results_write(FILE *out, const result_set *set) {
    csv_writer writer = {.out = out};
    for (size_t i = 0; i < RESULT_COLUMNS; i++) csv_writer_text(&writer, result_columns[i].name);
    csv_writer_end_row(&writer);
    for (const result_row *row = set->rows; row < set->rows + set->count; row++) {
        for (size_t i = 0; i < RESULT_COLUMNS; i++)
            write_cell(&writer, result_columns[i].type,
                       (const char *)row + result_columns[i].offset);
        csv_writer_end_row(&writer);
    }
}

bool row_is_peer(const result_row *row) {
    if (*row->checksum) return false;
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        if (strcmp(row->variant, gradstep_variant_name(variant)) == 0) return false;
    return true;
}

bool row_is_flat(const result_row *row) { return strcasecmp(row->workload, "flat") == 0; }

bool row_is_awkward(const result_row *row) {
    const char *suffix = strrchr(row->workload, '+');
    return suffix &&
           (strcasecmp(suffix, "+subnormal") == 0 || strcasecmp(suffix, "+unaligned") == 0);
}

double row_traffic_speed(const result_row *row) {
    return row ? row->bytes_per_param / (row->ns_per_param * row->ceiling_fraction) : NAN;
}

double row_step_seconds(const result_row *row) {
    return row ? row->ns_per_param * 1e-9 * (double)row->params : NAN;
}

short_text row_spec(const result_row *row) {
    return text_format("%s%s%s", row->rule, *row->options ? ":" : "", row->options);
}

short_text row_spec_name(const result_row *row) {
    return text_format("%s%s", row_spec(row).text, row->cold ? " (cold caches)" : "");
}

short_text row_workload_name(const result_row *row) {
    size_t name_bytes = strcspn(row->workload, "+");
    if (name_bytes != strlen("flat") || strncasecmp(row->workload, "flat", name_bytes) != 0)
        return text_format("%s", row->workload);
    return text_format("%s%s", text_size(row->params).text, row->workload + name_bytes);
}

short_text row_job_name(const result_row *row) {
    return text_format("%s, %s", row_spec_name(row).text, row_workload_name(row).text);
}

bool row_config(const result_row *row, gradstep_config *config) {
    char spec[2 * GRADSTEP_SPEC_BYTES];
    snprintf(spec, sizeof spec, "%s%s%s", row->rule, *row->options ? ":" : "", row->options);
    return gradstep_config_parse(config, spec) == GRADSTEP_OK;
}

size_t result_read_times(const char *cell, double times[RESULT_MAX_REPETITIONS]) {
    size_t count = 0;
    for (char *end = NULL; *cell; cell = end) {
        double time = strtod(cell, &end);
        if (count == RESULT_MAX_REPETITIONS || !(time > 1e-12 && time < 1e12)) return 0;
        times[count++] = time;
    }
    return count;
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
