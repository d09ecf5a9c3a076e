/* A file of shapes gives tensors that add up and keep to the limits, or a line and a cause. */
#include "fuzz.h"
#include "workload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *in = fuzz_stream(data, size);
    workload list = {0};
    short_text fault = shapes_read(in, &list);
    if (!*fault.text) {
        REQUIRE(list.tensor_count >= 1 && list.tensor_count <= WORKLOAD_MAX_TENSORS);
        uint64_t params = 0;
        for (size_t i = 0; i < list.tensor_count; i++) {
            REQUIRE(list.counts[i] <= WORKLOAD_MAX_PARAMS);
            params += list.counts[i];
        }
        REQUIRE(params == list.params && params >= 1 && params <= WORKLOAD_MAX_PARAMS);
    } else {
        REQUIRE(strtoul(fault.text, NULL, 10) >= 1);
    }
    free(list.counts);
    fclose(in);
    return 0;
}
