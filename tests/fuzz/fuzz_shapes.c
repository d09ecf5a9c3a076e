/* A file of shapes gives tensors that add up and keep to the limits, or a cause. */
#include "fuzz.h"
#include "shapes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *in = fuzz_stream(data, size);
    shape_list list;
    if (shapes_read(in, &list)) {
        REQUIRE(list.tensor_count >= 1 && list.tensor_count <= SHAPES_MAX_TENSORS);
        uint64_t params = 0;
        for (size_t i = 0; i < list.tensor_count; i++) {
            REQUIRE(list.counts[i] <= SHAPES_MAX_PARAMS);
            params += list.counts[i];
        }
        REQUIRE(params == list.params && params >= 1 && params <= SHAPES_MAX_PARAMS);
    } else {
        REQUIRE(*list.error);
    }
    free(list.counts);
    fclose(in);
    return 0;
}
