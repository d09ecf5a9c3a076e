#include "place.h"

#include <math.h>

place place_of_job(const job *work) { return (place){.jobs = work, .count = 1}; }

place place_of_level(const spec *rule, size_t level) {
    return (place){.jobs = rule->jobs, .count = rule->count, .level = level_names[level]};
}

phrase place_name(place where) {
    return where.level ? phrase_format("%s", where.level) : phrase_workload(where.jobs->row);
}

double step_seconds(const result_row *row) {
    return row ? row->ns_per_param * 1e-9 * (double)row->params : NAN;
}

double speedup_over_scalar(const trial *run, const result_row *row) {
    const result_row *scalar = trial_partner(run, row, "scalar");
    return scalar && scalar != row ? scalar->ns_per_param / row->ns_per_param : NAN;
}

const result_row *place_row(place where, const trial *run, team threads) {
    const result_row *row = run ? run->best[threads] : NULL;
    return row && where.level && (run->job->is_model || row->level != where.level) ? NULL : row;
}

place_figures place_measure(place where, const machine *on, team threads) {
    place_figures figures = {0};
    for (const job *work = where.jobs; work < where.jobs + where.count; work++) {
        const trial *run = job_trial(work, on);
        const result_row *row = place_row(where, run, threads);
        if (!row) continue;
        timing_add(&figures.time, row);
        mean_add(&figures.gb_per_s, row->gb_per_s);
        mean_add(&figures.ceiling_fraction, row->ceiling_fraction);
        mean_add(&figures.over_scalar, speedup_over_scalar(run, row));
    }
    return figures;
}
