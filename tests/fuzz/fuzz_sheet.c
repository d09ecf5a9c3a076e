/* A table gives examples with finite inputs and known classes, or a cause. */
#include <math.h>

#include "dataset.h"
#include "fuzz.h"

static void check_and_free(const dataset *data, examples *set) {
    for (size_t i = 0; i < set->count; i++) REQUIRE(set->labels[i] < data->classes);
    for (size_t i = 0; i < set->count * data->inputs; i++) REQUIRE(isfinite(set->features[i]));
    free(set->labels);
    free(set->features);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *in = fuzz_stream(data, size);
    sheet table;
    if (sheet_read(in, "input", &(sheet_request){.label = "kind", .allows_gaps = true}, &table)) {
        dataset split = dataset_from_sheet(&table, "input", 0.5);
        REQUIRE(split.classes >= 2 && split.inputs >= 1 && split.train.count >= split.classes);
        dataset_hold_out(&split, size);
        check_and_free(&split, &split.train);
        check_and_free(&split, &split.test);
    } else {
        REQUIRE(*table.faults[0].text);
    }
    sheet_free(&table);
    fclose(in);
    return 0;
}
