#include <math.h>
#include <string.h>

#include "charts.h"
#include "place.h"
#include "sections.h"

/* Every spec in this file is one machine's own. */

/* Where the level of `inside` ends, before the next size: at its cache's size, if that is known. */
static double level_end(const result_row *inside, size_t level, const result_row *next) {
    const uint64_t cache_bytes[LEVELS] = {inside->l1_bytes, inside->l2_bytes, inside->l3_bytes};
    double from = (double)inside->params, to = (double)next->params;
    if (!cache_bytes[level] || !inside->working_set_bytes) return sqrt(from * to);
    double end = from * (double)cache_bytes[level] / (double)inside->working_set_bytes;
    return fmin(fmax(end, from), to);
}

static void mark_levels(curves *chart, const spec *rule, team threads) {
    const result_row *next = NULL;
    for (size_t i = rule->count; i-- > 0;) {
        const result_row *row = rule->jobs[i].trials->best[threads];
        if (!row || rule->jobs[i].is_model) continue;
        size_t level = 0;
        while (level_names[level] != row->level) level++;
        double *end = &chart->level_ends[threads][level];
        if (*end == 0) *end = next ? level_end(row, level, next) : 4 * (double)row->params;
        next = row;
    }
}

/* The best variant comes first, so that it has the same colour on every machine. */
static size_t list_variants(const spec *rule, const machine *on, const char **variants) {
    size_t count = 0;
    variants[count++] = on->best_variant;
    for (const job *work = rule->jobs; work < rule->jobs + rule->count; work++) {
        const trial *run = work->trials;
        for (size_t i = 0; i < run->count && count < MAX_SERIES; i++) {
            size_t known = 0;
            while (known < count && strcmp(variants[known], run->entries[i].row->variant) != 0)
                known++;
            if (known == count) variants[count++] = run->entries[i].row->variant;
        }
    }
    return count;
}

static void add_sizes(curves *chart, const spec *rule, team threads, size_t series,
                      const char *variant) {
    for (const job *work = rule->jobs; work < rule->jobs + rule->count && !work->is_model; work++) {
        const result_row *best = work->trials->best[threads];
        if (!best) continue;
        double speed = variant ? throughput(trial_partner(work->trials, best, variant))
                               : throughput(best) / best->ceiling_fraction;
        curves_add(chart, threads, series, (double)best->params, speed);
    }
}

static void throughput_plot(document *doc, const study *all, const machine *on, const spec *rule) {
    curves chart = {.x_label = "parameters", .y_label = throughput_label, .x_is_size = true};
    chart.texts = (chart_texts){
        .file = chart_file("throughput", all, on),
        .heading = phrase_format("Throughput of %s against size", phrase_spec(rule->row).text),
        .subheading = on->label,
        .caption = phrase_format("Higher is faster. The bands show which cache holds the weights, "
                                 "gradients and state. A curve that meets the ceiling is as fast "
                                 "as moving its bytes allows."),
    };
    const char *variants[MAX_SERIES];
    size_t count = list_variants(rule, on, variants);
    chart.series[SERIES_LIMIT] = phrase_format("ceiling");
    for (team threads = ONE_THREAD; threads < TEAMS && has_team(on, threads); threads++) {
        chart.texts.panels[threads] = team_name(on, threads);
        mark_levels(&chart, rule, threads);
        add_sizes(&chart, rule, threads, SERIES_LIMIT, NULL);
        for (size_t i = count; i-- > 0;) {
            chart.series[i] = phrase_format("%s", variants[i]);
            add_sizes(&chart, rule, threads, i, variants[i]);
        }
    }
    curves_draw(doc, &chart);
}

static void speedup_plot(document *doc, const study *all, const machine *on) {
    curves chart = {.x_label = "parameters",
                    .y_label = "times as fast as scalar",
                    .x_is_size = true,
                    .y_from_zero = true};
    size_t series = 0, left_out = 0;
    for (const spec *rule = on->specs; rule < on->specs + on->spec_count; rule++) {
        size_t points = chart.count;
        for (size_t i = 0; i < rule->count && !rule->jobs[i].is_model; i++) {
            const trial *run = rule->jobs[i].trials;
            curves_add(&chart, 0, series, (double)rule->jobs[i].row->params,
                       speedup_over_scalar(run, run->best[ONE_THREAD]));
        }
        if (chart.count == points) continue;
        if (series < MAX_SERIES) {
            chart.series[series++] = phrase_spec(rule->row);
        } else {
            chart.count = points;
            left_out++;
        }
    }
    chart.texts = (chart_texts){
        .file = chart_file("speedup", all, on),
        .heading =
            phrase_format("Speed-up of %s over scalar code, on one thread", on->best_variant),
        .subheading = on->label,
        .caption = phrase_format("Vectors gain the most in cache, and on rules with a square root. "
                                 "Beyond the caches, memory sets the pace for every variant.%s",
                                 left_out ? " The table has the remaining rules." : ""),
    };
    curves_draw(doc, &chart);
}

static void threads_plot(document *doc, const study *all, const machine *on, const spec *rule) {
    curves chart = {.x_label = "threads", .y_label = "times as fast as one thread"};
    chart.texts = (chart_texts){
        .file = chart_file("threads", all, on),
        .heading = phrase_format("Thread scaling of %s", phrase_spec(rule->row).text),
        .subheading = on->label,
        .caption = phrase_format("The largest size that one thread keeps in each level. A small "
                                 "step stays on one thread; a step can beat the ideal when more "
                                 "cores bring enough cache to hold it."),
    };
    const trial *largest[LEVELS] = {0};
    for (size_t i = 0; i < rule->count && !rule->jobs[i].is_model; i++) {
        const trial *run = rule->jobs[i].trials;
        if (!run->best[ONE_THREAD] || !run->best[ALL_THREADS]) continue;
        for (size_t level = 0; level < LEVELS; level++)
            if (run->best[ONE_THREAD]->level == level_names[level]) largest[level] = run;
    }
    for (size_t level = 0; level < LEVELS; level++) {
        if (!largest[level]) continue;
        const result_row *one = largest[level]->best[ONE_THREAD];
        chart.series[level] = phrase_format("%s (%s)", phrase_workload(one).text, one->level);
        for (const result_row *row = one; row; row = trial_next_team(largest[level], row))
            curves_add(&chart, 0, level, (double)row->threads, throughput(row) / throughput(one));
    }
    if (chart.count) {
        chart.series[SERIES_LIMIT] = phrase_format("ideal");
        curves_add(&chart, 0, SERIES_LIMIT, 1, 1);
        curves_add(&chart, 0, SERIES_LIMIT, (double)on->all_threads, (double)on->all_threads);
    }
    curves_draw(doc, &chart);
}

void summary_plots(document *doc, const study *all, const machine *on) {
    if (!document_wants_plots(doc)) return;
    spec featured = machine_spec(on, all->featured);
    throughput_plot(doc, all, on, &featured);
    speedup_plot(doc, all, on);
    threads_plot(doc, all, on, &featured);
}
