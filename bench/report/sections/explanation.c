/* Why one machine is faster than another, in sentences. */
#include <math.h>
#include <string.h>

#include "data/causes.h"
#include "sections/sections.h"

static short_text width_sentence(const result_row *a, const result_row *b, cache_causes why) {
    if (!why.equal_variant)
        return text_format(" They share no variant, so that includes the width of their vectors.");
    if (strcmp(a->variant, b->variant) == 0)
        return text_format(" Both run %s, so vector width adds nothing.", a->variant);
    return text_format(" Vector width gives %s (%s against %s).", text_times(why.width).text,
                       a->variant, b->variant);
}

static short_text explain_cache(const catalog *all, const result_row *a, const result_row *b) {
    cache_causes why = causes_in_cache(all, a, b);
    short_text equal = {""};
    if (why.equal_variant) equal = text_format(", with both on %s", why.equal_variant);
    if (!isfinite(why.clock))
        return text_format(
            "The clock and the work done in a cycle together give %s%s; one of the files has no "
            "clock to part them.%s",
            text_times(why.work).text, equal.text, width_sentence(a, b, why).text);
    return text_format(
        "The clock gives %s (%s against %s GHz). The work done in a cycle gives %s%s.%s",
        text_times(why.clock).text, text_number(a->ghz).text, text_number(b->ghz).text,
        text_times(why.work).text, equal.text, width_sentence(a, b, why).text);
}

static short_text explain_memory(const catalog *all, const result_row *a, const result_row *b) {
    memory_causes why = causes_in_memory(a, b);
    if (!isfinite(why.bandwidth))
        return text_format(
            "One of the files has no ceiling, which would show the memory's part in that.");
    memory_filling first = causes_filling(machine_of(all, a), a),
                   second = causes_filling(machine_of(all, b), b);
    short_text filling = {""};
    if (first.threads && second.threads)
        filling = text_format(
            " One core draws %s against %s GB/s, and it takes %s of %s against %s of %s to draw "
            "%d%% of the most.",
            text_number(first.one_thread_gb_per_s).text,
            text_number(second.one_thread_gb_per_s).text, text_count(first.threads, NULL).text,
            text_count(a->threads, "thread").text, text_count(second.threads, NULL).text,
            text_count(b->threads, NULL).text, ENOUGH_PERCENT);
    return text_format("Memory bandwidth gives %s (%s against %s GB/s). The share of it that the "
                       "step uses gives %s.%s",
                       text_times(why.bandwidth).text, text_number(row_traffic_speed(a)).text,
                       text_number(row_traffic_speed(b)).text, text_times(why.use).text,
                       filling.text);
}

short_text explanation_of(const catalog *all, regime where, const result_row *a,
                          const result_row *b) {
    return where == IN_DRAM ? explain_memory(all, a, b) : explain_cache(all, a, b);
}

void explanation_table(document *doc, const catalog *all, const machine *base,
                       const result_row *const *shared_jobs) {
    const result_row *large = headline_row(base, all->main_spec, IN_DRAM, shared_jobs[IN_DRAM]);
    const result_row *small = headline_row(base, all->main_spec, IN_CACHE, shared_jobs[IN_CACHE]);
    if (all->timed_machines < 3 || (!large && !small)) return;
    document_write(
        doc, BLOCK_PARAGRAPH,
        "The causes. The first two factors multiply to the speed on large models, and the "
        "other three to that in cache. Where a file has no clock, the work in a cycle includes "
        "it.");
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "bandwidth", "share used", "clock", "work a cycle",
              "vector width");
    FOR_EACH_MACHINE(on, all) {
        if (on == base || on->row->emulated) continue;
        const result_row *own_large =
            headline_row(on, all->main_spec, IN_DRAM, shared_jobs[IN_DRAM]);
        const result_row *own_small =
            headline_row(on, all->main_spec, IN_CACHE, shared_jobs[IN_CACHE]);
        memory_causes memory = {NAN, NAN};
        cache_causes cache = {NAN, NAN, NAN, NULL};
        if (large && own_large) memory = causes_in_memory(own_large, large);
        if (small && own_small) cache = causes_in_cache(all, own_small, small);
        TABLE_ROW(&grid, ROW_BODY, machine_numbered(on).text, text_times(memory.bandwidth).text,
                  text_times(memory.use).text, text_times(cache.clock).text,
                  text_times(cache.work).text, text_times(cache.width).text);
    }
    document_table(doc, &grid);
}
