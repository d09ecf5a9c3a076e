#include "data/main_spec.h"

#include <string.h>

#include "cli.h"

static bool is_plain_adam(const result_row *row) {
    short_text name = row_spec_name(row);
    return strcmp(name.text, "adam") == 0 || strcmp(name.text, "adamw") == 0;
}

const result_row *main_spec_default(row_span rows) {
    row_span chosen = {rows.begin, rows.begin};
    FOR_EACH_PART(spec, rows, BY_SPEC) {
        int lead = is_plain_adam(spec.begin) - is_plain_adam(chosen.begin);
        if (lead > 0 || (lead == 0 && span_count(spec) >= span_count(chosen))) chosen = spec;
    }
    return chosen.begin;
}

static bool same_work(const gradstep_config *a, const gradstep_config *b) {
    return a->rule == b->rule && a->grads == b->grads && a->weights == b->weights &&
           a->master == b->master && a->copy == b->copy && a->state == b->state &&
           a->nesterov == b->nesterov && a->eps_inside == b->eps_inside &&
           a->zero_grads == b->zero_grads && a->skip_nonfinite == b->skip_nonfinite &&
           (a->clip_norm != 0) == (b->clip_norm != 0) && (a->average != 0) == (b->average != 0);
}

const result_row *main_spec_find(row_span rows, const char *text) {
    gradstep_config wanted = cli_spec("--rule", text), config;
    if (wanted.variant != GRADSTEP_VARIANT_AUTO || wanted.threads != 0)
        cli_exit(CLI_BAD_INPUT, "--rule %s: leave out variant and threads; the report picks them",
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
