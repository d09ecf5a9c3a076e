/* What a step would cost for a model that was not timed. */
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "cli.h"
#include "sections/sections.h"
#include "traffic.h"

/* Weights, gradients, any copy, and the state; NaN for a spec that this release doesn't know. */
static double bytes_needed(const result_row *spec, const workload *model) {
    gradstep_config config;
    return row_config(spec, &config) ? traffic_of(&config).held_bytes * (double)model->params : NAN;
}

typedef struct {
    const result_row *fastest, *enough; /* NULL if the machine has no rows to go by */
    size_t thread_counts;
    bool is_in_dram; /* on every thread count */
} projection;

static projection project_job(const machine *on, const result_row *job) {
    projection found = {.is_in_dram = true};
    for (const result_row *row = NULL;
         !row_is_awkward(job) && (row = machine_next_threads(on, job, row));) {
        if (!found.fastest || row->ns_per_param < found.fastest->ns_per_param) found.fastest = row;
        found.is_in_dram &= row->level == LEVEL_DRAM;
        found.thread_counts++;
    }
    if (!found.fastest) return found;
    do found.enough = machine_next_threads(on, job, found.enough);
    while (found.enough->ns_per_param * (double)ENOUGH_PERCENT > 100 * found.fastest->ns_per_param);
    return found;
}

static double size_distance(const result_row *row, const workload *model) {
    return fabs(log2((double)row->params / (double)model->params));
}

/* The model itself, if it was timed; a size within twice its own, if a cache helps that one; or
 * else the largest workload in DRAM, among those that ran on the most thread counts. */
static projection project(const catalog *all, const machine *on, const workload *model) {
    projection largest = {0}, nearest = {0};
    row_span spec = span_like(on->rows, all->main_spec, BY_SPEC);
    FOR_EACH_PART(job, spec, BY_JOB) {
        const result_row *row = job.begin;
        projection next = project_job(on, row);
        if (!next.fastest) continue;
        if (row->params == model->params && strcasecmp(row->workload, model->label) == 0)
            return next;
        if (row_is_flat(row) && size_distance(row, model) <=
                                    (nearest.fastest ? size_distance(nearest.fastest, model) : 1))
            nearest = next;
        if (next.is_in_dram && (!largest.fastest || next.thread_counts > largest.thread_counts ||
                                (next.thread_counts == largest.thread_counts &&
                                 row->params > largest.fastest->params)))
            largest = next;
    }
    return nearest.fastest && !nearest.is_in_dram ? nearest : largest;
}

static double seconds_for(const result_row *row, const workload *model) {
    return row->ns_per_param * 1e-9 * (double)model->params;
}

static bool fits(const result_row *row, double bytes) {
    return traffic_fits(bytes, row->memory_bytes);
}

/* The fastest of the machines that the model fits, or else of all; NULL if none has rows to go by.
 */
static const result_row *best_choice(const catalog *all, const workload *model) {
    double bytes = bytes_needed(all->main_spec, model);
    const result_row *best = NULL;
    FOR_EACH_MACHINE(on, all) {
        const result_row *row = project(all, on, model).fastest;
        if (row && (!best ||
                    (fits(row, bytes) == fits(best, bytes) ? row->ns_per_param < best->ns_per_param
                                                           : fits(row, bytes))))
            best = row;
    }
    return best;
}

void projection_check(const catalog *all, const workload *model) {
    if (best_choice(all, model)) return;
    cli_exit(CLI_BAD_INPUT,
             "cannot extrapolate to %s: no real machine timed %s on a size too large for its "
             "caches. Run gradstep-bench with its default sizes, and not under an emulator",
             model->label, row_spec_name(all->main_spec).text);
}

void projection_finding(document *doc, const catalog *all, const workload *model) {
    double bytes = bytes_needed(all->main_spec, model);
    const result_row *best = best_choice(all, model);
    const char *room = fits(best, bytes) ? "which fits" : "which does NOT fit";
    document_write(doc, BLOCK_FINDING,
                   "Extrapolated to %s, one %s step takes %s on %s, and needs %s of memory, %s.",
                   model->label, row_spec_name(best).text,
                   text_seconds(seconds_for(best, model)).text, machine_of(all, best)->label.text,
                   text_bytes(bytes).text, isnan(bytes) ? "if it fits" : room);
}

static short_text ratio_with_interval(const result_row *row, const result_row *base) {
    estimate ratio = timing_ratio(timing_of(row), timing_of(base));
    if (row == base) return text_times(1);
    return text_format("%s (%.2f to %.2f)", text_times(ratio.value).text, ratio.low, ratio.high);
}

void projection_section(document *doc, const catalog *all, const workload *model) {
    double bytes = bytes_needed(all->main_spec, model);
    const result_row *best = best_choice(all, model);
    bool several = all->timed_machines > 1;
    document_write(doc, BLOCK_HEADING, "%s for %s (extrapolated)",
                   row_spec_name(all->main_spec).text, model->label);
    document_write(
        doc, BLOCK_PARAGRAPH,
        "%" PRIu64
        " parameters need %s for weights, gradients and optimizer state. Activations come on top. "
        "The model fits if a tenth of the machine's memory stays free. Each time is scaled from "
        "the size or model in the last column, and holds only if the model fits. \"Threads "
        "needed\" is the lowest count that reached %d%% of the machine's best speed.%s",
        model->params, text_bytes(bytes).text, ENOUGH_PERCENT,
        several ? " The ratio divides each time by the best machine's, and has its uncertainty in "
                  "brackets. The best machine is the fastest one with room for the model, or else "
                  "the fastest."
                : "");
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "seconds", "", "", "threads", "", "scaled");
    TABLE_ROW(&grid, ROW_HEAD, "", "per step", "memory", "fits", "needed", several ? "ratio" : "",
              "from");
    FOR_EACH_MACHINE(on, all) {
        projection found = project(all, on, model);
        const char *absence = on->row->emulated ? "emulated" : "no large size";
        TABLE_ROW(&grid, ROW_BODY, on->label.text,
                  found.fastest ? text_number(seconds_for(found.fastest, model)).text : absence,
                  text_bytes((double)on->row->memory_bytes).text,
                  isnan(bytes)           ? "-"
                  : fits(on->row, bytes) ? "yes"
                                         : "NO");
        if (found.fastest)
            TABLE_ADD(&grid, text_count(found.enough->threads, NULL).text,
                      several ? ratio_with_interval(found.fastest, best).text : "",
                      row_workload_name(found.fastest).text);
    }
    document_table(doc, &grid);
}
