#include "scores.h"

#include <math.h>
#include <string.h>

const result_row *score_row(row_span rows, const char *best_variant, score_kind which) {
    row_span spec = span_like(rows, &(result_row){.rule = SCORE_SPEC, .options = ""}, BY_SPEC);
    const result_row *largest = NULL;
    FOR_EACH_PART(job, spec, BY_JOB) {
        const result_row *row =
            figures_best_row(job, best_variant, which == SCORE_CORE ? 1 : job.begin->cores, 1);
        if (!row || row->emulated || row_is_awkward(row)) continue;
        if (which == SCORE_CORE && row_is_flat(row) && row->params == SCORE_PARAMS_IN_CACHE)
            return row;
        if (which == SCORE_CORE || row->level != LEVEL_DRAM) continue;
        if (strcmp(row->workload, SCORE_MODEL) == 0) return row;
        if (!largest || row->params > largest->params) largest = row;
    }
    return largest;
}

short_text score_text(const result_row *row) {
    return text_format("%s%s", row && figures_is_noisy(row) ? "≈" : "",
                       text_number(row ? 1 / row->ns_per_param : NAN).text);
}

short_text scores_sentence(row_span rows, const char *best_variant) {
    static const char *const names[SCORES] = {"on one core in cache",
                                              "on the whole machine in DRAM"};
    short_text list = {""};
    for (score_kind which = 0; which < SCORES; which++) {
        const result_row *row = score_row(rows, best_variant, which);
        if (row)
            text_list_add(&list, text_format("%s %s", score_text(row).text, names[which]).text);
    }
    return *list.text
               ? text_format("Scores, in billions of AdamW parameters a second: %s.", list.text)
               : list;
}
