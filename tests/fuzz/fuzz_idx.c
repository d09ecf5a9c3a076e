/* An IDX file gives the bytes that follow its header, or a cause. */
#include <string.h>

#include "fuzz.h"
#include "idx.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = tmpfile();
    REQUIRE(file && fwrite(data, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0);
    char path[32], error[IDX_ERROR_BYTES] = "";
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));

    idx_array array;
    if (idx_read(path, &array, error)) {
        size_t bytes = array.items * array.item_bytes;
        bool gzipped = data[0] != 0;
        REQUIRE(bytes >= 1 && bytes <= IDX_MOST_BYTES);
        REQUIRE(gzipped || size == 4 + 4 * (size_t)data[3] + bytes);
        REQUIRE(gzipped || memcmp(array.bytes, data + size - bytes, bytes) == 0);
        free(array.bytes);
    } else {
        REQUIRE(*error && !array.bytes);
    }
    fclose(file);
    return 0;
}
