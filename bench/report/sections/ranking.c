/* Which machine is faster: on large models first, and in cache beside that. */
#include "sections/sections.h"

/* How many times as fast `a` is as `b`. */
static estimate lead_of(const result_row *a, const result_row *b) {
    return timing_ratio(timing_of(b), timing_of(a));
}

/* NULL where there are too few machines. */
typedef struct {
    const result_row *first, *second, *last;
} standings;

static standings rank_machines(const catalog *all, regime where) {
    standings found = {0};
    FOR_EACH_MACHINE(on, all) {
        const result_row *row = on->headline[where];
        if (!row) continue;
        if (!found.last || row->ns_per_param >= found.last->ns_per_param) found.last = row;
        if (!found.first || row->ns_per_param < found.first->ns_per_param) {
            found.second = found.first;
            found.first = row;
        } else if (!found.second || row->ns_per_param < found.second->ns_per_param) {
            found.second = row;
        }
    }
    return found;
}

static short_text verdict(const catalog *all, const result_row *a, const result_row *b,
                          estimate lead) {
    const char *first = machine_of(all, a)->label.text, *second = machine_of(all, b)->label.text;
    short_text times = text_times(lead.value);
    if (!ratio_is_tie(lead))
        return text_format("%s is %s as fast as %s", first, times.text, second);
    if (ratio_is_tie((estimate){lead.value, lead.value, lead.value}))
        return text_format("%s and %s tie (%s)", first, second, times.text);
    return text_format("the times of %s and %s are %s apart, but too noisy to rank", first, second,
                       times.text);
}

static short_text evidence(const result_row *a, const result_row *b) {
    if (row_compare(a, b, BY_JOB) == 0)
        return text_format("One %s step for %s takes %s against %s", row_spec_name(a).text,
                           workload_phrase(a).text, text_seconds(row_step_seconds(a)).text,
                           text_seconds(row_step_seconds(b)).text);
    return text_format("Per parameter, %s takes %s ns (on %s) against %s ns (on %s)",
                       row_spec_name(a).text, text_number(a->ns_per_param).text,
                       workload_phrase(a).text, text_number(b->ns_per_param).text,
                       workload_phrase(b).text);
}

/* The fastest against the next. With --among, your machine against the fastest of the others. */
static bool regime_finding(document *doc, const catalog *all, regime where) {
    standings order = rank_machines(all, where);
    if (!order.second) return false;
    const result_row *a = order.first, *b = order.second;
    const result_row *yours = all->own_machines ? all->machines->headline[where] : NULL;
    if (yours && yours != a) b = yours;
    short_text why = where == IN_DRAM ? explain_memory(all, a, b) : explain_cache(all, a, b);
    short_text rest = {""};
    if (order.last != b)
        rest = text_format(" The slowest, %s, takes %s as long as the fastest.",
                           machine_of(all, order.last)->label.text,
                           text_times(lead_of(a, order.last).value).text);
    document_write(doc, BLOCK_FINDING, "%s, %s. %s. %s%s",
                   where == IN_DRAM ? "On large models, with all threads"
                                    : "In cache, on one thread",
                   verdict(all, a, b, lead_of(a, b)).text, evidence(a, b).text,
                   ratio_is_tie(lead_of(a, b)) ? "" : why.text, rest.text);
    return true;
}

/* The lead over all the jobs that both ran. Raises *jobs to their number. */
static estimate lead_in_all_jobs(const machine *on, const machine *other, thread_choice threads,
                                 size_t *jobs) {
    timing own = {0}, theirs = {0};
    row_span fewer = span_count(on->rows) < span_count(other->rows) ? on->rows : other->rows;
    FOR_EACH_PART(job, fewer, BY_JOB) {
        const result_row *a = machine_best(on, job.begin, threads),
                         *b = machine_best(other, job.begin, threads);
        timing_add(&own, b ? a : NULL);
        timing_add(&theirs, a ? b : NULL);
    }
    if (own.ns.count > *jobs) *jobs = own.ns.count;
    return timing_ratio(theirs, own);
}

/* The machine that the others are set against: the slowest in a regime, or else the first that has
 * a job in common with another. NULL if there is none. */
static const machine *base_machine(const catalog *all) {
    for (regime where = 0; where < REGIMES; where++) {
        standings order = rank_machines(all, where);
        if (order.second) return machine_of(all, order.last);
    }
    FOR_EACH_PART(job, all->rows, BY_JOB) {
        const machine *first = NULL;
        FOR_EACH_PART(own, job, BY_MACHINE) {
            const machine *on = machine_of(all, own.begin);
            if (!machine_best(on, job.begin, ONE_THREAD) &&
                !machine_best(on, job.begin, ALL_THREADS))
                continue;
            if (first) return first;
            first = on;
        }
    }
    return NULL;
}

void ranking_findings(document *doc, const catalog *all) {
    bool is_ranked = regime_finding(doc, all, IN_DRAM);
    is_ranked |= regime_finding(doc, all, IN_CACHE);
    if (is_ranked) return;
    document_write(
        doc, BLOCK_FINDING, "%s",
        base_machine(all)
            ? "The machines are not ranked. That needs two of them to run the chosen rule on a "
              "large model, or on one thread in L1 or L2. The tables below compare what they share."
            : "No two machines ran the same rule on the same size or model, so they are not "
              "ranked.");
}

static short_text lead_text(estimate lead, bool is_base) {
    return is_base ? text_times(lead.value) : ratio_text(lead);
}

void ranking_table(document *doc, const catalog *all) {
    const machine *base = base_machine(all);
    if (!base) return;
    document_write(doc, BLOCK_PARAGRAPH,
                   "How many times as fast each machine is as %s. The first two columns are for "
                   "%s. The next two are means over all the jobs that both machines ran. A job is "
                   "one rule on one size or model, and most jobs fit in a cache.",
                   base->label.text, row_spec_name(all->main_spec).text);
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "large models,", "in cache,", "all jobs,", "all jobs,",
              "jobs in");
    TABLE_ROW(&grid, ROW_HEAD, "", "all threads", "one thread", "all threads", "one thread",
              "common");
    FOR_EACH_MACHINE(on, all) {
        if (on->row->emulated) continue;
        TABLE_ROW(&grid, ROW_BODY, machine_numbered(on).text);
        for (regime where = 0; where < REGIMES; where++)
            TABLE_ADD(
                &grid,
                lead_text(lead_of(on->headline[where], base->headline[where]), on == base).text);
        size_t jobs = 0;
        for (thread_choice threads = THREAD_CHOICES; threads-- > 0;)
            TABLE_ADD(&grid,
                      lead_text(lead_in_all_jobs(on, base, threads, &jobs), on == base).text);
        TABLE_ADD(&grid, text_count(jobs, NULL).text);
    }
    document_table(doc, &grid);
    explanation_table(doc, all, base);
}
