/* The tables that set machines side by side. */
#include <stdlib.h>

#include "cli.h"
#include "sections/sections.h"

/* What a terminal's line leaves for the machines' names. */
enum { NAME_COLUMNS = 88, SHORTEST_NAME = 16 };

/* Past this, each figure gets a line of its own, and a machine without one takes no room. */
enum { MOST_MACHINE_COLUMNS = 12 };

typedef struct {
    document *doc;
    const catalog *all;
    thread_choice threads;
    bool in_columns;
    table grid;
} side_by_side;

static void add_head(side_by_side *view) {
    size_t room = NAME_COLUMNS / view->all->timed_machines;
    TABLE_ROW(&view->grid, ROW_HEAD, "");
    FOR_EACH_MACHINE(on, view->all) {
        short_text name = machine_numbered(on);
        if (view->doc->kind == DOCUMENT_TERMINAL)
            name = room < SHORTEST_NAME ? text_format("#%zu", on->index + 1)
                                        : text_shortened(name.text, room - 2);
        if (!on->row->emulated) TABLE_ADD(&view->grid, name.text);
    }
    if (view->threads == ONE_THREAD) return;
    TABLE_ROW(&view->grid, ROW_HEAD, "");
    FOR_EACH_MACHINE(on, view->all)
        if (!on->row->emulated)
            TABLE_ADD(&view->grid, machine_threads_name(on, view->threads).text);
}

/* Sets the times of the machines that have any, and returns how many those are. */
static size_t gather_times(const side_by_side *view, scope where, timing *times, timing *fastest) {
    bool is_gathered[MAX_MACHINES] = {0};
    size_t count = 0;
    row_span candidates = scope_rows(view->all->rows, where);
    FOR_EACH_ROW(row, candidates) {
        if (is_gathered[row->machine_index]) continue;
        is_gathered[row->machine_index] = true;
        timing time = scope_means(where, machine_of(view->all, row), view->threads).time;
        times[row->machine_index] = time;
        if (time.ns.count && (count++ == 0 || mean_value(time.ns) < mean_value(fastest->ns)))
            *fastest = time;
    }
    return count;
}

static void add_time(table *grid, timing time, estimate ratio, const char *leading) {
    short_text verdict =
        ratio_is_tie(ratio) ? text_format("%5s", leading) : text_times(ratio.value);
    TABLE_ADD(grid, time.ns.count ? text_format("%s %s", timing_text(time).text, verdict.text).text
                                  : "-");
    if (ratio_is_tie(ratio)) table_mark(grid);
}

/* Leaves out what fewer than two machines have. */
static void add_line(side_by_side *view, scope where) {
    timing times[MAX_MACHINES] = {0}, fastest = {0};
    if (gather_times(view, where, times, &fastest) < 2) return;
    size_t leaders = 0;
    FOR_EACH_MACHINE(on, view->all)
        leaders += ratio_is_tie(timing_ratio(times[on->index], fastest));
    if (view->in_columns) TABLE_ROW(&view->grid, ROW_BODY, scope_name(where).text);
    FOR_EACH_MACHINE(on, view->all) {
        timing time = times[on->index];
        if (view->in_columns ? on->row->emulated : !time.ns.count) continue;
        if (!view->in_columns)
            TABLE_ROW(&view->grid, ROW_BODY, scope_name(where).text, machine_numbered(on).text,
                      machine_threads_name(on, view->threads).text);
        add_time(&view->grid, time, timing_ratio(time, fastest), leaders > 1 ? "tie" : "best");
    }
}

/* A terminal gets only the main spec's sizes, or the answer would scroll away. */
static void write_table(side_by_side *view, bool by_level) {
    if (view->in_columns) add_head(view);
    FOR_EACH_PART(spec, view->all->rows, BY_SPEC) {
        bool with_sizes = view->doc->kind != DOCUMENT_TERMINAL ||
                          row_compare(spec.begin, view->all->main_spec, BY_SPEC) == 0;
        TABLE_ROW(&view->grid, ROW_TITLE, row_spec_name(spec.begin).text);
        for (memory_level level = 0; by_level && level < LEVELS; level++)
            add_line(view, (scope){spec.begin, true, level});
        FOR_EACH_PART(job, spec, BY_JOB)
            if (!by_level && (with_sizes || !row_is_flat(job.begin)))
                add_line(view, (scope){.like = job.begin});
    }
    document_table(view->doc, &view->grid);
}

/* A row of each job that some machine ran with these threads; for the caller to free. */
static const result_row **list_jobs(const catalog *all, thread_choice threads, size_t *count) {
    const result_row **jobs = cli_allocate(span_count(all->rows), sizeof(const result_row *));
    FOR_EACH_PART(own, all->rows, BY_MACHINE)
        if (machine_best(machine_of(all, own.begin), own.begin, threads) &&
            (!*count || row_compare(jobs[*count - 1], own.begin, BY_JOB) != 0))
            jobs[(*count)++] = own.begin;
    return jobs;
}

/* Names a spec that a machine lacks altogether, and otherwise the sizes and models. */
static void write_unmatched(document *doc, const catalog *all, thread_choice threads) {
    size_t count = 0;
    const result_row **jobs = list_jobs(all, threads, &count);
    FOR_EACH_MACHINE(on, all) {
        size_t lacking = on->row->emulated ? 0 : count;
        FOR_EACH_PART(job, on->rows, BY_JOB)
            lacking -= machine_best(on, job.begin, threads) != NULL;
        short_text names = {""};
        for (size_t i = 0; lacking && i < count && !text_list_is_full(&names); i++) {
            if (!span_find(on->rows, jobs[i], BY_SPEC))
                text_list_add(&names, text_format("all of %s", row_spec_name(jobs[i]).text).text);
            else if (!machine_best(on, jobs[i], threads))
                text_list_add(&names, row_workload_name(jobs[i]).text);
        }
        if (lacking)
            document_write(doc, BLOCK_PARAGRAPH, "%s lacks %s that others ran (%s).",
                           on->label.text, text_count(lacking, "job").text, names.text);
    }
    free(jobs);
}

static void write_tables(document *doc, const catalog *all, thread_choice threads) {
    const char *name = threads == ONE_THREAD ? "One thread" : "All threads";
    bool in_columns = all->timed_machines <= MOST_MACHINE_COLUMNS;
    side_by_side view = {doc, all, threads, in_columns, {.text_columns = in_columns ? 1 : 3}};
    document_write(doc, BLOCK_DETAILS, "%s, by cache level", name);
    write_table(&view, true);
    document_end_details(doc);
    document_write(doc, BLOCK_DETAILS, "%s, by size and model", name);
    write_table(&view, false);
    if (doc->kind == DOCUMENT_TERMINAL &&
        row_compare(all->rows.begin, all->rows.end - 1, BY_SPEC) != 0)
        document_write(doc, BLOCK_PARAGRAPH, "For another rule's sizes, use --rule or --html.");
    write_unmatched(doc, all, threads);
    document_end_details(doc);
}

void comparison_section(document *doc, const catalog *all) {
    document_write(doc, BLOCK_HEADING, "Machine against machine");
    ranking_table(doc, all);
    comparison_plots(doc, all);
    document_write(doc, BLOCK_PARAGRAPH,
                   "In the tables below, a cell has two figures. The first is the machine's time "
                   "in nanoseconds per parameter; ≈ marks a noisy one. The second is that time "
                   "divided by the fastest machine's, or \"tie\" if the difference is within "
                   "noise. A line for L1, L2, L3 or DRAM is the mean over the sizes whose data "
                   "that level holds. Those sizes can differ between machines.");
    if (all->has_threads) write_tables(doc, all, ALL_THREADS);
    write_tables(doc, all, ONE_THREAD);
}
