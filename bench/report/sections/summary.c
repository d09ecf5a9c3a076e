#include <math.h>
#include <stdlib.h>

#include "data/headline.h"
#include "sections/sections.h"

/* From here up, arithmetic is hidden behind the traffic. */
static const double memory_bound_fraction = 0.9;

static void cache_finding(document *doc, const machine *on, const result_row *row) {
    double speedup = figures_over_variant(on->rows, row, "scalar").speedup.value;
    short_text gain =
        text_format(": %s is %s as fast as scalar code", row->variant, text_times(speedup).text);
    document_write(doc, BLOCK_FINDING, "In %s, one thread runs %s at %s ns a parameter%s.",
                   level_names[row->level], row_spec_name(row).text,
                   text_number(row->ns_per_param).text, isnan(speedup) ? "" : gain.text);
}

static void memory_finding(document *doc, const result_row *row) {
    short_text limit = text_format(
        " That is %s of the speed of just moving the bytes%s.",
        text_percent(row->ceiling_fraction).text,
        row->ceiling_fraction >= memory_bound_fraction ? ", so memory is the limit" : "");
    document_write(doc, BLOCK_FINDING,
                   "In DRAM, one %s step for %s takes %s on %s (%s ns a parameter, %s GB/s).%s",
                   row_spec_name(row).text, row_workload_name(row).text,
                   text_seconds(row_step_seconds(row)).text,
                   text_count(row->threads, "thread").text, text_number(row->ns_per_param).text,
                   text_number(row->gb_per_s).text, isnan(row->ceiling_fraction) ? "" : limit.text);
}

void summary_findings(document *doc, const catalog *all, const machine *on) {
    const result_row *large = headline_row(on, all->main_spec, IN_DRAM, NULL);
    const result_row *small = headline_row(on, all->main_spec, IN_CACHE, NULL);
    if (large) memory_finding(doc, large);
    if (small) cache_finding(doc, on, small);
}

typedef struct {
    timing time;
    mean gb_per_s, ceiling_fraction, over_scalar;
} means;

static means means_in(scope where, const machine *on, thread_choice threads) {
    means found = {0};
    size_t count = 0;
    const result_row **rows = scope_best(where, on, threads, &count);
    for (size_t i = 0; i < count; i++) {
        const result_row *row = rows[i];
        timing_add(&found.time, row);
        mean_add(&found.gb_per_s, row->gb_per_s);
        mean_add(&found.ceiling_fraction, row->ceiling_fraction);
        mean_add(&found.over_scalar, figures_over_variant(on->rows, row, "scalar").speedup.value);
    }
    free(rows);
    return found;
}

static void add_line(table *grid, scope where, const machine *on) {
    means one = means_in(where, on, ONE_THREAD), most = means_in(where, on, ALL_THREADS);
    if (!one.time.ns.count && !most.time.ns.count) return;
    TABLE_ROW(grid, ROW_BODY, scope_name(where).text, timing_text(one.time).text,
              text_times(mean_value(one.over_scalar)).text,
              text_percent(mean_value(one.ceiling_fraction)).text);
    if (machine_has(on, ALL_THREADS))
        TABLE_ADD(grid, timing_text(most.time).text,
                  text_percent(mean_value(most.ceiling_fraction)).text);
    double seconds = row_step_seconds(machine_best(on, where.like, ALL_THREADS));
    TABLE_ADD(grid, text_number(mean_value(most.gb_per_s)).text,
              where.is_level ? "" : text_seconds(seconds).text);
}

void summary_section(document *doc, const catalog *all, const machine *on) {
    short_text threads = machine_threads_name(on, ALL_THREADS);
    summary_plots(doc, all, on);
    document_write(doc, BLOCK_PARAGRAPH,
                   "Each rule on %s, for the sizes that run from each cache level and for each "
                   "model. The ceiling is a loop that only moves the same bytes. GB/s and the step "
                   "are on %s; ≈ marks a noisy time.",
                   on->best_variant, threads.text);
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "1 thread,", "over", "of");
    if (machine_has(on, ALL_THREADS)) TABLE_ADD(&grid, text_format("%s,", threads.text).text, "of");
    TABLE_ROW(&grid, ROW_HEAD, "", "ns/param", "scalar", "ceiling");
    if (machine_has(on, ALL_THREADS)) TABLE_ADD(&grid, "ns/param", "ceiling");
    TABLE_ADD(&grid, "GB/s", "a step");
    FOR_EACH_PART(spec, on->rows, BY_SPEC) {
        TABLE_ROW(&grid, ROW_TITLE, row_spec_name(spec.begin).text);
        for (memory_level level = 0; level < LEVELS; level++)
            add_line(&grid, (scope){spec.begin, true, level}, on);
        FOR_EACH_PART(job, spec, BY_JOB)
            if (!row_is_flat(job.begin)) add_line(&grid, (scope){.like = job.begin}, on);
    }
    document_table(doc, &grid);
}
