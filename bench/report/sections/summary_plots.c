#include <math.h>
#include <string.h>

#include "render/charts.h"
#include "sections/sections.h"

/* The machine's rows of a spec on one tensor. They come before its models. */
static row_span sizes_of(const machine *on, const result_row *like) {
    row_span sizes = span_like(on->rows, like, BY_SPEC);
    while (sizes.end > sizes.begin && !row_is_flat(sizes.end - 1)) sizes.end--;
    return sizes;
}

/* A band reaches halfway to the sizes on either side of it. */
static void mark_levels(curves *chart, const machine *on, row_span sizes, thread_choice threads) {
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

/* The best variant comes first, so that it has the same colour on every machine. */
static size_t list_variants(row_span sizes, const machine *on, const char **variants) {
    size_t count = 0;
    variants[count++] = on->best_variant;
    FOR_EACH_ROW(row, sizes) {
        size_t known = 0;
        while (known < count && strcmp(variants[known], row->variant) != 0) known++;
        if (known == count && count < MAX_SERIES && !row_is_peer(row))
            variants[count++] = row->variant;
    }
    return count;
}

/* The variant's curve, and above it the limit that applies at each size. */
static void add_variant(curves *chart, const machine *on, row_span sizes, thread_choice threads,
                        size_t series, const char *variant) {
    for (int is_limit = 1; is_limit >= 0; is_limit--) {
        FOR_EACH_PART(job, sizes, BY_JOB) {
            const result_row *best = machine_best(on, job.begin, threads);
            if (!best) continue;
            result_row wanted = *best;
            wanted.variant = variant;
            const result_row *row = span_find(job, &wanted, BY_CASE);
            /* Where only the ceiling is known, it is one for all variants. */
            if (!row || (is_limit && !*row->limit && series > 0)) continue;
            double x = (double)row->params;
            if (is_limit) {
                curves_add_limit(chart, threads, series, x,
                                 throughput(row) / figures_bound(row).fraction);
                if (series == 0)
                    chart->series[SERIES_LIMIT] =
                        text_format("%s", *row->limit ? "its limit" : "ceiling");
            } else {
                curves_add(chart, threads, series, x, throughput(row));
            }
        }
    }
}

static void throughput_plot(document *doc, const catalog *all, const machine *on) {
    curves chart = {.x_label = "parameters", .y_label = throughput_label, .x_is_size = true};
    chart.texts = (chart_texts){
        .file = plot_name("throughput", all, on),
        .heading = text_format("Throughput of %s against size", row_spec_name(all->main_spec).text),
        .subheading = on->label,
        .caption =
            {"Higher is faster. The bands show which cache holds the weights, gradients and state. "
             "A dashed line is the limit that applies to the curve below it: flat where the core "
             "bounds the step, and falling where memory does. Older files have only the memory's "
             "ceiling."},
    };
    row_span sizes = sizes_of(on, all->main_spec);
    const char *variants[MAX_SERIES];
    size_t count = list_variants(sizes, on, variants);
    for (thread_choice threads = ONE_THREAD; threads < THREAD_CHOICES && machine_has(on, threads);
         threads++) {
        chart.texts.panels[threads] = machine_threads_name(on, threads);
        mark_levels(&chart, on, sizes, threads);
        for (size_t i = count; i-- > 0;) {
            chart.series[i] = text_format("%s", variants[i]);
            add_variant(&chart, on, sizes, threads, i, variants[i]);
        }
    }
    curves_draw(doc, &chart);
}

static void speedup_plot(document *doc, const catalog *all, const machine *on) {
    curves chart = {.x_label = "parameters",
                    .y_label = "times as fast as scalar",
                    .x_is_size = true,
                    .y_from_zero = true};
    size_t series = 0;
    FOR_EACH_PART(spec, on->rows, BY_SPEC) {
        size_t points = chart.count;
        row_span sizes = sizes_of(on, spec.begin);
        FOR_EACH_PART(job, sizes, BY_JOB) {
            pairing both =
                figures_over_variant(job, machine_best(on, job.begin, ONE_THREAD), "scalar");
            curves_add(&chart, 0, series, (double)job.begin->params, both.speedup.value);
        }
        if (chart.count > points) chart.series[series++] = row_spec_name(spec.begin);
        if (series == MAX_SERIES) break;
    }
    chart.texts = (chart_texts){
        .file = plot_name("speedup", all, on),
        .heading = text_format("Speed-up of %s over scalar code, on one thread", on->best_variant),
        .subheading = on->label,
        .caption =
            text_format("Higher means that vectors gain more. A curve falls where the vector "
                        "code starts to wait for memory.%s",
                        series == MAX_SERIES ? " The table has every rule." : ""),
    };
    curves_draw(doc, &chart);
}

static void threads_plot(document *doc, const catalog *all, const machine *on) {
    curves chart = {.x_label = "threads", .y_label = "times as fast as one thread"};
    chart.texts = (chart_texts){
        .file = plot_name("threads", all, on),
        .heading = text_format("Thread scaling of %s", row_spec_name(all->main_spec).text),
        .subheading = on->label,
        .caption =
            {"The largest size that one thread keeps in each level. A small step stays on one "
             "thread; a step can beat the ideal when more cores bring enough cache to hold it."},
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
            curves_add(&chart, 0, level, (double)row->threads,
                       figures_over_threads(sizes, row, 1).speedup.value);
    }
    if (chart.count) {
        chart.series[SERIES_LIMIT] = text_format("ideal");
        curves_add_limit(&chart, 0, 0, 1, 1);
        curves_add_limit(&chart, 0, 0, (double)on->all_threads, (double)on->all_threads);
    }
    curves_draw(doc, &chart);
}

void summary_plots(document *doc, const catalog *all, const machine *on) {
    if (!document_wants_plots(doc)) return;
    throughput_plot(doc, all, on);
    speedup_plot(doc, all, on);
    threads_plot(doc, all, on);
}
