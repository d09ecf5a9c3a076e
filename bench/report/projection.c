#include "projection.h"

#include <inttypes.h>
#include <math.h>

#include "cli.h"
#include "featured.h"
#include "reference.h"

static const double enough_of_best_speed = 0.95;

/* Weights, gradients, any copy, and the state; NaN for a spec that this release doesn't know. */
static double bytes_needed(const spec *rule, uint64_t params) {
    gradstep_config config;
    gradstep_state state;
    if (!spec_config(rule, &config) || gradstep_state_init(&state, &config, params) != GRADSTEP_OK)
        return NAN;
    size_t each = reference_element_bytes(config.weights) + reference_element_bytes(config.grads) +
                  reference_element_bytes(config.copy);
    return (double)each * (double)params +
           (double)(state.m_bytes + state.v_bytes + state.average_bytes);
}

typedef struct {
    const result_row *fastest, *enough; /* NULL without DRAM rows */
    size_t teams;
} projection;

static projection project_trial(const trial *run) {
    projection result = {0};
    for (const result_row *row = NULL; (row = trial_next_team(run, row));) {
        /* A step that more threads' caches would hold says nothing about a large one. */
        if (row->level != level_names[LEVEL_DRAM]) return (projection){0};
        if (!result.fastest || row->ns_per_param < result.fastest->ns_per_param)
            result.fastest = row;
        result.teams++;
    }
    if (!result.fastest) return result;
    do result.enough = trial_next_team(run, result.enough);
    while (result.enough->ns_per_param * enough_of_best_speed > result.fastest->ns_per_param);
    return result;
}

/* From the largest workload, among those that ran on the most thread counts. */
static projection project(const spec *rule, const machine *on) {
    projection chosen = {0};
    spec own = machine_spec(on, rule);
    for (const job *work = own.jobs; work < own.jobs + own.count; work++) {
        projection next = work->is_special ? (projection){0} : project_trial(work->trials);
        if (next.fastest &&
            (next.teams > chosen.teams || (chosen.fastest && next.teams == chosen.teams &&
                                           next.fastest->params > chosen.fastest->params)))
            chosen = next;
    }
    return chosen;
}

static double seconds_for(const result_row *row, uint64_t params) {
    return row->ns_per_param * 1e-9 * (double)params;
}

static bool fits(const machine *on, double bytes) { return bytes <= (double)on->row->memory_bytes; }

static phrase model_name(uint64_t params) {
    double count = (double)params;
    const char *const *suffix = (const char *const[]){"", "K", "M", "B", "T", NULL};
    for (; suffix[1] && count >= 1000; suffix++) count /= 1000;
    return phrase_format("%g%s", count, *suffix);
}

void projection_check(const study *all, uint64_t params) {
    for (size_t m = 0; m < all->machine_count; m++)
        if (project(all->featured, &all->machines[m]).fastest) return;
    cli_exit(CLI_BAD_INPUT,
             "cannot extrapolate to %s: no machine has real (not emulated) DRAM rows for %s; run "
             "gradstep-bench with its default sizes",
             model_name(params).text, phrase_spec(all->featured->row).text);
}

void projection_finding(document *doc, const study *all, uint64_t params) {
    double bytes = bytes_needed(all->featured, params);
    const machine *best = NULL;
    const result_row *best_row = NULL;
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        const result_row *row = project(all->featured, on).fastest;
        if (!row) continue;
        if (best &&
            (fits(on, bytes) == fits(best, bytes) ? row->ns_per_param >= best_row->ns_per_param
                                                  : fits(best, bytes)))
            continue;
        best = on;
        best_row = row;
    }
    if (!best) return;
    const char *room = fits(best, bytes) ? "which fits" : "which does NOT fit";
    document_write(doc, BLOCK_FINDING,
                   "Extrapolated to %s parameters, one %s step takes %s on %s, and needs %s of "
                   "memory, %s.",
                   model_name(params).text, phrase_spec(best_row).text,
                   units_seconds(seconds_for(best_row, params)).text, best->label.text,
                   units_bytes(bytes).text, isnan(bytes) ? "if it fits" : room);
}

static void write_line(document *doc, const study *all, const machine *on, uint64_t params) {
    projection result = project(all->featured, on);
    double bytes = bytes_needed(all->featured, params);
    document_row(doc, ROW_BODY);
    document_cell(doc, "%s", on->label.text);
    if (result.fastest)
        document_cell(doc, "%s", units_number(seconds_for(result.fastest, params)).text);
    else
        document_cell(doc, on->row->emulated ? "emulated" : "no DRAM rows");
    document_cell(doc, "%s", units_bytes((double)on->row->memory_bytes).text);
    document_cell(doc, isnan(bytes) ? "-" : fits(on, bytes) ? "yes" : "NO");
    if (!result.fastest) {
        document_cells(doc, (const char *[]){"-", "-", NULL});
        return;
    }
    document_cell(doc, "%" PRIu64, result.enough->threads);
    document_cell(doc, "%s", phrase_workload(result.fastest).text);
}

void projection_section(document *doc, const study *all, uint64_t params) {
    document_write(doc, BLOCK_HEADING, "%s for %s parameters (extrapolated)",
                   phrase_spec(all->featured->row).text, model_name(params).text);
    document_write(doc, BLOCK_PARAGRAPH,
                   "%" PRIu64 " parameters need %s for weights, gradients and optimizer state; "
                   "activations come on top. The times are extrapolated from each machine's DRAM "
                   "rows, and hold only for a model that fits in memory and not in a cache. The "
                   "threads are the fewest measured that reach %s of the best speed.",
                   params, units_bytes(bytes_needed(all->featured, params)).text,
                   phrase_percent(enough_of_best_speed).text);
    document_table(doc, 1);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "seconds a step", "memory", "fits", "threads",
                                         "measured on", NULL});
    for (size_t m = 0; m < all->machine_count; m++) write_line(doc, all, &all->machines[m], params);
    document_end_table(doc);
}
