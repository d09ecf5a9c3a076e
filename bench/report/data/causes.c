#include "data/causes.h"

#include <math.h>
#include <string.h>

/* How many times as fast the row is as its own run on another variant. */
static double gain_over(const catalog *all, const result_row *row, const char *variant) {
    if (strcmp(row->variant, variant) == 0) return 1;
    return figures_over_variant(machine_of(all, row)->rows, row, variant).speedup.value;
}

cache_causes causes_in_cache(const catalog *all, const result_row *a, const result_row *b) {
    cache_causes found = {
        .clock = a->ghz / b->ghz, .work = b->ns_per_param / a->ns_per_param, .width = NAN};
    for (gradstep_variant variant = GRADSTEP_VARIANT_SCALAR; gradstep_variant_name(variant);
         variant++) {
        const char *name = gradstep_variant_name(variant);
        double width = gain_over(all, a, name) / gain_over(all, b, name);
        if (isnan(width)) continue;
        found.width = width;
        found.equal_variant = name;
    }
    if (isfinite(found.clock)) found.work /= found.clock;
    if (isfinite(found.width)) found.work /= found.width;
    return found;
}

memory_causes causes_in_memory(const result_row *a, const result_row *b) {
    double bandwidth = row_traffic_speed(a) / row_traffic_speed(b);
    return (memory_causes){bandwidth, b->ns_per_param / a->ns_per_param / bandwidth};
}

memory_filling causes_filling(const machine *on, const result_row *row) {
    row_span job = span_like(on->rows, row, BY_JOB);
    memory_filling found = {NAN, 0};
    double most = 0;
    FOR_EACH_ROW(other, job) {
        if (row_compare_runs(other, row) != 0 || strcmp(other->variant, row->variant) != 0)
            continue;
        if (other->threads == 1) found.one_thread_gb_per_s = row_traffic_speed(other);
        most = fmax(most, row_traffic_speed(other));
    }
    FOR_EACH_ROW(other, job)
        if (!found.threads && isfinite(found.one_thread_gb_per_s) &&
            row_compare_runs(other, row) == 0 && strcmp(other->variant, row->variant) == 0 &&
            100 * row_traffic_speed(other) >= ENOUGH_PERCENT * most)
            found.threads = other->threads;
    return found;
}
