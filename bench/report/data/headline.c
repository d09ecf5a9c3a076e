/* What the report leads with: one spec, and the two cases of it that stand for a machine. */
#include <math.h>
#include <string.h>

#include "cli.h"
#include "data/catalog.h"
#include "results/scores.h"

static bool is_plain_adam(const result_row *row) {
    short_text name = row_spec_name(row);
    return strcmp(name.text, "adam") == 0 || strcmp(name.text, "adamw") == 0;
}

/* Adam and AdamW are what most people run; among those, or else all, the one with the most rows. */
static const result_row *default_spec(row_span rows) {
    row_span chosen = {rows.begin, rows.begin};
    FOR_EACH_PART(spec, rows, BY_SPEC) {
        int lead = is_plain_adam(spec.begin) - is_plain_adam(chosen.begin);
        if (lead > 0 || (lead == 0 && span_count(spec) >= span_count(chosen))) chosen = spec;
    }
    return chosen.begin;
}

static bool same_work(const gradstep_config *a, const gradstep_config *b) {
    return a->rule == b->rule && a->loop == b->loop && a->grads == b->grads &&
           a->weights == b->weights && a->master == b->master && a->copy == b->copy &&
           a->state == b->state && a->nesterov == b->nesterov && a->eps_inside == b->eps_inside &&
           a->zero_grads == b->zero_grads && a->skip_nonfinite == b->skip_nonfinite &&
           (a->clip_norm != 0) == (b->clip_norm != 0) && (a->average != 0) == (b->average != 0);
}

/* The same spec, or else one that differs only in values that cost no time, such as lr. */
static const result_row *find_spec(row_span rows, const char *text) {
    gradstep_config wanted = cli_spec("--rule", text), config;
    if (wanted.variant != GRADSTEP_VARIANT_AUTO || wanted.threads != 0)
        cli_exit(CLI_BAD_INPUT,
                 "--rule %s: leave out variant= and threads=. The report picks the threads, and "
                 "--variant picks a variant",
                 text);
    char canonical[GRADSTEP_SPEC_BYTES];
    gradstep_config_format(&wanted, canonical, sizeof canonical);
    const result_row *alike = NULL;
    short_text measured = {""};
    FOR_EACH_PART(spec, rows, BY_SPEC) {
        if (strcmp(row_spec_name(spec.begin).text, canonical) == 0) return spec.begin;
        if (!alike && row_config(spec.begin, &config) && same_work(&wanted, &config))
            alike = spec.begin;
        text_list_add(&measured, row_spec_name(spec.begin).text);
    }
    if (alike) return alike;
    cli_exit(CLI_BAD_INPUT,
             "the files have no rows for %s (they have %s); measure it with: "
             "gradstep-bench --rule %s",
             canonical, measured.text, canonical);
}

static const result_row *row_in(const machine *on, const result_row *job, regime where) {
    const result_row *row = machine_best(on, job, where == IN_DRAM ? ALL_THREADS : ONE_THREAD);
    if (!row || row_is_awkward(row)) return NULL;
    if (where == IN_DRAM) return row->level == LEVEL_DRAM ? row : NULL;
    return row_is_flat(row) && row->level <= LEVEL_L2 ? row : NULL;
}

static bool suits_better(const result_row *a, const result_row *b, regime where) {
    if (!b || where == IN_DRAM) return !b || a->params >= b->params;
    return fabs(log((double)a->params / (double)SCORE_PARAMS_IN_CACHE)) <=
           fabs(log((double)b->params / (double)SCORE_PARAMS_IN_CACHE));
}

const result_row *headline_own_row(const machine *on, const result_row *like, regime where) {
    const result_row *chosen = NULL;
    row_span spec = span_like(on->rows, like, BY_SPEC);
    FOR_EACH_PART(job, spec, BY_JOB) {
        const result_row *row = row_in(on, job.begin, where);
        if (row && suits_better(row, chosen, where)) chosen = row;
    }
    return chosen;
}

static const result_row *shared_job(const catalog *all, regime where) {
    const result_row *chosen = NULL;
    size_t most = 2;
    row_span spec = span_like(all->rows, all->main_spec, BY_SPEC);
    FOR_EACH_PART(job, spec, BY_JOB) {
        size_t machines = 0;
        FOR_EACH_PART(own, job, BY_MACHINE)
            machines += row_in(machine_of(all, own.begin), job.begin, where) != NULL;
        if (machines < most || (machines == most && !suits_better(job.begin, chosen, where)))
            continue;
        most = machines;
        chosen = job.begin;
    }
    return chosen;
}

void headline_choose(catalog *all, const char *rule) {
    bool has_own_rows = all->own_machines && span_count(all->machines->rows);
    all->main_spec = rule ? find_spec(all->rows, rule)
                          : default_spec(has_own_rows ? all->machines->rows : all->rows);
    for (regime where = 0; where < REGIMES; where++) {
        all->shared_jobs[where] = shared_job(all, where);
        for (machine *on = all->machines; on < all->machines + all->machine_count; on++) {
            const result_row *shared = row_in(on, all->shared_jobs[where], where);
            on->headline[where] = shared ? shared : headline_own_row(on, all->main_spec, where);
        }
    }
}
