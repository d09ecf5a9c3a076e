/* Every row of a table is as wide as its header, and a cell is a finite number or has a cause. */
#include <math.h>
#include <string.h>

#include "csv_reader.h"
#include "fuzz.h"

static bool read_column(csv_reader *reader) {
    size_t index = SIZE_MAX, width = 0, line = 0;
    csv_row row;
    for (csv_event event; (event = csv_reader_next(reader, &row)) != CSV_END; line = row.line) {
        if (event == CSV_FAILED) return false;
        REQUIRE(row.line > line);
        if (event == CSV_HEADER) {
            if (!csv_reader_column(reader, "loss", &index)) return false;
            width = row.count;
        }
        REQUIRE(index < width && row.count == width && width <= CSV_MAX_COLUMNS);
        for (size_t i = 0; i < width; i++) REQUIRE(strlen(row.cells[i]) <= CSV_MAX_ROW_BYTES);

        double value = NAN;
        if (event == CSV_HEADER || !*row.cells[index]) continue;
        if (!csv_reader_number(reader, index, "loss", &value)) return false;
        REQUIRE(isfinite(value));
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *in = fuzz_stream(data, size);
    csv_reader *reader = csv_reader_open(in, "input", "loss");
    REQUIRE(reader);
    REQUIRE(read_column(reader) || *csv_reader_error(reader));
    csv_reader_close(reader);
    fclose(in);
    return 0;
}
