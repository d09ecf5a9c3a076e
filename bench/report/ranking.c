/* Which machine is faster overall, judged only on the work that both ran. */
#include <math.h>

#include "place.h"
#include "sections.h"

typedef struct {
    double speed; /* of the first machine, in multiples of the second's; exactly 1 within noise */
    size_t workloads;
} shared_work;

static shared_work compare_machines(const machine *a, const machine *b, team threads) {
    const machine *fewer = a->job_count < b->job_count ? a : b;
    timing time_a = {0}, time_b = {0};
    for (size_t i = 0; i < fewer->job_count; i++) {
        const job *work = fewer->jobs[i].trials->job;
        const result_row *row_a = job_best(work, a, threads), *row_b = job_best(work, b, threads);
        if (!row_a || !row_b) continue;
        timing_add(&time_a, row_a);
        timing_add(&time_b, row_b);
    }
    return (shared_work){.speed = timing_ratio(time_b, time_a), .workloads = time_a.ns.count};
}

const job *ranking_showcase(const study *all) {
    const job *chosen = NULL;
    size_t most = 1;
    for (size_t i = 0; i < all->featured->count; i++) {
        const job *work = &all->featured->jobs[i];
        if (work->is_special || work->runners[ALL_THREADS] < most) continue;
        most = work->runners[ALL_THREADS];
        chosen = work;
    }
    return chosen;
}

/* The first machine that has work in common with another; or NULL. */
static const machine *yardstick(const study *all, team threads) {
    const machine *first = NULL;
    for (const job *work = all->jobs; work < all->jobs + all->job_count; work++) {
        if (work->runners[threads] < 2) continue;
        for (const trial *run = work->trials; run < work->trials + work->count; run++)
            if (run->best[threads] && (!first || run->machine < first)) first = run->machine;
    }
    return first;
}

typedef struct {
    const machine *first, *second, *last;
} podium;

static podium rank_machines(const study *all, team threads) {
    podium places = {.first = yardstick(all, threads)};
    if (!places.first) return places;
    const machine *end = all->machines + all->machine_count;
    for (const machine *on = all->machines; on < end; on++)
        if (compare_machines(on, places.first, threads).speed > 1) places.first = on;

    double closest = INFINITY, furthest = 0;
    for (const machine *on = all->machines; on < end; on++) {
        double lead = compare_machines(places.first, on, threads).speed;
        if (on == places.first) continue;
        if (lead < closest) places.second = on;
        if (lead > furthest) places.last = on;
        closest = fmin(closest, lead);
        furthest = fmax(furthest, lead);
    }
    return places;
}

static void podium_finding(document *doc, team threads, podium places) {
    const char *setting = threads == ONE_THREAD ? "On one thread" : "On all threads";
    shared_work close = compare_machines(places.first, places.second, threads);
    shared_work far = compare_machines(places.first, places.last, threads);
    phrase rest = {""};
    if (places.last != places.second && far.speed > 1)
        rest = phrase_format(" It is %s as fast as the slowest, %s.", phrase_times(far.speed).text,
                             places.last->label.text);
    phrase basis = phrase_count(close.workloads, "shared workload");
    if (close.speed > 1)
        document_write(doc, BLOCK_FINDING, "%s, %s is the fastest: %s as fast as %s over %s.%s",
                       setting, places.first->label.text, phrase_times(close.speed).text,
                       places.second->label.text, basis.text, rest.text);
    else
        document_write(doc, BLOCK_FINDING,
                       "%s, %s shows no difference beyond noise from %s over %s.%s", setting,
                       places.first->label.text, places.second->label.text, basis.text, rest.text);
}

/* The overall figure is mostly caches; people's models mostly don't fit in them. */
static void showcase_finding(document *doc, const study *all) {
    const job *work = ranking_showcase(all);
    const trial *fastest = NULL, *slowest = NULL;
    for (size_t i = 0; work && i < work->count; i++) {
        const trial *run = &work->trials[i];
        double seconds = step_seconds(run->best[ALL_THREADS]);
        if (isnan(seconds)) continue;
        if (!fastest || seconds < step_seconds(fastest->best[ALL_THREADS])) fastest = run;
        if (!slowest || seconds > step_seconds(slowest->best[ALL_THREADS])) slowest = run;
    }
    if (fastest == slowest) return;
    const result_row *fast = fastest->best[ALL_THREADS], *slow = slowest->best[ALL_THREADS];
    phrase why = {""};
    if (timing_ratio(timing_of(slow), timing_of(fast)) == 1)
        why = phrase_format(", which is within noise");
    else if (fast->level != slow->level)
        why = phrase_format(": it runs from %s on the first and from %s on the second", fast->level,
                            slow->level);
    else if (fast->level == level_names[LEVEL_DRAM])
        why = phrase_format(": they stream %s and %s GB/s from DRAM",
                            units_number(fast->gb_per_s).text, units_number(slow->gb_per_s).text);
    document_write(doc, BLOCK_FINDING, "One %s step for %s takes %s on %s and %s on %s%s.",
                   phrase_spec(fast).text, phrase_workload(fast).text,
                   units_seconds(step_seconds(fast)).text, fastest->machine->label.text,
                   units_seconds(step_seconds(slow)).text, slowest->machine->label.text, why.text);
}

void ranking_findings(document *doc, const study *all) {
    bool ranked = false;
    for (team threads = ONE_THREAD; threads < TEAMS; threads++) {
        podium places = rank_machines(all, threads);
        if (!places.second || (threads == ALL_THREADS && !any_has_threads(all))) continue;
        podium_finding(doc, threads, places);
        ranked = true;
    }
    if (ranked)
        showcase_finding(doc, all);
    else
        document_write(doc, BLOCK_FINDING,
                       "The machines have no workload in common, so they are not ranked.");
}

void ranking_table(document *doc, const study *all) {
    const machine *base = yardstick(all, ONE_THREAD);
    if (!base) base = yardstick(all, ALL_THREADS);
    if (!base) return;
    document_write(
        doc, BLOCK_PARAGRAPH,
        "Speed in multiples of %s, over all the workloads that both ran:", base->label.text);
    document_table(doc, 1);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "one thread", "all threads", "workloads", NULL});
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        if (on->row->emulated) continue;
        document_row(doc, ROW_BODY);
        document_cell(doc, "%s", numbered_label(on).text);
        size_t workloads = 0;
        for (team threads = ONE_THREAD; threads < TEAMS; threads++) {
            shared_work result = compare_machines(on, base, threads);
            bool tie = result.speed == 1 && on != base;
            document_cell(doc, "%s", tie ? "no difference" : phrase_times(result.speed).text);
            if (result.workloads > workloads) workloads = result.workloads;
        }
        document_cell(doc, "%zu", workloads);
    }
    document_end_table(doc);
}
