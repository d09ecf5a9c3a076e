#include "featured.h"

#include <string.h>

#include "cli.h"

static bool is_plain_adam(const spec *rule) {
    phrase name = phrase_spec(rule->row);
    return strcmp(name.text, "adam") == 0 || strcmp(name.text, "adamw") == 0;
}

static ptrdiff_t count_trials(const spec *rule) {
    const job *last = &rule->jobs[rule->count - 1];
    return last->trials + last->count - rule->jobs->trials;
}

const spec *featured_default(const study *all) {
    const spec *featured = all->specs;
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++)
        if (is_plain_adam(rule) == is_plain_adam(featured)
                ? count_trials(rule) > count_trials(featured)
                : is_plain_adam(rule))
            featured = rule;
    return featured;
}

bool spec_config(const spec *rule, gradstep_config *config) {
    const result_row *row = rule->row;
    phrase text = phrase_format("%s%s%s", row->rule, *row->options ? ":" : "", row->options);
    return gradstep_config_parse(config, text.text) == GRADSTEP_OK;
}

static bool same_work(const gradstep_config *a, const gradstep_config *b) {
    return a->rule == b->rule && a->grads == b->grads && a->weights == b->weights &&
           a->copy == b->copy && a->state == b->state && a->nesterov == b->nesterov &&
           a->eps_inside == b->eps_inside && a->zero_grads == b->zero_grads &&
           a->skip_nonfinite == b->skip_nonfinite && (a->clip_norm != 0) == (b->clip_norm != 0) &&
           (a->average != 0) == (b->average != 0);
}

const spec *featured_find(const study *all, const char *text) {
    gradstep_config wanted = cli_spec("--rule", text), config;
    if (wanted.variant != GRADSTEP_VARIANT_AUTO || wanted.threads != 0)
        cli_exit(CLI_BAD_INPUT, "--rule %s: leave out variant and threads; the report picks them",
                 text);
    char canonical[GRADSTEP_SPEC_BYTES];
    gradstep_config_format(&wanted, canonical, sizeof canonical);
    const spec *alike = NULL;
    phrase measured = {""};
    for (const spec *rule = all->specs; rule < all->specs + all->spec_count; rule++) {
        if (strcmp(phrase_spec(rule->row).text, canonical) == 0) return rule;
        if (!alike && spec_config(rule, &config) && same_work(&wanted, &config)) alike = rule;
        phrase_list_add(&measured, phrase_spec(rule->row).text);
    }
    if (alike) return alike;
    cli_exit(CLI_BAD_INPUT,
             "the files have no rows for %s (they have %s); measure it with: "
             "gradstep-bench --rule %s",
             canonical, measured.text, canonical);
}
