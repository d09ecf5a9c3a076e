#include "spelling.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "cli.h"

/* The loader has checked the encoding. */
static wint_t next_in_lower_case(const char **text) {
    wchar_t character = (unsigned char)**text;
    *text += character < 0x80 ? 1 : mbtowc(&character, *text, MB_CUR_MAX);
    return towlower((wint_t)character);
}

static int compare_in_any_case(const void *left, const void *right) {
    const char *a = left, *b = right;
    if (strcmp(a, b) == 0) return 0;
    for (;;) {
        wint_t from_a = next_in_lower_case(&a), from_b = next_in_lower_case(&b);
        if (from_a != from_b || !from_a) return (from_a > from_b) - (from_a < from_b);
    }
}

/* `known` is a tree of tsearch's, to which a new name is added. */
static const char *first_spelling(void **known, const char *name) {
    const char *const *found = tsearch(name, known, compare_in_any_case);
    if (!found) cli_exit(CLI_FAILED, "out of memory");
    return *found;
}

static void unify_column(result_set *set, size_t offset, void *known) {
    for (size_t i = 0; i < set->count; i++) {
        const char **name = (void *)((char *)&set->rows[i] + offset);
        *name = first_spelling(&known, *name);
    }
    while (known) tdelete(*(const char **)known, &known, compare_in_any_case);
}

void spelling_unify(result_set *set) {
    void *rules = NULL, *variants = NULL, *workloads = NULL;
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++)
        first_spelling(&rules, gradstep_rule_name(rule));
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        first_spelling(&variants, gradstep_variant_name(variant));
    first_spelling(&workloads, "flat");

    unify_column(set, offsetof(result_row, machine), NULL);
    unify_column(set, offsetof(result_row, cpu), NULL);
    unify_column(set, offsetof(result_row, arch), NULL);
    unify_column(set, offsetof(result_row, rule), rules);
    unify_column(set, offsetof(result_row, options), NULL);
    unify_column(set, offsetof(result_row, variant), variants);
    unify_column(set, offsetof(result_row, pin), NULL);
    unify_column(set, offsetof(result_row, workload), workloads);
}
