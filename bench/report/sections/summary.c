#include <math.h>
#include <string.h>

#include "results/scores.h"
#include "sections/sections.h"

static short_text limit_sentence(const result_row *row) {
    bound limit = figures_bound(row);
    if (!isfinite(limit.fraction)) return text_format("%s", "");
    if (!*row->limit)
        return text_format(" That is %s of the speed of just moving the bytes.",
                           text_percent(limit.fraction).text);
    return text_format(" That is %s of what %s%s allows.", text_percent(limit.fraction).text,
                       strcmp(limit.name, "divider") == 0 ? "the " : "", limit.name);
}

static void cache_finding(document *doc, const machine *on, const result_row *row) {
    double speedup = figures_over_variant(on->rows, row, "scalar").speedup.value;
    short_text gain =
        text_format(": %s is %s as fast as scalar code", row->variant, text_times(speedup).text);
    short_text cycles =
        text_format(" (%s cycles at %s GHz)", text_number(row->cycles_per_param).text,
                    text_number(row->ghz).text);
    document_write(doc, BLOCK_FINDING, "In %s, one thread runs %s at %s ns a parameter%s%s.%s",
                   level_names[row->level], row_spec_name(row).text,
                   text_number(row->ns_per_param).text, isnan(row->ghz) ? "" : cycles.text,
                   isnan(speedup) ? "" : gain.text, *row->limit ? limit_sentence(row).text : "");
}

void summary_findings(document *doc, const catalog *all, const machine *on) {
    const result_row *large = headline_own_row(on, all->main_spec, IN_DRAM);
    const result_row *small = headline_own_row(on, all->main_spec, IN_CACHE);
    short_text scores = scores_sentence(on->rows, on->best_variant);
    if (*scores.text && all->timed_machines == 1)
        document_write(doc, BLOCK_FINDING, "%s", scores.text);
    if (large)
        document_write(doc, BLOCK_FINDING,
                       "In DRAM, one %s step for %s takes %s on %s (%s ns a parameter, %s GB/s).%s",
                       row_spec_name(large).text, row_workload_name(large).text,
                       text_seconds(row_step_seconds(large)).text,
                       text_count(large->threads, "thread").text,
                       text_number(large->ns_per_param).text, text_number(large->gb_per_s).text,
                       limit_sentence(large).text);
    if (small) cache_finding(doc, on, small);
}

static short_text limit_text(means found) {
    return text_format("%s %s", text_percent(mean_value(found.limit_fraction)).text, found.limit);
}

static void add_line(table *grid, scope where, const machine *on) {
    means one = scope_means(where, on, ONE_THREAD), most = scope_means(where, on, ALL_THREADS);
    if (!one.time.ns.count && !most.time.ns.count) return;
    TABLE_ROW(grid, ROW_BODY, scope_name(where).text, timing_text(one.time).text,
              text_times(mean_value(one.over_scalar)).text, limit_text(one).text);
    if (machine_has(on, ALL_THREADS))
        TABLE_ADD(grid, timing_text(most.time).text, limit_text(most).text);
    double seconds = row_step_seconds(machine_best(on, where.like, ALL_THREADS));
    TABLE_ADD(grid, text_number(mean_value(most.gb_per_s)).text,
              where.is_level ? "" : text_seconds(seconds).text);
}

void summary_section(document *doc, const catalog *all, const machine *on) {
    short_text threads = machine_threads_name(on, ALL_THREADS);
    summary_plots(doc, all, on);
    document_write(
        doc, BLOCK_PARAGRAPH,
        "Each rule on %s, for the sizes that run from each cache level and for each model. The "
        "limit is what bounds a step: memory, the divider, other arithmetic, or the overhead of a "
        "call. Older files have only the ceiling, a loop that just moves the same bytes. GB/s and "
        "the step are on %s; ≈ marks a noisy time.",
        on->best_variant, threads.text);
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "1 thread,", "over", "share of");
    if (machine_has(on, ALL_THREADS))
        TABLE_ADD(&grid, text_format("%s,", threads.text).text, "share of");
    TABLE_ROW(&grid, ROW_HEAD, "", "ns/param", "scalar", "its limit");
    if (machine_has(on, ALL_THREADS)) TABLE_ADD(&grid, "ns/param", "its limit");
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
