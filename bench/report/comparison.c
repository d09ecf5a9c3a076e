/* The tables that set machines side by side. */
#include <stdlib.h>

#include "cli.h"
#include "place.h"
#include "sections.h"

/* What a terminal's line leaves for the machines' names. */
enum { NAME_COLUMNS = 88, SHORTEST_NAME = 16 };

/* Past this, each figure gets a line of its own, and a machine without one takes no room. */
enum { MOST_MACHINE_COLUMNS = 12 };

typedef struct {
    document *doc;
    const study *all;
    team threads;
    bool in_columns;

    /* Of the place being written. */
    timing *times;   /* for each machine */
    size_t *present; /* the machines that have a time */
    size_t present_count;
    timing fastest;
    size_t leaders;
} side_by_side;

static void write_head(const side_by_side *view) {
    const study *all = view->all;
    const machine *end = all->machines + all->machine_count;
    size_t room = NAME_COLUMNS / all->timed_machines;
    document_table(view->doc, view->in_columns ? 1 : 3);
    if (!view->in_columns) return;
    document_row(view->doc, ROW_HEAD);
    document_cell(view->doc, "%s", "");
    for (const machine *on = all->machines; on < end; on++) {
        if (on->row->emulated) continue;
        phrase name = numbered_label(on);
        if (view->doc->kind == DOCUMENT_TERMINAL)
            name = room < SHORTEST_NAME ? phrase_format("#%zu", on->index + 1)
                                        : phrase_shortened(name.text, room - 2);
        document_cell(view->doc, "%s", name.text);
    }
    if (view->threads == ONE_THREAD) return;
    document_row(view->doc, ROW_HEAD);
    document_cell(view->doc, "%s", "");
    for (const machine *on = all->machines; on < end; on++)
        if (!on->row->emulated) document_cell(view->doc, "%s", team_name(on, view->threads).text);
}

static void gather_times(side_by_side *view, place where) {
    while (view->present_count) view->times[view->present[--view->present_count]] = (timing){0};
    const job *last = &where.jobs[where.count - 1];
    for (const trial *run = where.jobs->trials; run < last->trials + last->count; run++) {
        const result_row *row = place_row(where, run, view->threads);
        timing *time = &view->times[run->machine->index];
        if (row && !time->ns.count) view->present[view->present_count++] = run->machine->index;
        timing_add(time, row);
    }
}

static void find_leaders(side_by_side *view) {
    for (size_t i = 0; i < view->present_count; i++) {
        timing time = view->times[view->present[i]];
        if (i == 0 || mean_value(time.ns) < mean_value(view->fastest.ns)) view->fastest = time;
    }
    view->leaders = 0;
    for (size_t i = 0; i < view->present_count; i++)
        view->leaders += timing_ratio(view->times[view->present[i]], view->fastest) == 1;
}

static void write_time(const side_by_side *view, const machine *on) {
    timing time = view->times[on->index];
    double ratio = timing_ratio(time, view->fastest);
    amount ns = units_number(mean_value(time.ns));
    if (!time.ns.count) {
        document_cell(view->doc, "-");
    } else if (ratio == 1) {
        document_cell(view->doc, "%s %5s", ns.text, view->leaders > 1 ? "tie" : "best");
        document_mark_cell(view->doc);
    } else {
        document_cell(view->doc, "%s %s", ns.text, phrase_times(ratio).text);
    }
}

/* Leaves out a place that fewer than two machines have. */
static void write_place(side_by_side *view, place where) {
    const machine *machines = view->all->machines;
    gather_times(view, where);
    if (view->present_count < 2) return;
    find_leaders(view);
    if (view->in_columns) {
        document_row(view->doc, ROW_BODY);
        document_cell(view->doc, "%s", place_name(where).text);
        for (const machine *on = machines; on < machines + view->all->machine_count; on++)
            if (!on->row->emulated) write_time(view, on);
        return;
    }
    for (size_t i = 0; i < view->present_count; i++) {
        const machine *on = &machines[view->present[i]];
        document_row(view->doc, ROW_BODY);
        document_cells(view->doc, (const char *[]){place_name(where).text, numbered_label(on).text,
                                                   team_name(on, view->threads).text, NULL});
        write_time(view, on);
    }
}

static void write_levels(side_by_side *view) {
    const study *all = view->all;
    write_head(view);
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        document_group(view->doc, phrase_spec(rule->row).text);
        for (size_t level = 0; level < LEVELS; level++)
            write_place(view, place_of_level(rule, level));
    }
    document_end_table(view->doc);
}

/* A terminal gets only the featured spec's sizes, or the answer would scroll away. */
static void write_workloads(side_by_side *view) {
    const study *all = view->all;
    write_head(view);
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        bool with_sizes = rule == all->featured || view->doc->kind != DOCUMENT_TERMINAL;
        document_group(view->doc, phrase_spec(rule->row).text);
        for (const job *work = rule->jobs; work < rule->jobs + rule->count; work++)
            if (work->count > 1 && (with_sizes || work->is_model))
                write_place(view, place_of_job(work));
    }
    document_end_table(view->doc);
}

static size_t count_timed(const job *jobs, size_t count, const machine *on, team threads) {
    size_t timed = 0;
    for (size_t i = 0; i < count; i++) timed += job_best(&jobs[i], on, threads) != NULL;
    return timed;
}

static void list_lacking(phrase *list, const spec *rule, const machine *on, team threads,
                         phrase (*name)(const result_row *)) {
    for (size_t i = 0; i < rule->count && !phrase_list_is_full(list); i++)
        if (rule->jobs[i].runners[threads] && !job_best(&rule->jobs[i], on, threads))
            phrase_list_add(list, name(rule->jobs[i].row).text);
}

/* Names a spec that the machine lacks altogether, and otherwise the sizes and models. */
static void write_unmatched(document *doc, const study *all, const machine *on, team threads) {
    size_t lacking = all->timed_jobs[threads] - count_timed(on->jobs, on->job_count, on, threads);
    if (!lacking) return;
    phrase specs = {""}, workloads = {""};
    for (const spec *own = on->specs; own < on->specs + on->spec_count; own++)
        if (count_timed(own->jobs, own->count, on, threads))
            list_lacking(&workloads, study_spec(all, own->row), on, threads, phrase_workload);
    for (size_t i = 0; i < all->spec_count && !phrase_list_is_full(&specs); i++) {
        spec own = machine_spec(on, &all->specs[i]);
        if (!count_timed(own.jobs, own.count, on, threads))
            list_lacking(&specs, &all->specs[i], on, threads, phrase_spec);
    }
    document_write(doc, BLOCK_PARAGRAPH, "Not matched: %s lacks %s that others ran (%s%s%s).",
                   on->label.text, phrase_count(lacking, "workload").text, workloads.text,
                   *workloads.text && *specs.text ? "; all of " : "", specs.text);
}

static void write_team(document *doc, const study *all, team threads) {
    const char *name = threads == ONE_THREAD ? "One thread" : "All threads";
    side_by_side view = {.doc = doc,
                         .all = all,
                         .threads = threads,
                         .in_columns = all->timed_machines <= MOST_MACHINE_COLUMNS,
                         .times = cli_allocate(all->machine_count, sizeof(timing)),
                         .present = cli_allocate(all->machine_count, sizeof(size_t))};
    document_write(doc, BLOCK_DETAILS, "%s, by cache level", name);
    write_levels(&view);
    document_end_details(doc);
    document_write(doc, BLOCK_DETAILS, "%s, by equal size and model", name);
    write_workloads(&view);
    if (doc->kind == DOCUMENT_TERMINAL && all->spec_count > 1)
        document_write(doc, BLOCK_PARAGRAPH, "For another rule's sizes, use --rule or --html.");
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++)
        if (!on->row->emulated) write_unmatched(doc, all, on, threads);
    document_end_details(doc);
    free(view.times);
    free(view.present);
}

void comparison_section(document *doc, const study *all) {
    document_write(doc, BLOCK_HEADING, "Machine against machine");
    comparison_plots(doc, all);
    ranking_table(doc, all);
    document_write(doc, BLOCK_PARAGRAPH,
                   "The tables below give nanoseconds a parameter on each machine's best variant, "
                   "and how many times longer that is than the fastest; a tie is a difference "
                   "within noise. A cache level stands for the sizes that fit in it on each "
                   "machine.");
    write_team(doc, all, ONE_THREAD);
    if (any_has_threads(all)) write_team(doc, all, ALL_THREADS);
}
