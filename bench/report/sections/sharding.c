/* Scaling over MPI ranks, and the hosts that hold them back. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "sections/sections.h"

/* How much longer than the other hosts one must take to be named. */
static const double straggler_ratio = 1.15;

typedef struct {
    size_t hosts;
    uint64_t first_rank; /* of the slowest host */
    double ratio;        /* its time over the median of the others'; 1 if it is alone */
} slowest_host;

static slowest_host find_slowest(const result_row *row) {
    const char *cell = row->host_ns_per_param;
    double *others = cli_allocate(strlen(cell) / strlen("rank=1"), sizeof *others), longest = 0;
    slowest_host slowest = {.ratio = 1};
    for (result_host host; result_next_host(&cell, &host); slowest.hosts++) {
        if (slowest.hosts) others[slowest.hosts - 1] = fmin(longest, host.ns_per_param);
        if (host.ns_per_param >= longest) slowest.first_rank = host.first_rank;
        longest = fmax(longest, host.ns_per_param);
    }
    if (slowest.hosts > 1)
        slowest.ratio = longest / statistics_median(others, slowest.hosts - 1).value;
    free(others);
    return slowest;
}

static bool is_sharded(const result_row *row) {
    return row->ranks > 1 && !row->emulated && !row_is_peer(row);
}

/* The row's speed in multiples of one process's with that many threads; NaN without such a row. A
 * launcher fixes the ranks, so the two are always separate runs, and are compared as such. */
static estimate over_one_process(const machine *on, const result_row *row, uint64_t threads) {
    result_row single = *row;
    single.ranks = 1;
    single.threads = threads;
    return timing_ratio(timing_of(span_find(on->rows, &single, BY_CASE)), timing_of(row));
}

/* Each job's best row on its most ranks, for the largest jobs, from the largest. */
static size_t find_widest(const machine *on, const result_row *widest[MAX_SERIES + 1]) {
    size_t count = 0;
    FOR_EACH_PART(job, on->rows, BY_JOB) {
        const result_row *last = job.end - 1;
        const result_row *row = figures_best_row(job, on->best_variant, last->threads, last->ranks);
        if (!row || !is_sharded(row)) continue;
        size_t at = count < MAX_SERIES ? count++ : MAX_SERIES;
        for (; at > 0 && widest[at - 1]->params < row->params; at--) widest[at] = widest[at - 1];
        widest[at] = row;
    }
    return count;
}

static void scaling_finding(document *doc, const machine *on, const result_row *row) {
    double gain = over_one_process(on, row, row->threads).value;
    short_text scaling = text_format(" That is %s as fast as one rank.", text_times(gain).text);
    document_write(doc, BLOCK_FINDING,
                   "Split over %" PRIu64
                   " MPI ranks with %s each, one %s step for %s takes %s on %s.%s",
                   row->ranks, text_count(row->threads, "thread").text, row_spec_name(row).text,
                   workload_phrase(row).text, text_seconds(row_step_seconds(row)).text,
                   on->label.text, isnan(gain) ? "" : scaling.text);
}

static void straggler_finding(document *doc, const machine *on) {
    const result_row *worst_row = NULL;
    slowest_host worst = {.ratio = straggler_ratio};
    size_t on_several_hosts = 0, held_back = 0;
    FOR_EACH_PART(one, on->rows, BY_CASE) {
        if (!is_sharded(one.begin)) continue;
        slowest_host slowest = find_slowest(one.begin);
        on_several_hosts += slowest.hosts > 1;
        held_back += slowest.ratio >= straggler_ratio;
        if (slowest.ratio < worst.ratio) continue;
        worst = slowest;
        worst_row = one.begin;
    }
    if (worst_row)
        document_write(
            doc, BLOCK_FINDING,
            "One slow host holds back %zu of %s that used several hosts. At worst, the host of "
            "rank %" PRIu64 " takes %s as long as the others (%s, %" PRIu64
            " ranks). Every rank waits for it.",
            held_back, text_count(on_several_hosts, "timing").text, worst.first_rank,
            text_times(worst.ratio).text, row_job_name(worst_row).text, worst_row->ranks);
}

void sharding_findings(document *doc, const machine *on) {
    const result_row *widest[MAX_SERIES + 1];
    if (find_widest(on, widest)) scaling_finding(doc, on, widest[0]);
    straggler_finding(doc, on);
}

static void ranks_plot(document *doc, const catalog *all, const machine *on,
                       const result_row **widest, size_t count) {
    report_chart chart = {
        .kind = CHART_COUNTS,
        .file = plot_name("ranks", all, on),
        .heading = {"Scaling over ranks"},
        .subheading = on->label,
        .caption =
            {"A rank is one MPI process, which updates its own part of the parameters. A step "
             "lasts as long as its slowest rank. The plot shows the largest steps, up to twelve."},
        .x_label = "MPI ranks",
        .y_from_zero = true,
    };
    for (size_t i = 0; i < count; i++) {
        row_span job = span_like(on->rows, widest[i], BY_JOB);
        uint64_t ranks = 0;
        FOR_EACH_ROW(row, job) {
            if (row->ranks == ranks) continue;
            ranks = row->ranks;
            chart_add(
                &chart, 0, i, (double)ranks,
                throughput(figures_best_row(job, on->best_variant, widest[i]->threads, ranks)));
        }
        chart.series[i] = text_format("%s, %s each", row_job_name(widest[i]).text,
                                      text_count(widest[i]->threads, "thread").text);
    }
    document_chart(doc, &chart);
}

static void add_line(table *grid, const machine *on, const result_row *row) {
    slowest_host slowest = find_slowest(row);
    short_text straggler = text_format("host of rank %" PRIu64 ", %s as long", slowest.first_rank,
                                       text_times(slowest.ratio).text);
    TABLE_ROW(grid, ROW_BODY, row->variant,
              text_format("%" PRIu64 " × %" PRIu64, row->ranks, row->threads).text,
              slowest.hosts ? text_count(slowest.hosts, NULL).text : "-",
              text_seconds(row_step_seconds(row)).text,
              ratio_text(over_one_process(on, row, row->threads)).text,
              ratio_text(over_one_process(on, row, row->ranks * row->threads)).text,
              slowest.ratio >= straggler_ratio ? straggler.text : "none");
}

void sharding_section(document *doc, const catalog *all, const machine *on) {
    const result_row *widest[MAX_SERIES + 1];
    size_t count = find_widest(on, widest);
    if (!count) return;
    document_write(doc, BLOCK_HEADING, "Ranks on %s", on->label.text);
    ranks_plot(doc, all, on, widest, count);
    document_write(doc, BLOCK_PARAGRAPH,
                   "A rank is one MPI process. \"Over one rank\" is the speed-up over a single "
                   "rank that does the whole step. \"Over one process\" is the speed-up over one "
                   "process with as many threads as all the ranks together. Those are separate "
                   "runs, so a change in the machine's speed between them shows here too. A slow "
                   "host takes at least %s as long as the median of the others.",
                   text_times(straggler_ratio).text);
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "ranks × threads", "hosts", "one step", "over one rank",
              "over one process", "slow host");
    FOR_EACH_PART(job, on->rows, BY_JOB) {
        TABLE_ROW(&grid, ROW_TITLE, row_job_name(job.begin).text);
        FOR_EACH_PART(one, job, BY_CASE)
            if (is_sharded(one.begin)) add_line(&grid, on, one.begin);
    }
    document_table(doc, &grid);
}
