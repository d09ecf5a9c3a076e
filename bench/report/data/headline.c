#include "data/headline.h"

#include <math.h>

#include "results/scores.h"

static const result_row *row_in(const machine *on, const result_row *job, regime where) {
    const result_row *row = machine_best(on, job, where == IN_DRAM ? ALL_THREADS : ONE_THREAD);
    if (!row || row_is_awkward(row)) return NULL;
    if (where == IN_DRAM) return row->level == LEVEL_DRAM ? row : NULL;
    return row_is_flat(row) && row->level <= LEVEL_L2 ? row : NULL;
}

static bool suits_better(const result_row *a, const result_row *b, regime where) {
    if (!b || where == IN_DRAM) return !b || a->params >= b->params;
    return fabs(log((double)a->params / SCORE_PARAMS_IN_CACHE)) <=
           fabs(log((double)b->params / SCORE_PARAMS_IN_CACHE));
}

const result_row *headline_row(const machine *on, const result_row *like, regime where,
                               const result_row *preferred) {
    const result_row *chosen = row_in(on, preferred, where);
    if (chosen) return chosen;
    row_span spec = span_like(on->rows, like, BY_SPEC);
    FOR_EACH_PART(job, spec, BY_JOB) {
        const result_row *row = row_in(on, job.begin, where);
        if (row && suits_better(row, chosen, where)) chosen = row;
    }
    return chosen;
}

const result_row *headline_shared_job(const catalog *all, regime where) {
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
