/* Every row of a table is as wide as its first, and a cell is a finite number or has a cause. */
#include <math.h>
#include <string.h>

#include "csv_reader.h"
#include "fuzz.h"

static bool read_column(csv_reader *reader) {
    size_t width = 0, line = 0;
    csv_row row;
    for (csv_event event; (event = csv_reader_next(reader, &row)) != CSV_END; line = row.line) {
        if (event == CSV_FAILED) return false;
        REQUIRE(row.line > line);
        if (event == CSV_HEADER || width == 0) width = row.count;
        REQUIRE(row.key < width && row.count == width && width <= CSV_MAX_COLUMNS);
        for (size_t i = 0; i < width; i++) REQUIRE(strlen(row.cells[i]) <= CSV_MAX_ROW_BYTES);

        double value = NAN;
        if (event == CSV_HEADER || !*row.cells[row.key]) continue;
        if (!csv_reader_number(reader, row.key, "loss", &value)) return false;
        REQUIRE(isfinite(value));
    }
    return true;
}

static void read_table(const uint8_t *data, size_t size, csv_key key) {
    FILE *in = fuzz_stream(data, size);
    csv_reader *reader = csv_reader_open(in, "input", key);
    REQUIRE(reader);
    REQUIRE(read_column(reader) || *csv_reader_error(reader));
    csv_reader_close(reader);
    fclose(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_table(data, size, (csv_key){.name = "loss"});
    read_table(data, size, (csv_key){.name = "2", .position = 2});
    return 0;
}
