/* What a step would cost for a model far larger than any that was timed. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli.h"
#include "reference.h"
#include "sections/sections.h"

static const double enough_of_best_speed = 0.95;

/* Weights, gradients, any copy, and the state; NaN for a spec that this release doesn't know. */
static double bytes_needed(const result_row *spec, uint64_t params) {
    gradstep_config config;
    gradstep_state state;
    if (!row_config(spec, &config) || gradstep_state_init(&state, &config, params) != GRADSTEP_OK)
        return NAN;
    size_t each = reference_element_bytes(config.weights) + reference_element_bytes(config.grads) +
                  reference_element_bytes(config.copy);
    return (double)each * (double)params +
           (double)(state.m_bytes + state.v_bytes + state.average_bytes);
}

typedef struct {
    const result_row *fastest, *enough; /* NULL without DRAM rows */
    size_t thread_counts;
} projection;

static projection project_job(const machine *on, const result_row *job) {
    projection found = {0};
    for (const result_row *row = NULL; (row = machine_next_threads(on, job, row));) {
        /* A step that more threads' caches would hold says nothing about a large one. */
        if (row->level != LEVEL_DRAM || strchr(row->workload, '+')) return (projection){0};
        if (!found.fastest || row->ns_per_param < found.fastest->ns_per_param) found.fastest = row;
        found.thread_counts++;
    }
    if (!found.fastest) return found;
    do found.enough = machine_next_threads(on, job, found.enough);
    while (found.enough->ns_per_param * enough_of_best_speed > found.fastest->ns_per_param);
    return found;
}

/* From the largest workload, among those that ran on the most thread counts. */
static projection project(const catalog *all, const machine *on) {
    projection chosen = {0};
    row_span spec = span_like(on->rows, all->main_spec, BY_SPEC);
    FOR_EACH_PART(job, spec, BY_JOB) {
        projection next = project_job(on, job.begin);
        if (next.fastest && (!chosen.fastest || next.thread_counts > chosen.thread_counts ||
                             (next.thread_counts == chosen.thread_counts &&
                              next.fastest->params > chosen.fastest->params)))
            chosen = next;
    }
    return chosen;
}

static double seconds_for(const result_row *row, uint64_t params) {
    return row->ns_per_param * 1e-9 * (double)params;
}

static bool fits(const result_row *row, double bytes) { return bytes <= (double)row->memory_bytes; }

static short_text model_name(uint64_t params) {
    double count = (double)params;
    const char *const *suffix = (const char *const[]){"", "K", "M", "B", "T", NULL};
    for (; suffix[1] && count >= 1000; suffix++) count /= 1000;
    return text_format("%g%s", count, *suffix);
}

/* The fastest of the machines that the model fits, or else of all; NULL if none has DRAM rows. */
static const result_row *best_choice(const catalog *all, double bytes) {
    const result_row *best = NULL;
    FOR_EACH_MACHINE(on, all) {
        const result_row *row = project(all, on).fastest;
        if (row && (!best ||
                    (fits(row, bytes) == fits(best, bytes) ? row->ns_per_param < best->ns_per_param
                                                           : fits(row, bytes))))
            best = row;
    }
    return best;
}

void projection_check(const catalog *all, uint64_t params) {
    if (best_choice(all, 0)) return;
    cli_exit(CLI_BAD_INPUT,
             "cannot extrapolate to %s: no machine has real (not emulated) DRAM rows for %s; run "
             "gradstep-bench with its default sizes",
             model_name(params).text, row_spec_name(all->main_spec).text);
}

void projection_finding(document *doc, const catalog *all, uint64_t params) {
    double bytes = bytes_needed(all->main_spec, params);
    const result_row *best = best_choice(all, bytes);
    const char *room = fits(best, bytes) ? "which fits" : "which does NOT fit";
    document_write(
        doc, BLOCK_FINDING,
        "Extrapolated to %s parameters, one %s step takes %s on %s, and needs %s of memory, %s.",
        model_name(params).text, row_spec_name(best).text,
        text_seconds(seconds_for(best, params)).text, machine_of(all, best)->label.text,
        text_bytes(bytes).text, isnan(bytes) ? "if it fits" : room);
}

void projection_section(document *doc, const catalog *all, uint64_t params) {
    double bytes = bytes_needed(all->main_spec, params);
    document_write(doc, BLOCK_HEADING, "%s for %s parameters (extrapolated)",
                   row_spec_name(all->main_spec).text, model_name(params).text);
    document_write(
        doc, BLOCK_PARAGRAPH,
        "%" PRIu64 " parameters need %s for weights, gradients and optimizer state; "
        "activations come on top. The times are extrapolated from each machine's largest "
        "workload in DRAM, and hold only for a model that fits in memory and not in a cache. The "
        "threads are the fewest measured that reach %s of the best speed.",
        params, text_bytes(bytes).text, text_percent(enough_of_best_speed).text);
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "seconds a step", "memory", "fits", "threads", "measured on");
    FOR_EACH_MACHINE(on, all) {
        projection found = project(all, on);
        const char *absence = on->row->emulated ? "emulated" : "no DRAM rows";
        TABLE_ROW(&grid, ROW_BODY, on->label.text,
                  found.fastest ? text_number(seconds_for(found.fastest, params)).text : absence,
                  text_bytes((double)on->row->memory_bytes).text,
                  isnan(bytes)           ? "-"
                  : fits(on->row, bytes) ? "yes"
                                         : "NO");
        if (found.fastest)
            TABLE_ADD(&grid, text_count(found.enough->threads, NULL).text,
                      row_workload_name(found.fastest).text);
    }
    document_table(doc, &grid);
}
