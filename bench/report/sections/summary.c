#include <math.h>
#include <string.h>

#include "results/scores.h"
#include "sections/sections.h"

/* Each limit, as the end of "That is 90% of ...". Format 1 knows only the memory's. */
static const char *limit_phrase(const char *limit) {
    if (strcmp(limit, "divider") == 0)
        return "the divider limit: the rate at which the core divides and takes square roots";
    if (strcmp(limit, "arithmetic") == 0)
        return "the arithmetic limit: the rate at which the core multiplies and stores";
    if (strcmp(limit, "overhead") == 0)
        return "the overhead limit: the speed of a step that has next to nothing to update";
    return "the memory limit: the speed of a loop that only reads and writes the same bytes";
}

static short_text limit_sentence(const result_row *row) {
    bound limit = figures_bound(row);
    if (!isfinite(limit.fraction)) return text_format("%s", "");
    return text_format(" That is %s of %s.", text_percent(limit.fraction).text,
                       limit_phrase(limit.name));
}

static void cache_finding(document *doc, const machine *on, const result_row *row) {
    double speedup = figures_over_variant(on->rows, row, "scalar").speedup.value;
    short_text gain = text_format(" The %s code is %s as fast as scalar code.", row->variant,
                                  text_times(speedup).text);
    short_text cycles =
        text_format(" (%s cycles at %s GHz)", text_number(row->cycles_per_param).text,
                    text_number(row->ghz).text);
    document_write(doc, BLOCK_FINDING,
                   "In the %s cache, one thread runs %s at %s ns per parameter%s.%s%s",
                   level_names[row->level], row_spec_name(row).text,
                   text_number(row->ns_per_param).text, isnan(row->ghz) ? "" : cycles.text,
                   *row->limit ? limit_sentence(row).text : "", isnan(speedup) ? "" : gain.text);
}

void summary_findings(document *doc, const catalog *all, const machine *on) {
    const result_row *large = headline_own_row(on, all->main_spec, IN_DRAM);
    const result_row *small = headline_own_row(on, all->main_spec, IN_CACHE);
    short_text scores = scores_sentence(on->rows, on->best_variant);
    if (*scores.text && all->timed_machines == 1)
        document_write(doc, BLOCK_FINDING, "%s", scores.text);
    if (large)
        document_write(
            doc, BLOCK_FINDING,
            "In DRAM, one %s step for %s takes %s on %s (%s ns per parameter, %s GB/s).%s",
            row_spec_name(large).text, workload_phrase(large).text,
            text_seconds(row_step_seconds(large)).text, text_count(large->threads, "thread").text,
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
    document_write(doc, BLOCK_PARAGRAPH,
                   "Each rule's time on %s, in nanoseconds per parameter; ≈ marks a noisy one. A "
                   "line for L1, L2, L3 or DRAM is the mean over the sizes whose data that level "
                   "holds. The last two columns are for %s.",
                   on->best_variant, threads.text);
    bool has_format_1 = false;
    FOR_EACH_ROW(row, on->rows) has_format_1 |= row->format == 1;
    document_write(
        doc, BLOCK_PARAGRAPH,
        "\"Share of its limit\" is the step's speed as a share of the tightest of four limits. The "
        "memory limit is the speed of a loop that only reads and writes the same bytes. The "
        "divider limit comes from divisions and square roots, and the arithmetic limit from "
        "multiplications and stores. The overhead limit comes from making the call and starting "
        "the threads. Limits are measured too, so a share can be a little over 100%%.%s",
        has_format_1 ? " Files from gradstep 1.0.0 record only the memory limit, even where "
                       "another is tighter."
                     : "");
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "1 thread,", "speed-up", "share of");
    if (machine_has(on, ALL_THREADS))
        TABLE_ADD(&grid, text_format("%s,", threads.text).text, "share of");
    TABLE_ROW(&grid, ROW_HEAD, "", "ns/param", "over scalar", "its limit");
    if (machine_has(on, ALL_THREADS)) TABLE_ADD(&grid, "ns/param", "its limit");
    TABLE_ADD(&grid, "GB/s", "one step");
    FOR_EACH_PART(spec, on->rows, BY_SPEC) {
        TABLE_ROW(&grid, ROW_TITLE, row_spec_name(spec.begin).text);
        for (memory_level level = 0; level < LEVELS; level++)
            add_line(&grid, (scope){spec.begin, true, level}, on);
        FOR_EACH_PART(job, spec, BY_JOB)
            if (!row_is_flat(job.begin)) add_line(&grid, (scope){.like = job.begin}, on);
    }
    document_table(doc, &grid);
}
