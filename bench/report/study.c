#include "study.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "gradstep.h"
#include "machines.h"

bool is_same_machine(const result_row *a, const result_row *b) {
    return strcmp(a->machine, b->machine) == 0 && strcmp(a->cpu, b->cpu) == 0 &&
           strcmp(a->arch, b->arch) == 0 && a->emulated == b->emulated;
}

bool is_peer(const result_row *row) {
    if (*row->checksum) return false;
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        if (strcmp(row->variant, gradstep_variant_name(variant)) == 0) return false;
    return true;
}

bool is_current(const entry *item) {
    return !item->superseded && !item->row->emulated && !is_peer(item->row);
}

static uint64_t team_size(const machine *on, team threads) {
    return threads == ONE_THREAD ? 1 : on->all_threads;
}

/* ---- Order ---- */

static int compare_counts(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static bool is_model(const result_row *row) { return strcmp(row->workload, "flat") != 0; }

int compare_specs(const result_row *a, const result_row *b) {
    int order = strcmp(a->rule, b->rule);
    if (!order) order = strcmp(a->options, b->options);
    return order ? order : a->cold - b->cold;
}

int compare_jobs(const result_row *a, const result_row *b) {
    int order = compare_specs(a, b);
    if (!order) order = is_model(a) - is_model(b);
    if (!order) order = compare_counts(a->params, b->params);
    return order ? order : strcmp(a->workload, b->workload);
}

static int compare_setups(const result_row *a, const result_row *b) {
    int order = compare_counts(a->ranks, b->ranks);
    if (!order) order = compare_counts(a->threads, b->threads);
    return order ? order : strcmp(a->pin, b->pin);
}

static int compare_cases(const result_row *a, const result_row *b) {
    int order = compare_setups(a, b);
    return order ? order : strcmp(a->variant, b->variant);
}

static int compare_runs(const result_row *a, const result_row *b) {
    int order = compare_cases(a, b);
    return order ? order : strcmp(b->date, a->date);
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int order = compare_jobs(a->row, b->row);
    if (!order) order = compare_counts(a->machine->index, b->machine->index);
    if (!order) order = compare_runs(a->row, b->row);
    return order ? order : (a->row < b->row) - (a->row > b->row); /* without dates, the last read */
}

/* ---- Building ---- */

static void group_entries(study *all) {
    all->specs = cli_allocate(all->entry_count, sizeof *all->specs);
    all->jobs = cli_allocate(all->entry_count, sizeof *all->jobs);
    all->trials = cli_allocate(all->entry_count, sizeof *all->trials);
    for (size_t i = 0; i < all->entry_count; i++) {
        entry *item = &all->entries[i];
        const result_row *row = item->row;
        bool new_job = i == 0 || compare_jobs(item[-1].row, row) != 0;
        if (i == 0 || compare_specs(item[-1].row, row) != 0)
            all->specs[all->spec_count++] = (spec){.row = row, .jobs = all->jobs + all->job_count};
        if (new_job) {
            all->jobs[all->job_count++] = (job){.row = row,
                                                .is_model = is_model(row),
                                                .is_special = strchr(row->workload, '+'),
                                                .trials = all->trials + all->trial_count};
            all->specs[all->spec_count - 1].count++;
        }
        if (new_job || item[-1].machine != item->machine) {
            all->trials[all->trial_count++] = (trial){
                .machine = item->machine, .job = &all->jobs[all->job_count - 1], .entries = item};
            all->jobs[all->job_count - 1].count++;
        } else {
            item->superseded = compare_cases(item[-1].row, row) == 0;
        }
        all->trials[all->trial_count - 1].count++;
    }
}

bool is_better_variant(const machine *on, const result_row *a, const result_row *b) {
    bool a_is_best = strcmp(a->variant, on->best_variant) == 0;
    if (a_is_best != (strcmp(b->variant, on->best_variant) == 0)) return a_is_best;
    return a->ns_per_param < b->ns_per_param;
}

static const result_row *best_row(const trial *run, uint64_t threads) {
    const result_row *best = NULL;
    for (const entry *item = run->entries; item < run->entries + run->count; item++)
        if (is_current(item) && item->row->ranks == 1 && item->row->threads == threads &&
            (!best || is_better_variant(run->machine, item->row, best)))
            best = item->row;
    /* Another vector variant may stand in for the best one; scalar code would mislead. */
    bool misleads = best && strcmp(best->variant, "scalar") == 0 &&
                    strcmp(run->machine->best_variant, "scalar") != 0;
    return misleads ? NULL : best;
}

static void choose_best_rows(study *all) {
    for (trial *run = all->trials; run < all->trials + all->trial_count; run++) {
        job *work = &all->jobs[run->job - all->jobs];
        for (team threads = ONE_THREAD; threads < TEAMS; threads++) {
            run->best[threads] = best_row(run, team_size(run->machine, threads));
            if (run->best[threads] && work->runners[threads]++ == 0) all->timed_jobs[threads]++;
        }
    }
}

/* So that a pass over one machine costs only its own rows, however many the others have. */
static void share_out_jobs(study *all) {
    const trial *end = all->trials + all->trial_count;
    for (const trial *run = all->trials; run < end; run++)
        all->machines[run->machine->index].job_count++;
    for (machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        on->specs = cli_allocate(on->job_count, sizeof *on->specs);
        on->jobs = cli_allocate(on->job_count, sizeof *on->jobs);
        on->job_count = 0;
    }
    for (const trial *run = all->trials; run < end; run++) {
        machine *on = &all->machines[run->machine->index];
        job *own = &on->jobs[on->job_count++];
        *own = *run->job;
        own->trials = run;
        own->count = 1;
        if (own == on->jobs || compare_specs(own[-1].row, own->row) != 0)
            on->specs[on->spec_count++] = (spec){.row = own->row, .jobs = own};
        on->specs[on->spec_count - 1].count++;
    }
}

bool study_build(study *all, const result_row *rows, size_t count) {
    *all = (study){.entries = cli_allocate(count, sizeof(entry)), .entry_count = count};
    for (size_t i = 0; i < count; i++) all->entries[i].row = &rows[i];
    if (!machines_identify(all)) return false;
    qsort(all->entries, all->entry_count, sizeof(entry), compare_entries);
    group_entries(all);
    machines_choose_variants(all);
    choose_best_rows(all);
    share_out_jobs(all);
    return true;
}

void study_free(study *all) {
    for (size_t i = 0; i < all->machine_count; i++) {
        free(all->machines[i].specs);
        free(all->machines[i].jobs);
    }
    free(all->machines);
    free(all->specs);
    free(all->jobs);
    free(all->trials);
    free(all->entries);
    *all = (study){0};
}

/* ---- Looking up ---- */

static int compare_row_to_job(const void *row, const void *work) {
    return compare_jobs(row, ((const job *)work)->row);
}

const job *study_job(const study *all, const result_row *like) {
    return bsearch(like, all->jobs, all->job_count, sizeof(job), compare_row_to_job);
}

static int compare_row_to_spec(const void *row, const void *rule) {
    return compare_specs(row, ((const spec *)rule)->row);
}

const spec *study_spec(const study *all, const result_row *like) {
    return bsearch(like, all->specs, all->spec_count, sizeof(spec), compare_row_to_spec);
}

spec machine_spec(const machine *on, const spec *rule) {
    const spec *own =
        bsearch(rule->row, on->specs, on->spec_count, sizeof(spec), compare_row_to_spec);
    return own ? *own : (spec){.row = rule->row, .jobs = on->jobs};
}

static int compare_machine_to_trial(const void *on, const void *run) {
    return compare_counts(((const machine *)on)->index, ((const trial *)run)->machine->index);
}

const trial *job_trial(const job *work, const machine *on) {
    if (!work || !on) return NULL;
    return bsearch(on, work->trials, work->count, sizeof(trial), compare_machine_to_trial);
}

const result_row *job_best(const job *work, const machine *on, team threads) {
    const trial *run = job_trial(work, on);
    return run ? run->best[threads] : NULL;
}

static const entry *first_equal(const trial *run, const result_row *wanted,
                                int (*compare)(const result_row *, const result_row *)) {
    size_t low = 0, high = run->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(run->entries[middle].row, wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < run->count && compare(run->entries[low].row, wanted) == 0;
    return found ? &run->entries[low] : NULL;
}

const entry *trial_case(const trial *run, const result_row *like) {
    return run ? first_equal(run, like, compare_cases) : NULL;
}

const result_row *trial_partner(const trial *run, const result_row *like, const char *variant) {
    if (!run || !like) return NULL;
    result_row wanted = *like;
    wanted.variant = variant;
    const entry *found = first_equal(run, &wanted, compare_runs);
    if (!found) found = trial_case(run, &wanted);
    return found ? found->row : NULL;
}

phrase numbered_label(const machine *on) {
    return phrase_format("#%zu %s", on->index + 1, on->label.text);
}

phrase team_name(const machine *on, team threads) {
    return phrase_count(team_size(on, threads), "thread");
}

bool has_team(const machine *on, team threads) {
    return !on->row->emulated && (threads == ONE_THREAD || on->all_threads > 1);
}

bool any_has_threads(const study *all) {
    for (size_t i = 0; i < all->machine_count; i++)
        if (has_team(&all->machines[i], ALL_THREADS)) return true;
    return false;
}

const result_row *trial_next_team(const trial *run, const result_row *after) {
    uint64_t tried = after ? after->threads : 0;
    for (const entry *item = run->entries; item < run->entries + run->count; item++) {
        if (item->row->ranks > 1 || item->row->threads <= tried) continue;
        tried = item->row->threads;
        const result_row *best = best_row(run, tried);
        if (best) return best;
    }
    return NULL;
}

const entry *trial_setup_end(const trial *run, const entry *first) {
    const entry *end = first;
    while (end < run->entries + run->count && compare_setups(end->row, first->row) == 0) end++;
    return end;
}
