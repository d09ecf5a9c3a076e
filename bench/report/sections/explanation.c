/* Why one machine is faster than another: the ratio, split into factors that multiply out. */
#include <math.h>
#include <string.h>

#include "sections/sections.h"

/* On one thread in cache. A factor that the files don't show is NaN, and stays inside `work`. */
typedef struct {
    double clock, work, width;
    const char *equal_variant; /* the widest that both ran, where `work` compares them; or NULL */
} cache_causes;

/* How many times as fast the row is as its own run on another variant. */
static double gain_over(const catalog *all, const result_row *row, const char *variant) {
    if (strcmp(row->variant, variant) == 0) return 1;
    return figures_over_variant(machine_of(all, row)->rows, row, variant).speedup.value;
}

static cache_causes causes_in_cache(const catalog *all, const result_row *a, const result_row *b) {
    cache_causes found = {NAN, NAN, NAN, NULL};
    if (!a || !b) return found;
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++) {
        const char *name = gradstep_variant_name(variant);
        double width = gain_over(all, a, name) / gain_over(all, b, name);
        if (isnan(width)) continue;
        found.width = width;
        found.equal_variant = name;
        if (strcmp(a->variant, name) == 0 && strcmp(b->variant, name) == 0) break;
    }
    found.clock = a->ghz / b->ghz;
    found.work = b->ns_per_param / a->ns_per_param;
    if (isfinite(found.clock)) found.work /= found.clock;
    if (isfinite(found.width)) found.work /= found.width;
    return found;
}

/* On all threads in DRAM: the speed of just moving the bytes, and how much of it the step uses. */
typedef struct {
    double bandwidth, use;
} memory_causes;

static memory_causes causes_in_memory(const result_row *a, const result_row *b) {
    double bandwidth = row_traffic_speed(a) / row_traffic_speed(b);
    return (memory_causes){bandwidth, a && b ? b->ns_per_param / a->ns_per_param / bandwidth : NAN};
}

/* The bandwidth that one thread draws in the row's run; NaN if it had no such row. */
static double speed_of_one_thread(const catalog *all, const result_row *row) {
    result_row single = *row;
    single.threads = 1;
    return row_traffic_speed(span_find(machine_of(all, row)->rows, &single, BY_RUN));
}

static bool is_same_run(const result_row *a, const result_row *b) {
    return row_compare_runs(a, b) == 0 && strcmp(a->variant, b->variant) == 0;
}

/* The fewest threads of the row's run that draw nearly the most bandwidth. */
static uint64_t enough_threads(const catalog *all, const result_row *row) {
    row_span job = span_like(machine_of(all, row)->rows, row, BY_JOB);
    double most = 0;
    FOR_EACH_ROW(other, job)
        if (is_same_run(other, row)) most = fmax(most, row_traffic_speed(other));
    FOR_EACH_ROW(other, job)
        if (is_same_run(other, row) &&
            100 * row_traffic_speed(other) >= (double)ENOUGH_PERCENT * most)
            return other->threads;
    return row->threads;
}

static short_text width_sentence(const result_row *a, const result_row *b, cache_causes why) {
    if (!why.equal_variant)
        return text_format(" They share no instruction set, so any gain from wider vectors counts "
                           "as work per cycle.");
    if (strcmp(a->variant, b->variant) == 0)
        return text_format(" Both run %s, so vector width adds nothing.", a->variant);
    return text_format(" Vector width gives %s (%s against %s).", text_times(why.width).text,
                       a->variant, b->variant);
}

short_text explain_cache(const catalog *all, const result_row *a, const result_row *b) {
    cache_causes why = causes_in_cache(all, a, b);
    short_text equal = {""};
    if (why.equal_variant) equal = text_format(", with both on %s", why.equal_variant);
    if (!isfinite(why.clock))
        return text_format("Of that lead, the clock and the work per cycle together give %s%s.%s",
                           text_times(why.work).text, equal.text, width_sentence(a, b, why).text);
    return text_format(
        "Of that lead, the clock gives %s (%s against %s GHz). The work per cycle gives %s%s.%s",
        text_times(why.clock).text, text_number(a->ghz).text, text_number(b->ghz).text,
        text_times(why.work).text, equal.text, width_sentence(a, b, why).text);
}

short_text explain_memory(const catalog *all, const result_row *a, const result_row *b) {
    memory_causes why = causes_in_memory(a, b);
    if (!isfinite(why.bandwidth))
        return text_format(
            "One of the files lacks the memory's bandwidth, so its part in that lead is unknown.");
    double first = speed_of_one_thread(all, a), second = speed_of_one_thread(all, b);
    short_text filling = {""};
    if (isfinite(first) && isfinite(second))
        filling = text_format(
            " One thread alone moves %s against %s GB/s. To reach %d%% of its bandwidth, the first "
            "machine needs %s of %s, and the second %s of %s.",
            text_number(first).text, text_number(second).text, ENOUGH_PERCENT,
            text_count(enough_threads(all, a), NULL).text, text_count(a->threads, "thread").text,
            text_count(enough_threads(all, b), NULL).text, text_count(b->threads, NULL).text);
    return text_format("Of that lead, memory bandwidth gives %s (%s against %s GB/s). How fully "
                       "the step uses the bandwidth gives %s.%s",
                       text_times(why.bandwidth).text, text_number(row_traffic_speed(a)).text,
                       text_number(row_traffic_speed(b)).text, text_times(why.use).text,
                       filling.text);
}

void explanation_table(document *doc, const catalog *all, const machine *base) {
    const result_row *large = base->headline[IN_DRAM], *small = base->headline[IN_CACHE];
    if (all->timed_machines < 3 || (!large && !small)) return;
    document_write(doc, BLOCK_PARAGRAPH,
                   "The next table shows where those speeds come from. On large models, the speed "
                   "is the memory's bandwidth times how fully the step uses it. In cache, it is "
                   "the clock times the work per cycle times the gain from wider vectors. Where a "
                   "file doesn't record the clock, its effect counts as work per cycle.");
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "memory", "use of the", "", "work per", "vector");
    TABLE_ROW(&grid, ROW_HEAD, "", "bandwidth", "bandwidth", "clock", "cycle", "width");
    FOR_EACH_MACHINE(on, all) {
        if (on == base || on->row->emulated) continue;
        memory_causes memory = causes_in_memory(on->headline[IN_DRAM], large);
        cache_causes cache = causes_in_cache(all, on->headline[IN_CACHE], small);
        TABLE_ROW(&grid, ROW_BODY, machine_numbered(on).text, text_times(memory.bandwidth).text,
                  text_times(memory.use).text, text_times(cache.clock).text,
                  text_times(cache.work).text, text_times(cache.width).text);
    }
    document_table(doc, &grid);
}
