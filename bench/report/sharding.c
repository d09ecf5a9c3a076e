/* Scaling over MPI ranks, and the hosts that hold them back. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "charts.h"
#include "cli.h"
#include "place.h"
#include "sections.h"

/* How much longer than the other hosts one must take to be named. */
static const double straggler_ratio = 1.15;

typedef struct {
    size_t hosts;
    uint64_t first_rank; /* of the slowest host */
    double ratio;        /* its time over the median of the others'; 1 if it is alone */
} slowest_host;

static int compare_hosts(const void *left, const void *right) {
    const result_host *a = left, *b = right;
    return (a->ns_per_param > b->ns_per_param) - (a->ns_per_param < b->ns_per_param);
}

static slowest_host find_slowest(const result_row *row) {
    const char *cell = row->host_ns_per_param;
    result_host *hosts = cli_allocate(strlen(cell) / strlen("rank=1") + 1, sizeof *hosts);
    slowest_host slowest = {.ratio = 1};
    while (result_next_host(&cell, &hosts[slowest.hosts])) slowest.hosts++;
    if (slowest.hosts > 1) {
        size_t others = slowest.hosts - 1;
        qsort(hosts, slowest.hosts, sizeof *hosts, compare_hosts);
        slowest.first_rank = hosts[others].first_rank;
        slowest.ratio = hosts[others].ns_per_param / hosts[others / 2].ns_per_param;
    }
    free(hosts);
    return slowest;
}

static bool is_sharded(const entry *item) { return is_current(item) && item->row->ranks > 1; }

/* The entries are in order of ranks. */
static bool has_ranks(const trial *run) {
    return !run->machine->row->emulated && run->entries[run->count - 1].row->ranks > 1;
}

/* The row's speed in multiples of one process's with that many threads; NaN without such a row. */
static double over_one_process(const trial *run, const result_row *row, uint64_t threads) {
    result_row single = *row;
    single.ranks = 1;
    single.threads = threads;
    return timing_ratio(timing_of(trial_partner(run, &single, row->variant)), timing_of(row));
}

static phrase ratio_or_tie(double ratio) {
    return ratio == 1 ? phrase_format("tie") : phrase_times(ratio);
}

/* On the most ranks that the job ran; NULL if it ran on one only. */
static const result_row *widest_row(const trial *run) {
    const result_row *widest = NULL;
    for (size_t i = 0; has_ranks(run) && i < run->count; i++) {
        const result_row *row = run->entries[i].row;
        if (is_sharded(&run->entries[i]) &&
            (!widest || row->ranks > widest->ranks || is_better_variant(run->machine, row, widest)))
            widest = row;
    }
    return widest;
}

static void scaling_finding(document *doc, const machine *on) {
    const result_row *chosen = NULL;
    double gain = NAN;
    for (size_t j = 0; j < on->job_count; j++) {
        const trial *run = on->jobs[j].trials;
        const result_row *row = widest_row(run);
        if (!row || (chosen && row->params <= chosen->params)) continue;
        chosen = row;
        gain = over_one_process(run, row, row->threads);
    }
    if (!chosen) return;
    phrase scaling = phrase_format(": %s the speed of one rank", phrase_times(gain).text);
    document_write(doc, BLOCK_FINDING,
                   "Sharded over %" PRIu64 " ranks of %s, one %s step for %s takes %s on %s%s.",
                   chosen->ranks, phrase_count(chosen->threads, "thread").text,
                   phrase_spec(chosen).text, phrase_workload(chosen).text,
                   units_seconds(step_seconds(chosen)).text, on->label.text,
                   isnan(gain) ? "" : scaling.text);
}

static void straggler_finding(document *doc, const machine *on) {
    const result_row *worst_row = NULL;
    slowest_host worst = {.ratio = straggler_ratio};
    size_t on_several_hosts = 0, held_back = 0;
    for (size_t j = 0; j < on->job_count; j++) {
        const trial *run = on->jobs[j].trials;
        for (size_t i = 0; has_ranks(run) && i < run->count; i++) {
            if (!is_sharded(&run->entries[i])) continue;
            slowest_host slowest = find_slowest(run->entries[i].row);
            on_several_hosts += slowest.hosts > 1;
            held_back += slowest.ratio >= straggler_ratio;
            if (slowest.ratio < worst.ratio) continue;
            worst = slowest;
            worst_row = run->entries[i].row;
        }
    }
    if (worst_row)
        document_write(doc, BLOCK_FINDING,
                       "A straggler holds back %zu of %s on several hosts. At worst, the host of "
                       "rank %" PRIu64 " takes %s as long as the others (%s, %" PRIu64
                       " ranks), and every rank waits for it.",
                       held_back, phrase_count(on_several_hosts, "case").text, worst.first_rank,
                       phrase_times(worst.ratio).text, phrase_job(worst_row).text,
                       worst_row->ranks);
}

void sharding_findings(document *doc, const machine *on) {
    scaling_finding(doc, on);
    straggler_finding(doc, on);
}

static void add_curve(curves *chart, size_t series, const trial *run, const result_row *like) {
    const result_row *last = NULL;
    for (const entry *item = run->entries; item < run->entries + run->count; item++) {
        const result_row *row = item->row;
        if (!is_current(item) || row->threads != like->threads ||
            strcmp(row->variant, like->variant) != 0 || (last && last->ranks == row->ranks))
            continue;
        curves_add(chart, 0, series, (double)row->ranks, throughput(row));
        last = row;
    }
    chart->series[series] = phrase_format("%s, %s each", phrase_job(like).text,
                                          phrase_count(like->threads, "thread").text);
}

static void ranks_plot(document *doc, const study *all, const machine *on) {
    curves chart = {.x_label = "MPI ranks", .y_label = throughput_label, .y_from_zero = true};
    chart.texts = (chart_texts){
        .file = chart_file("ranks", all, on),
        .heading = phrase_format("Scaling over ranks"),
        .subheading = on->label,
        .caption = phrase_format("Each rank updates its shard, and a step lasts as long as its "
                                 "slowest rank. Up to twelve of the largest workloads."),
    };
    const trial *largest[MAX_SERIES + 1] = {0};
    for (size_t j = 0; j < on->job_count; j++) {
        const trial *run = on->jobs[j].trials;
        if (!widest_row(run)) continue;
        size_t at = MAX_SERIES;
        for (; at > 0 && (!largest[at - 1] ||
                          largest[at - 1]->entries->row->params < run->entries->row->params);
             at--)
            largest[at] = largest[at - 1];
        largest[at] = run;
    }
    for (size_t i = 0; i < MAX_SERIES && largest[i]; i++)
        add_curve(&chart, i, largest[i], widest_row(largest[i]));
    curves_draw(doc, &chart);
}

static void write_line(document *doc, const trial *run, const result_row *row) {
    slowest_host slowest = find_slowest(row);
    document_row(doc, ROW_BODY);
    document_cell(doc, "%s", row->variant);
    document_cell(doc, "%" PRIu64 " × %" PRIu64, row->ranks, row->threads);
    document_cell(doc, "%s", slowest.hosts ? phrase_format("%zu", slowest.hosts).text : "-");
    document_cell(doc, "%s", units_seconds(step_seconds(row)).text);
    document_cell(doc, "%s", ratio_or_tie(over_one_process(run, row, row->threads)).text);
    document_cell(doc, "%s",
                  ratio_or_tie(over_one_process(run, row, row->ranks * row->threads)).text);
    if (slowest.ratio >= straggler_ratio)
        document_cell(doc, "host of rank %" PRIu64 ", %s as long", slowest.first_rank,
                      phrase_times(slowest.ratio).text);
    else
        document_cell(doc, "none");
}

void sharding_section(document *doc, const study *all, const machine *on) {
    size_t first = 0;
    while (first < on->job_count && !widest_row(on->jobs[first].trials)) first++;
    if (first == on->job_count) return;
    document_write(doc, BLOCK_HEADING, "Ranks on %s", on->label.text);
    ranks_plot(doc, all, on);
    document_write(doc, BLOCK_PARAGRAPH,
                   "Speed in multiples of one rank alone, and of one process that has all the "
                   "ranks' threads. A straggler is a host that takes at least %s as long as the "
                   "median of the others.",
                   phrase_times(straggler_ratio).text);
    document_table(doc, 1);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "ranks × threads", "hosts", "a step", "over one rank",
                                         "over one process", "straggler", NULL});
    for (const job *work = &on->jobs[first]; work < on->jobs + on->job_count; work++) {
        const trial *run = work->trials;
        if (!has_ranks(run)) continue;
        document_group(doc, phrase_job(work->row).text);
        for (const entry *item = run->entries; item < run->entries + run->count; item++)
            if (is_sharded(item)) write_line(doc, run, item->row);
    }
    document_end_table(doc);
}
