#include <math.h>

#include "sections/sections.h"

/* The machine's rows of a spec on one tensor. They come before its models. */
static row_span sizes_of(const machine *on, const result_row *like) {
    row_span sizes = span_like(on->rows, like, BY_SPEC);
    while (sizes.end > sizes.begin && !row_is_flat(sizes.end - 1)) sizes.end--;
    return sizes;
}

/* A band reaches halfway to the sizes on either side of it. */
static void mark_levels(report_chart *chart, const machine *on, row_span sizes,
                        thread_choice threads) {
    const result_row *last = NULL;
    FOR_EACH_PART(job, sizes, BY_JOB) {
        const result_row *row = machine_best(on, job.begin, threads);
        if (!row) continue;
        double border = last ? sqrt((double)last->params * (double)row->params) : 1;
        band *own = &chart->bands[threads][row->level];
        if (last) chart->bands[threads][last->level].to = border;
        *own = (band){own->from != 0 ? own->from : border, 4 * (double)row->params};
        last = row;
    }
}

/* The curve of a variant; or from SERIES_LIMIT up, that of the limit that applies at each size. */
static void add_curve(report_chart *chart, const machine *on, row_span sizes, thread_choice threads,
                      size_t series, const char *variant) {
    FOR_EACH_PART(job, sizes, BY_JOB) {
        const result_row *row = span_variant(job, machine_best(on, job.begin, threads), variant);
        /* Where only the memory limit is known, it is one for all variants. */
        if (!row || (series > SERIES_LIMIT && !*row->limit)) continue;
        double share = series < SERIES_LIMIT ? 1 : figures_bound(row).fraction;
        chart_add(chart, threads, series, (double)row->params, throughput(row) / share);
        if (series == SERIES_LIMIT)
            chart->series[series] = text_format("%s", *row->limit ? "its limit" : "memory limit");
    }
}

static void throughput_plot(document *doc, const catalog *all, const machine *on) {
    report_chart chart = {
        .kind = CHART_SIZES,
        .file = plot_name("throughput", all, on),
        .heading = text_format("Throughput of %s against size", row_spec_name(all->main_spec).text),
        .subheading = on->label,
        .caption =
            {"Higher is faster. The bands show which cache holds the weights, gradients and state. "
             "A dashed line is the speed that the hardware allows the curve below it. It is flat "
             "where the core's arithmetic is the limit, and falls where memory is."},
    };
    row_span sizes = sizes_of(on, all->main_spec);
    /* The best variant comes first, so that it has the same colour on every machine. */
    const char *variants[MAX_SERIES] = {on->best_variant};
    size_t count = 1;
    FOR_EACH_ROW(row, sizes)
        if (count < MAX_SERIES && !row_is_peer(row))
            count = text_set_add(variants, count, row->variant);
    for (thread_choice threads = ONE_THREAD; threads < THREAD_CHOICES && machine_has(on, threads);
         threads++) {
        chart.panels[threads] = machine_threads_name(on, threads);
        mark_levels(&chart, on, sizes, threads);
        for (size_t i = count; i-- > 0;) {
            chart.series[i] = text_format("%s", variants[i]);
            add_curve(&chart, on, sizes, threads, SERIES_LIMIT + i, variants[i]);
            add_curve(&chart, on, sizes, threads, i, variants[i]);
        }
    }
    document_chart(doc, &chart);
}

static void speedup_plot(document *doc, const catalog *all, const machine *on) {
    report_chart chart = {
        .kind = CHART_SIZES,
        .file = plot_name("speedup", all, on),
        .heading = text_format("Speed-up of %s over scalar code, on one thread", on->best_variant),
        .subheading = on->label,
        .caption =
            {"Higher means that vectors gain more. A curve falls where the vector code starts "
             "to wait for memory."},
        .y_label = "times as fast as scalar",
        .y_from_zero = true,
    };
    size_t series = 0;
    FOR_EACH_PART(spec, on->rows, BY_SPEC) {
        size_t points = chart.count;
        row_span sizes = sizes_of(on, spec.begin);
        FOR_EACH_PART(job, sizes, BY_JOB) {
            pairing both =
                figures_over_variant(job, machine_best(on, job.begin, ONE_THREAD), "scalar");
            chart_add(&chart, 0, series, (double)job.begin->params, both.speedup.value);
        }
        if (chart.count > points) chart.series[series++] = row_spec_name(spec.begin);
        if (series == MAX_SERIES) break;
    }
    if (series == MAX_SERIES)
        chart.caption = text_format("%s The table has every rule.", chart.caption.text);
    document_chart(doc, &chart);
}

static void threads_plot(document *doc, const catalog *all, const machine *on) {
    report_chart chart = {
        .kind = CHART_COUNTS,
        .file = plot_name("threads", all, on),
        .heading = text_format("Thread scaling of %s", row_spec_name(all->main_spec).text),
        .subheading = on->label,
        .caption =
            {"Each curve is the largest size that one thread runs from that level of memory. "
             "gradstep keeps a small step on one thread, so its curve is flat. A step can beat the "
             "ideal line when the added cores bring enough cache to hold it."},
        .x_label = "threads",
        .y_label = "times as fast as one thread",
    };
    const result_row *largest[LEVELS] = {0};
    row_span sizes = sizes_of(on, all->main_spec);
    FOR_EACH_PART(job, sizes, BY_JOB) {
        const result_row *one =
            figures_over_threads(job, machine_best(on, job.begin, ALL_THREADS), 1).theirs;
        if (one && one->level < LEVELS) largest[one->level] = one;
    }
    for (memory_level level = 0; level < LEVELS; level++) {
        if (!largest[level]) continue;
        chart.series[level] =
            text_format("%s (%s)", row_workload_name(largest[level]).text, level_names[level]);
        for (const result_row *row = NULL; (row = machine_next_threads(on, largest[level], row));)
            chart_add(&chart, 0, level, (double)row->threads,
                      figures_over_threads(sizes, row, 1).speedup.value);
    }
    if (chart.count) {
        chart.series[SERIES_LIMIT] = text_format("ideal");
        chart_add(&chart, 0, SERIES_LIMIT, 1, 1);
        chart_add(&chart, 0, SERIES_LIMIT, (double)on->all_threads, (double)on->all_threads);
    }
    document_chart(doc, &chart);
}

void summary_plots(document *doc, const catalog *all, const machine *on) {
    throughput_plot(doc, all, on);
    speedup_plot(doc, all, on);
    threads_plot(doc, all, on);
}
