#include "data/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "results/levels.h"

static void note_threads(machine *on, const result_row *row) {
    bool fits = row->threads <= row->cores, fitted = on->all_threads <= row->cores;
    /* More threads than cores count only where nothing else was run. */
    if (!on->all_threads || (fits && !fitted) || (fits == fitted && row->threads > on->all_threads))
        on->all_threads = row->threads;
}

static void note_peer(machine *on, const char *name) {
    on->peer_count = text_set_add(on->peers, on->peer_count, name);
    if (on->peer_count > MAX_PEERS)
        cli_exit(CLI_BAD_INPUT, "%s has over %d peers; report on fewer at a time", on->label.text,
                 MAX_PEERS);
}

/* Each machine gets a copy of its rows, so that a pass over one costs only its own. */
static void share_out_rows(catalog *all) {
    size_t *counts = cli_allocate(all->machine_count, sizeof *counts);
    FOR_EACH_ROW(row, all->rows) counts[row->machine_index]++;
    for (size_t i = 0; i < all->machine_count; i++) {
        row_span *own = &all->machines[i].rows;
        own->begin = own->end = cli_allocate(counts[i], sizeof(result_row));
    }
    FOR_EACH_ROW(row, all->rows) *(result_row *)all->machines[row->machine_index].rows.end++ = *row;
    free(counts);
}

/* Scalar code and the peers stay, since speed-ups are over those. */
static void keep_variant(row_span *rows, const char *variant) {
    result_row *kept = (result_row *)rows->begin;
    bool is_found = false;
    FOR_EACH_ROW(row, *rows) {
        bool has_it = strcmp(row->variant, variant) == 0;
        if (has_it || row_is_peer(row) || strcmp(row->variant, "scalar") == 0) *kept++ = *row;
        is_found |= has_it;
    }
    if (!is_found)
        cli_exit(CLI_BAD_INPUT, "--variant %s: none of the files has times for that variant",
                 variant);
    rows->end = kept;
}

catalog catalog_read(const char *const *files, const char *among, const char *variant) {
    catalog all = {0};
    for (; *files; files++) inputs_load(*files, &all.loaded);
    size_t own_rows = all.loaded.count;
    if (among) inputs_add_company(among, &all.loaded);

    result_row *rows = all.loaded.rows;
    size_t count = all.loaded.count;
    all.machines = machines_identify(rows, count, &all.machine_count);
    for (const result_row *row = rows; row < rows + count; row++) {
        machine *on = &all.machines[row->machine_index];
        if (row_is_peer(row) && !row->emulated) note_peer(on, row->variant);
        if (!row_is_peer(row) && row->ranks == 1) note_threads(on, row);
    }
    levels_confirm(rows, count, true);
    all.rows = span_sorted(rows, count);
    all.variant = variant;
    if (variant) keep_variant(&all.rows, variant);
    share_out_rows(&all);
    for (machine *on = all.machines; on < all.machines + all.machine_count; on++) {
        on->best_variant = variant ? variant : figures_best_variant(on->rows);
        all.timed_machines += !on->row->emulated;
        all.has_threads |= machine_has(on, ALL_THREADS);
        all.own_machines += among && on->row->row_index < own_rows;
    }
    return all;
}

void catalog_free(catalog *all) {
    FOR_EACH_MACHINE(on, all) span_free(on->rows);
    span_free(all->rows);
    free(all->machines);
    results_free(&all->loaded);
}

short_text machine_numbered(const machine *on) {
    return text_format("#%zu %s", on->index + 1, on->label.text);
}

static uint64_t thread_count(const machine *on, thread_choice threads) {
    return threads == ONE_THREAD ? 1 : on->all_threads;
}

bool machine_has(const machine *on, thread_choice threads) {
    return !on->row->emulated && (threads == ONE_THREAD || on->all_threads > 1);
}

short_text machine_threads_name(const machine *on, thread_choice threads) {
    return text_count(thread_count(on, threads), "thread");
}

const result_row *machine_best(const machine *on, const result_row *like, thread_choice threads) {
    if (on->row->emulated) return NULL;
    return figures_best_row(span_like(on->rows, like, BY_JOB), on->best_variant,
                            thread_count(on, threads), 1);
}

const result_row *machine_next_threads(const machine *on, const result_row *like,
                                       const result_row *after) {
    row_span job = span_like(on->rows, on->row->emulated ? NULL : like, BY_JOB);
    uint64_t tried = after ? after->threads : 0;
    FOR_EACH_ROW(row, job) {
        if (row->ranks > 1 || row->threads <= tried) continue;
        tried = row->threads;
        const result_row *best = figures_best_row(job, on->best_variant, tried, 1);
        if (best) return best;
    }
    return NULL;
}

row_span scope_rows(row_span rows, scope where) {
    return span_like(rows, where.like, where.is_level ? BY_SPEC : BY_JOB);
}

means scope_means(scope where, const machine *on, thread_choice threads) {
    means found = {.limit = ""};
    const result_row *newest = NULL;
    row_span rows = scope_rows(on->rows, where);
    FOR_EACH_PART(job, rows, BY_JOB) {
        const result_row *row = machine_best(on, job.begin, threads);
        if (!row || (where.is_level && (!row_is_flat(row) || row->level != where.level))) continue;
        int age = newest ? row_compare_runs(row, newest) : 0;
        if (age > 0) continue;
        if (age < 0) found = (means){0};
        newest = row;
        timing_add(&found.time, row);
        mean_add(&found.gb_per_s, row->gb_per_s);
        mean_add(&found.limit_fraction, figures_bound(row).fraction);
        mean_add(&found.over_scalar, figures_over_variant(job, row, "scalar").speedup.value);
        found.limit = figures_bound(row).name;
    }
    return found;
}

short_text scope_name(scope where) {
    return where.is_level ? text_format("%s", level_names[where.level])
                          : row_workload_name(where.like);
}
