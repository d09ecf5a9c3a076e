#include "charts.h"
#include "place.h"
#include "sections.h"

/* The machines that a plot has colours for; each keeps its colour in all of them. */
typedef struct {
    const machine *machines[MAX_SERIES];
    size_t count;
    const char *note;
} lineup;

static lineup line_up(const study *all) {
    lineup shown = {.note =
                        all->timed_machines > MAX_SERIES ? " Only the first twelve machines." : ""};
    for (size_t i = 0; i < all->machine_count && shown.count < MAX_SERIES; i++)
        if (!all->machines[i].row->emulated) shown.machines[shown.count++] = &all->machines[i];
    return shown;
}

static void sizes_plot(document *doc, const study *all, const lineup *shown) {
    const spec *rule = all->featured;
    curves chart = {.x_label = "parameters", .y_label = throughput_label, .x_is_size = true};
    chart.texts = (chart_texts){
        .file = phrase_format("machines"),
        .heading =
            phrase_format("Throughput of %s, machine against machine", phrase_spec(rule->row).text),
        .subheading = phrase_format("Each on its best variant"),
        .caption = phrase_format("Higher is faster. A curve drops where the step outgrows one of "
                                 "that machine's caches.%s",
                                 shown->note),
        .panels = {{"one thread"}, {"all threads"}},
    };
    for (team threads = ONE_THREAD; threads < (any_has_threads(all) ? TEAMS : 1); threads++)
        for (size_t m = 0; m < shown->count; m++) {
            chart.series[m] = shown->machines[m]->label;
            for (size_t i = 0; i < rule->count && !rule->jobs[i].is_model; i++)
                curves_add(&chart, threads, m, (double)rule->jobs[i].row->params,
                           throughput(job_best(&rule->jobs[i], shown->machines[m], threads)));
        }
    curves_draw(doc, &chart);
}

static void step_plot(document *doc, const study *all, const lineup *shown, const job *work) {
    bars chart = {.x_label = throughput_label};
    chart.texts = (chart_texts){
        .file = phrase_format("machines-step"),
        .heading = phrase_format("One %s step for %s", phrase_spec(work->row).text,
                                 phrase_workload(work->row).text),
        .subheading = phrase_format("Longer is faster; each bar gives the time of a step"),
        .caption = phrase_format("The largest workload that the most machines ran.%s", shown->note),
        .panels = {{"one thread"}, {"all threads"}},
    };
    for (size_t m = 0; m < shown->count; m++) {
        bar_row *line = &chart.rows[chart.count++];
        line->label = shown->machines[m]->label;
        for (team threads = ONE_THREAD; threads < (any_has_threads(all) ? TEAMS : 1); threads++) {
            const result_row *row = job_best(work, shown->machines[m], threads);
            bars_set(line, threads, m, throughput(row), units_seconds(step_seconds(row)).text);
        }
    }
    bars_draw(doc, &chart);
}

static void threads_plot(document *doc, const lineup *shown, const job *work) {
    curves chart = {.x_label = "threads", .y_label = throughput_label};
    chart.texts = (chart_texts){
        .file = phrase_format("machines-threads"),
        .heading = phrase_format("Thread scaling of %s for %s", phrase_spec(work->row).text,
                                 phrase_workload(work->row).text),
        .subheading = phrase_format("Each machine on its best variant"),
        .caption = phrase_format("Where a curve flattens, more threads are wasted on this step.%s",
                                 shown->note),
    };
    for (size_t m = 0; m < shown->count; m++) {
        const trial *run = job_trial(work, shown->machines[m]);
        chart.series[m] = shown->machines[m]->label;
        for (const result_row *row = NULL; run && (row = trial_next_team(run, row));)
            curves_add(&chart, 0, m, (double)row->threads, throughput(row));
    }
    curves_draw(doc, &chart);
}

void comparison_plots(document *doc, const study *all) {
    if (!document_wants_plots(doc)) return;
    lineup shown = line_up(all);
    sizes_plot(doc, all, &shown);
    const job *work = ranking_showcase(all);
    if (!work) return;
    step_plot(doc, all, &shown, work);
    threads_plot(doc, &shown, work);
}
