/* A safetensors header gives tensors within the limits, or a cause. */
#include "fuzz.h"
#include "safetensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    safetensors_reader reader = {0};
    FILE *in = fuzz_stream(data, size);
    REQUIRE(safetensors_read(&reader, in) || *reader.shapes.error);
    fclose(in);
    uint64_t params = 0;
    for (size_t i = 0; i < reader.shapes.tensor_count; i++) {
        REQUIRE(reader.shapes.counts[i] > 0);
        params += reader.shapes.counts[i];
    }
    REQUIRE(params == reader.shapes.params && params <= SHAPES_MAX_PARAMS);
    safetensors_free(&reader);
    return 0;
}
