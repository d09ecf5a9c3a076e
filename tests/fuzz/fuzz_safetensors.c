/* A safetensors header gives tensors within the limits, whether or not it is refused. */
#include "fuzz.h"
#include "safetensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    safetensors_reader reader = {0};
    FILE *in = fuzz_stream(data, size);
    safetensors_read(&reader, in);
    fclose(in);
    uint64_t params = 0;
    for (size_t i = 0; i < reader.shapes.tensor_count; i++) {
        REQUIRE(reader.shapes.counts[i] > 0);
        params += reader.shapes.counts[i];
    }
    REQUIRE(params == reader.shapes.params && params <= WORKLOAD_MAX_PARAMS);
    json_decref(reader.seen);
    free(reader.shapes.counts);
    return 0;
}
