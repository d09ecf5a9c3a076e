#include "data/hardware.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void set(hardware *found, hardware_feature which, const char *text) {
    snprintf(found->features[which], sizeof found->features[which], "%.159s", text);
}

static void set_cache(hardware *found, hardware_feature which, const char *name, uint64_t bytes) {
    if (bytes)
        set(found, which, text_format("%s of %s", text_bytes((double)bytes).text, name).text);
}

/* Any CPU runs scalar code, so a run with nothing else shows no variant. */
static const char *widest_variant(row_span run) {
    gradstep_variant widest = GRADSTEP_VARIANT_SCALAR;
    FOR_EACH_ROW(row, run)
        for (gradstep_variant wider = widest + 1; gradstep_variant_name(wider); wider++)
            if (strcmp(row->variant, gradstep_variant_name(wider)) == 0) widest = wider;
    return widest == GRADSTEP_VARIANT_SCALAR ? "" : gradstep_variant_name(widest);
}

/* Whatever a spreadsheet has made of "26" or "0xd4f". */
static unsigned long number(const char *text) { return strtoul(text, NULL, 0); }

hardware hardware_of(row_span run, const result_row *narrowest) {
    const result_row *row = narrowest;
    hardware found = {0};
    set(&found, FEATURE_MICROARCHITECTURE, row->microarchitecture);
    set(&found, FEATURE_CPU, text_format("%s%s", row->emulated ? "emulated " : "", row->cpu).text);
    set(&found, FEATURE_ARCH, row->arch);
    set(&found, FEATURE_CORES, text_count(row->cores, "core").text);
    if (*row->cpu_family)
        set(&found, FEATURE_NUMBERS,
            text_format("family %lu model %lu stepping %lu", number(row->cpu_family),
                        number(row->cpu_model), number(row->cpu_stepping))
                .text);
    else if (*row->cpu_part)
        set(&found, FEATURE_NUMBERS,
            text_format("implementer %#lx part %#lx", number(row->cpu_implementer),
                        number(row->cpu_part))
                .text);
    else
        set(&found, FEATURE_VARIANT, widest_variant(run));

    /* A row has the totals over its cores. They share L3 in a way that it doesn't show. */
    uint64_t cores = row->threads_used * row->ranks;
    if (row->ranks == 1 && cores > row->cores) cores = row->cores;
    if (cores == 1) set_cache(&found, FEATURE_L3, "L3", row->l3_bytes);
    if (cores >= 1) set_cache(&found, FEATURE_L2, "L2", row->l2_bytes / cores);
    if (cores >= 1) set_cache(&found, FEATURE_L1, "L1", row->l1_bytes / cores);
    return found;
}

hardware_feature hardware_difference(const hardware *a, const hardware *b, hardware_feature from) {
    for (; from < FEATURES; from++)
        if (*a->features[from] && *b->features[from] &&
            strcasecmp(a->features[from], b->features[from]) != 0)
            break;
    return from;
}

void hardware_complete(hardware *known, const hardware *more) {
    for (hardware_feature which = 0; which < FEATURES; which++)
        if (!*known->features[which]) set(known, which, more->features[which]);
}
