#include "sections/sections.h"

/* The machines that a plot has colours for; each keeps its colour in all of them. */
typedef struct {
    const machine *machines[MAX_SERIES];
    size_t count;
    thread_choice panels;
    const char *note;
    short_text variants;
} plotted;

static void sizes_plot(document *doc, const plotted *shown, const result_row *like) {
    report_chart chart = {
        .kind = CHART_SIZES,
        .file = {"machines"},
        .heading =
            text_format("Throughput of %s, machine against machine", row_spec_name(like).text),
        .subheading = shown->variants,
        .caption = text_format("Higher is faster. A curve drops where the step outgrows one of "
                               "that machine's caches.%s",
                               shown->note),
        .panels = {{"one thread"}, {"all threads"}},
    };
    for (thread_choice threads = ONE_THREAD; threads < shown->panels; threads++) {
        for (size_t m = 0; m < shown->count; m++) {
            chart.series[m] = shown->machines[m]->label;
            row_span spec = span_like(shown->machines[m]->rows, like, BY_SPEC);
            FOR_EACH_PART(job, spec, BY_JOB)
                if (row_is_flat(job.begin))
                    chart_add(&chart, threads, m, (double)job.begin->params,
                              throughput(machine_best(shown->machines[m], job.begin, threads)));
        }
    }
    document_chart(doc, &chart);
}

static void step_plot(document *doc, const plotted *shown, const result_row *job) {
    report_chart chart = {
        .kind = CHART_BARS,
        .file = {"machines-step"},
        .heading =
            text_format("One %s step for %s", row_spec_name(job).text, workload_phrase(job).text),
        .subheading = {"Shorter is faster"},
        .caption = text_format("This step is too large for the caches. Of all such steps, it is "
                               "the largest that the most machines ran.%s",
                               shown->note),
        .panels = {{"one thread"}, {"all threads"}},
        .x_label = "milliseconds",
    };
    for (size_t m = 0; m < shown->count; m++) {
        chart.rows[chart.row_count++].label = shown->machines[m]->label;
        for (thread_choice threads = ONE_THREAD; threads < shown->panels; threads++) {
            double seconds = row_step_seconds(machine_best(shown->machines[m], job, threads));
            chart_add_bar(&chart, threads, m, 1e3 * seconds, text_seconds(seconds).text);
        }
    }
    document_chart(doc, &chart);
}

static void threads_plot(document *doc, const plotted *shown, const result_row *job) {
    report_chart chart = {
        .kind = CHART_COUNTS,
        .file = {"machines-threads"},
        .heading = text_format("Thread scaling of %s for %s", row_spec_name(job).text,
                               workload_phrase(job).text),
        .subheading = shown->variants,
        .caption = text_format("Where a curve flattens, more threads are wasted on this step.%s",
                               shown->note),
        .x_label = "threads",
        .y_from_zero = true,
    };
    for (size_t m = 0; m < shown->count; m++) {
        chart.series[m] = shown->machines[m]->label;
        for (const result_row *row = NULL;
             (row = machine_next_threads(shown->machines[m], job, row));)
            chart_add(&chart, 0, m, (double)row->threads, throughput(row));
    }
    document_chart(doc, &chart);
}

void comparison_plots(document *doc, const catalog *all) {
    plotted shown = {.panels = all->has_threads ? THREAD_CHOICES : 1,
                     .variants = text_format("Each machine on %s",
                                             all->variant ? all->variant : "its best variant"),
                     .note = all->timed_machines > MAX_SERIES
                                 ? " Only the first twelve machines are shown."
                                 : ""};
    FOR_EACH_MACHINE(on, all)
        if (!on->row->emulated && shown.count < MAX_SERIES) shown.machines[shown.count++] = on;
    const result_row *job = all->shared_jobs[IN_DRAM];
    if (job) step_plot(doc, &shown, job);
    sizes_plot(doc, &shown, all->main_spec);
    if (job) threads_plot(doc, &shown, job);
}
