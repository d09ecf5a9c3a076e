/* The tables with a column for each machine. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "place.h"
#include "sections.h"

/* What a terminal's line leaves for the machines' names. */
enum { NAME_COLUMNS = 88, SHORTEST_NAME = 16 };

typedef struct {
    document *doc;
    const study *all;
    team threads;
    timing *times; /* of the line being written, for each machine */
} side_by_side;

static void write_head(const side_by_side *view) {
    const study *all = view->all;
    const machine *end = all->machines + all->machine_count;
    size_t room = NAME_COLUMNS / all->timed_machines;
    document_table(view->doc, 1);
    document_row(view->doc, ROW_HEAD);
    document_cell(view->doc, "%s", "");
    for (const machine *on = all->machines; on < end; on++) {
        if (on->row->emulated) continue;
        phrase name = phrase_format("#%zu %s", on->index + 1, on->label.text);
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

/* Leaves out a line that fewer than two machines have. */
static void write_line(const side_by_side *view, place where) {
    const study *all = view->all;
    const timing *fastest = NULL;
    size_t present = 0, leaders = 0;
    for (size_t m = 0; m < all->machine_count; m++) {
        timing *time = &view->times[m];
        *time = place_measure(where, &all->machines[m], view->threads).time;
        if (!time->ns.count) continue;
        present++;
        if (!fastest || mean_value(time->ns) < mean_value(fastest->ns)) fastest = time;
    }
    if (present < 2) return;
    for (size_t m = 0; m < all->machine_count; m++)
        leaders += timing_ratio(view->times[m], *fastest) == 1;

    document_row(view->doc, ROW_BODY);
    document_cell(view->doc, "%s", place_name(where).text);
    for (size_t m = 0; m < all->machine_count; m++) {
        if (all->machines[m].row->emulated) continue;
        double ratio = timing_ratio(view->times[m], *fastest);
        amount ns = units_number(mean_value(view->times[m].ns));
        if (isnan(ratio)) {
            document_cell(view->doc, "-");
        } else if (ratio == 1) {
            document_cell(view->doc, "%s %5s", ns.text, leaders > 1 ? "tie" : "best");
            document_mark_cell(view->doc);
        } else {
            document_cell(view->doc, "%s %s", ns.text, phrase_times(ratio).text);
        }
    }
}

static void write_levels(const side_by_side *view) {
    const study *all = view->all;
    write_head(view);
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        document_group(view->doc, phrase_spec(rule->row).text);
        for (size_t level = 0; level < LEVELS; level++)
            write_line(view, place_of_level(rule, level));
    }
    document_end_table(view->doc);
}

/* A terminal gets only the featured spec's sizes, or the answer would scroll away. */
static void write_workloads(const side_by_side *view) {
    const study *all = view->all;
    write_head(view);
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        bool with_sizes = rule == all->featured || view->doc->kind != DOCUMENT_TERMINAL;
        document_group(view->doc, phrase_spec(rule->row).text);
        for (const job *work = rule->jobs; work < rule->jobs + rule->count; work++)
            if (work->count > 1 && (with_sizes || work->is_model))
                write_line(view, place_of_job(work));
    }
    document_end_table(view->doc);
}

/* Names a spec that the machine lacks altogether, and otherwise the sizes and models. */
static void write_unmatched(document *doc, const study *all, const machine *on, team threads) {
    phrase specs = {""}, workloads = {""};
    size_t lacking = 0;
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        const job *end = rule->jobs + rule->count;
        bool has_spec = false;
        for (const job *work = rule->jobs; work < end && !has_spec; work++)
            has_spec = job_best(work, on, threads);
        for (const job *work = rule->jobs; work < end; work++) {
            if (job_best(work, on, threads) || !job_runners(work, threads)) continue;
            lacking++;
            phrase *list = has_spec ? &workloads : &specs;
            if (!phrase_list_is_full(list))
                phrase_list_add(list, (has_spec ? phrase_workload : phrase_spec)(work->row).text);
        }
    }
    if (lacking)
        document_write(doc, BLOCK_PARAGRAPH, "Not matched: %s lacks %s that others ran (%s%s%s).",
                       on->label.text, phrase_count(lacking, "workload").text, workloads.text,
                       *workloads.text && *specs.text ? "; all of " : "", specs.text);
}

static void write_team(document *doc, const study *all, team threads) {
    const char *name = threads == ONE_THREAD ? "One thread" : "All threads";
    side_by_side view = {doc, all, threads, cli_allocate(all->machine_count, sizeof(timing))};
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
