#include <math.h>

#include "place.h"
#include "sections.h"

/* From here up, arithmetic is hidden behind the traffic. */
static const double memory_bound_fraction = 0.9;

static team widest_team(const machine *on) {
    return has_team(on, ALL_THREADS) ? ALL_THREADS : ONE_THREAD;
}

static void cache_finding(document *doc, const spec *rule, const machine *on) {
    /* L2 first: in L1 a step is so short that its fixed cost shows. */
    static const size_t levels[] = {1, 0, 2};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        place where = place_of_level(rule, levels[i]);
        place_figures figures = place_measure(where, on, ONE_THREAD);
        if (!figures.time.ns.count) continue;
        phrase gain = {""};
        if (figures.over_scalar.count)
            gain = phrase_format(": %s is %s as fast as scalar code", on->best_variant,
                                 phrase_times(mean_value(figures.over_scalar)).text);
        document_write(doc, BLOCK_FINDING, "In %s, one thread runs %s at %s ns a parameter%s.",
                       where.level, phrase_spec(rule->row).text,
                       units_number(mean_value(figures.time.ns)).text, gain.text);
        return;
    }
}

static void memory_finding(document *doc, const spec *rule, const machine *on) {
    place_figures figures = place_measure(place_of_level(rule, LEVEL_DRAM), on, widest_team(on));
    if (!figures.time.ns.count) return;
    double fraction = mean_value(figures.ceiling_fraction);
    phrase limit = {""};
    if (isfinite(fraction))
        limit = phrase_format(" That is %s of the speed of just moving the bytes%s.",
                              phrase_percent(fraction).text,
                              fraction >= memory_bound_fraction ? ", so memory is the limit" : "");
    document_write(doc, BLOCK_FINDING, "In DRAM, %s on %s takes %s ns a parameter (%s GB/s).%s",
                   phrase_spec(rule->row).text, team_name(on, widest_team(on)).text,
                   units_number(mean_value(figures.time.ns)).text,
                   units_number(mean_value(figures.gb_per_s)).text, limit.text);
}

void summary_findings(document *doc, const study *all, const machine *on) {
    const spec *rule = all->featured;
    cache_finding(doc, rule, on);
    memory_finding(doc, rule, on);
    const job *largest = ranking_showcase(all);
    const result_row *row = job_best(largest, on, widest_team(on));
    if (row && largest->is_model)
        document_write(doc, BLOCK_FINDING, "One %s step for %s takes %s on %s.",
                       phrase_spec(row).text, row->workload, units_seconds(step_seconds(row)).text,
                       team_name(on, widest_team(on)).text);
}

static void write_head(document *doc, const machine *on) {
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "1 thread,", "over", "of", NULL});
    if (has_team(on, ALL_THREADS)) {
        document_cell(doc, "%s,", team_name(on, ALL_THREADS).text);
        document_cell(doc, "of");
    }
    document_cells(doc, (const char *[]){"", "", NULL});
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "ns/param", "scalar", "ceiling", NULL});
    if (has_team(on, ALL_THREADS))
        document_cells(doc, (const char *[]){"ns/param", "ceiling", NULL});
    document_cells(doc, (const char *[]){"GB/s", "a step", NULL});
}

static void write_line(document *doc, place where, const machine *on) {
    place_figures figures[TEAMS] = {place_measure(where, on, ONE_THREAD),
                                    place_measure(where, on, ALL_THREADS)};
    team widest = widest_team(on);
    if (!figures[ONE_THREAD].time.ns.count && !figures[widest].time.ns.count) return;
    document_row(doc, ROW_BODY);
    document_cell(doc, "%s", place_name(where).text);
    for (team threads = ONE_THREAD; threads <= widest; threads++) {
        const place_figures *got = &figures[threads];
        document_cell(doc, "%s%s", timing_is_noisy(got->time) ? "≈" : "",
                      units_number(mean_value(got->time.ns)).text);
        if (threads == ONE_THREAD)
            document_cell(doc, "%s", phrase_times(mean_value(got->over_scalar)).text);
        document_cell(doc, "%s", phrase_percent(mean_value(got->ceiling_fraction)).text);
    }
    document_cell(doc, "%s", units_number(mean_value(figures[widest].gb_per_s)).text);
    double seconds = step_seconds(job_best(where.jobs, on, widest));
    document_cell(doc, "%s", where.level ? "" : units_seconds(seconds).text);
}

void summary_section(document *doc, const study *all, const machine *on) {
    summary_plots(doc, all, on);
    document_write(doc, BLOCK_PARAGRAPH,
                   "Each rule on %s, for the sizes that fit in each cache level and for each "
                   "model. The ceiling is a loop that only moves the same bytes. GB/s and the step "
                   "are on %s; ≈ marks a noisy time.",
                   on->best_variant, team_name(on, widest_team(on)).text);
    document_table(doc, 1);
    write_head(doc, on);
    for (const spec *rule = on->specs; rule < on->specs + on->spec_count; rule++) {
        document_group(doc, phrase_spec(rule->row).text);
        for (size_t level = 0; level < LEVELS; level++)
            write_line(doc, place_of_level(rule, level), on);
        for (const job *work = rule->jobs; work < rule->jobs + rule->count; work++)
            if (work->is_model) write_line(doc, place_of_job(work), on);
    }
    document_end_table(doc);
}
