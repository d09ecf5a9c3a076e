/* A results file gives rows that can be written and loaded again, or a cause. */
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "results/row.h"

static bool load(const void *data, size_t size, result_set *set) {
    FILE *in = fuzz_stream(data, size);
    short_text fault = results_load(in, "input", set);
    fclose(in);
    REQUIRE(*fault.text || set->count > 0);
    return !*fault.text;
}

static void check_round_trip(const result_set *set) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    REQUIRE(out);
    results_write(out, set);
    fclose(out);

    result_set again = {0};
    REQUIRE(load(text, bytes, &again) && again.count == set->count);
    for (size_t i = 0; i < set->count; i++) {
        const result_row *first = &set->rows[i], *second = &again.rows[i];
        REQUIRE(isfinite(first->ns_per_param) && first->ns_per_param > 0);
        REQUIRE(fabs(second->ns_per_param / first->ns_per_param - 1) < 1e-4);
        REQUIRE(second->params == first->params && strcmp(second->machine, first->machine) == 0);
    }
    results_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    result_set set = {0};
    if (load(data, size, &set)) check_round_trip(&set);
    results_free(&set);
    return 0;
}
