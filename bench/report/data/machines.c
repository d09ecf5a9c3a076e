#include "data/machines.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static uint64_t cores_used(const result_row *row) { return row->threads_used * row->ranks; }

/* Rows of one table that agree in all that describes a run. */
static int compare_runs(const void *left, const void *right) {
    const result_row *a = left, *b = right;
    int order = compare_counts(a->table_index, b->table_index);
    if (!order) order = compare_counts(a->cores, b->cores);
    if (!order) order = a->emulated - b->emulated;
    if (!order) order = row_compare_runs(b, a);
    if (!order) order = strcasecmp(a->machine, b->machine);
    if (!order) order = strcasecmp(a->cpu, b->cpu);
    return order ? order : strcmp(a->arch, b->arch);
}

static machine *find_or_add(machine *machines, size_t *count, row_span run) {
    const result_row *narrowest = run.begin;
    FOR_EACH_ROW(row, run)
        if (cores_used(row) == cores_used(narrowest) ? row->row_index < narrowest->row_index
                                                     : cores_used(row) < cores_used(narrowest))
            narrowest = row;
    hardware shown = hardware_of(run, narrowest);
    for (machine *on = machines; on < machines + *count; on++) {
        if (strcasecmp(on->row->machine, narrowest->machine) != 0 ||
            hardware_difference(&on->made_of, &shown, 0) != FEATURES)
            continue;
        hardware_complete(&on->made_of, &shown);
        if (cores_used(narrowest) < cores_used(on->row)) on->row = narrowest;
        return on;
    }
    if (*count == MAX_MACHINES)
        cli_exit(CLI_BAD_INPUT, "over %d machines; report on fewer at a time", MAX_MACHINES);
    machines[*count] = (machine){.row = narrowest, .index = *count, .made_of = shown};
    return &machines[(*count)++];
}

/* Its label, and for each namesake the first feature that tells the two apart. */
static short_text unique_label(const machine *on, const machine *machines, size_t count) {
    bool is_needed[FEATURES + 1] = {0};
    for (const machine *other = machines; other < machines + count; other++)
        if (strcasecmp(other->row->machine, on->row->machine) == 0)
            is_needed[hardware_difference(&on->made_of, &other->made_of, 0)] = true;
    short_text label = text_shortened(on->row->machine, 100), features = {""};
    for (hardware_feature which = 0; which < FEATURES; which++)
        if (is_needed[which]) text_list_add(&features, on->made_of.features[which]);
    return *features.text ? text_format("%s [%s]", label.text, features.text) : label;
}

machine *machines_identify(result_row *rows, size_t row_count, size_t *count) {
    machine *machines =
        cli_allocate(row_count < MAX_MACHINES ? row_count : MAX_MACHINES, sizeof *machines);
    *count = 0;
    if (row_count) qsort(rows, row_count, sizeof *rows, compare_runs);
    for (size_t first = 0, end = 0; first < row_count; first = end) {
        while (end < row_count && compare_runs(&rows[first], &rows[end]) == 0) end++;
        size_t index = find_or_add(machines, count, (row_span){rows + first, rows + end})->index;
        for (size_t i = first; i < end; i++) rows[i].machine_index = index;
    }
    for (machine *on = machines; on < machines + *count; on++)
        on->label = unique_label(on, machines, *count);
    return machines;
}
