#include "data/machines.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static uint64_t cores_used(const result_row *row) { return row->threads_used * row->ranks; }

static void set(hardware *found, hardware_feature which, const char *text) {
    snprintf(found->features[which], sizeof found->features[which], "%.159s", text);
}

static void set_cache(hardware *found, hardware_feature which, const char *name, uint64_t bytes) {
    if (bytes)
        set(found, which, text_format("%s of %s", text_bytes((double)bytes).text, name).text);
}

/* Any CPU runs scalar code, so a run with nothing else shows no variant. */
static const char *widest_variant(row_span run) {
    gradstep_variant widest = GRADSTEP_VARIANT_SCALAR;
    FOR_EACH_ROW(row, run)
        for (gradstep_variant wider = widest + 1; gradstep_variant_name(wider); wider++)
            if (strcmp(row->variant, gradstep_variant_name(wider)) == 0) widest = wider;
    return widest == GRADSTEP_VARIANT_SCALAR ? "" : gradstep_variant_name(widest);
}

/* Whatever a spreadsheet has made of "26" or "0xd4f". */
static unsigned long number(const char *text) { return strtoul(text, NULL, 0); }

/* `row` is the run's row with the fewest threads. */
static hardware hardware_of(row_span run, const result_row *row) {
    hardware found = {0};
    set(&found, FEATURE_MICROARCHITECTURE, row->microarchitecture);
    set(&found, FEATURE_CPU, text_format("%s%s", row->emulated ? "emulated " : "", row->cpu).text);
    set(&found, FEATURE_ARCH, row->arch);
    set(&found, FEATURE_CORES, text_count(row->cores, "core").text);
    if (*row->cpu_family)
        set(&found, FEATURE_NUMBERS,
            text_format("family %lu model %lu stepping %lu", number(row->cpu_family),
                        number(row->cpu_model), number(row->cpu_stepping))
                .text);
    else if (*row->cpu_part)
        set(&found, FEATURE_NUMBERS,
            text_format("implementer %#lx part %#lx", number(row->cpu_implementer),
                        number(row->cpu_part))
                .text);
    else
        set(&found, FEATURE_VARIANT, widest_variant(run));

    /* A row has the totals over its cores. They share L3 in a way that it doesn't show. */
    uint64_t cores = cores_used(row);
    if (row->ranks == 1 && cores > row->cores) cores = row->cores;
    if (cores == 1) set_cache(&found, FEATURE_L3, "L3", row->l3_bytes);
    if (cores >= 1) set_cache(&found, FEATURE_L2, "L2", row->l2_bytes / cores);
    if (cores >= 1) set_cache(&found, FEATURE_L1, "L1", row->l1_bytes / cores);
    return found;
}

hardware_feature hardware_difference(const hardware *a, const hardware *b, hardware_feature from) {
    for (; from < FEATURES; from++)
        if (*a->features[from] && *b->features[from] &&
            strcasecmp(a->features[from], b->features[from]) != 0)
            break;
    return from;
}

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
        for (hardware_feature which = 0; which < FEATURES; which++)
            if (!*on->made_of.features[which]) set(&on->made_of, which, shown.features[which]);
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
