#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "csv_reader.h"
#include "csv_writer.h"
#include "results/row.h"

static FILE *file_of(const char *text) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs(text, file);
    rewind(file);
    return file;
}

/* The values of column "v" parted by spaces, and then the message of any failure. */
static void assert_stream_reads(FILE *file, const char *expected) {
    csv_reader *reader = csv_reader_open(file, "f", (csv_key){.name = "v"});
    char found[2 * CSV_MESSAGE_BYTES] = "";
    csv_row row;
    csv_event event;
    while ((event = csv_reader_next(reader, &row)) == CSV_HEADER || event == CSV_ROW) {
        double value = 0;
        if (event == CSV_ROW && csv_reader_number(reader, row.key, "v", &value))
            snprintf(found + strlen(found), sizeof found - strlen(found), "%.10g ", value);
    }
    if (event == CSV_FAILED)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s",
                 csv_reader_error(reader));
    csv_reader_close(reader);
    fclose(file);
    assert_string_equal(found, expected);
}

static void assert_reads(const char *text, const char *expected) {
    assert_stream_reads(file_of(text), expected);
}

static void numbers_follow_the_tables_decimal_mark(void **state) {
    (void)state;
    assert_reads("a,v\n1,1.234\n2,\"1,234.5\"\n3,\"1,234\"\n4,-1e3", "1.234 1234.5 1234 -1000 ");
    assert_reads("a;v\n1;1,234\n2;1.234,5\n3;1.234\n4;−2,5E-1", "1.234 1234.5 1234 -0.25 ");
    assert_reads("a;v\n1;1.234\n2;0.5\n", "1.234 0.5 ");
    assert_reads("a;v\n1;1.234e3\n", "1234 ");
    assert_reads("a;v\n1;1\u00a0234,5\n2;2\u202f000\n", "1234.5 2000 ");
    assert_reads("v\n1,5\n2\n", "1.5 2 ");
}

static void later_rows_of_the_column_settle_a_doubt(void **state) {
    (void)state;
    assert_reads("a;v\n1;1.234\n\n2;987\n3;1.100.000\n", "1234 987 1100000 ");
    assert_reads("a\tv\r\n\"x\r\ny\"\t1,234\r\n2\t0,5\r\n3\tz\r\n",
                 "1.234 0.5 f:5: v is \"z\", which is not a number");
    /* Neither the next table nor a bad row has a say, and both are still met in their turn. */
    assert_reads("a\tv\n1\t1.234\nv;a\n0,5;2\n", "1.234 0.5 ");
    assert_reads("a\tv\n1\t1.234\n2\t1.500\n\"3\t0,5\n",
                 "1.234 1.5 f:4: a quoted cell is never closed");
}

static void other_columns_have_no_say_in_a_number(void **state) {
    (void)state;
    assert_reads("a\tv\n64,32\t2.302\n", "2.302 ");
    assert_reads("a;v\n1.5;2,302\n", "2.302 ");
}

static void assert_doubts(const char *text, int line, const char *cell, char other_mark,
                          const char *before) {
    char expected[CSV_MESSAGE_BYTES];
    snprintf(expected, sizeof expected,
             "%sf:%d: v is \"%s\", which could have thousands or decimals; to settle the column, "
             "write it as \"%s%c0\" or as \"%s0\"",
             before, line, cell, cell, other_mark, cell);
    assert_reads(text, expected);
}

static void doubtful_numbers_are_refused(void **state) {
    (void)state;
    assert_doubts("a\tv\n0.5\t1,234\n", 2, "1,234", '.', "");
    assert_doubts("a;v\n1;1.234\n", 2, "1.234", ',', "");
    assert_doubts("a\tv\n1\t1.234\n2\t987\n", 2, "1.234", ',', "");
    assert_doubts("a;v\n1;987\n2;1,234\n", 3, "1,234", '.', "987 ");
    assert_reads("a;v\n1;0.5\n2;0,5\n",
                 "0.5 f:3: v is \"0,5\", but the decimal mark so far was \".\"");
    assert_reads("v\n1e999\n", "f:2: v is \"1e999\", which is not a number");
    assert_reads("v\n0x10\n", "f:2: v is \"0x10\", which is not a number");
    assert_reads("v\n1.2.3\n", "f:2: v is \"1.2.3\", which is not a number");
}

static void lines_are_counted_through_quotes_and_any_line_end(void **state) {
    (void)state;
    assert_reads("title\r\n\r\nv,a\r\n1,\"x\r\ny\"\r\n\r\nz,b\r\n",
                 "1 f:7: v is \"z\", which is not a number");
    assert_reads("v,a\n1,b\n2,\"open\n3,c\n", "1 f:3: a quoted cell is never closed");
    assert_reads("v,a\n1,\"x\"y\n", "f:2: a stray quote; inside a quoted cell, write \" as \"\"");
}

static void only_a_real_header_is_one(void **state) {
    (void)state;
    assert_reads("name,v\nv,1\nv;name\n2;v\n", "1 2 ");
    assert_reads("a,b\n1,v\n2,3\n", "f:1: no column \"v\" (columns: a,b)");
    assert_reads("a,v\nx;v;y,1\n", "1 ");
    assert_reads("2019,2020,v\n1,2,3\n", "3 ");
    assert_reads("V,v\n1,2\n", "2 ");
    assert_reads("notes\na,b\n1,2\n", "f:1: no column \"v\" (columns: a,b)");
}

static void assert_refuses_run(const char *start, const char *piece, const char *expected) {
    FILE *file = file_of("");
    fputs(start, file);
    for (size_t bytes = 0; bytes <= CSV_MAX_ROW_BYTES; bytes += strlen(piece)) fputs(piece, file);
    rewind(file);
    assert_stream_reads(file, expected);
}

static void input_past_the_limits_is_refused(void **state) {
    (void)state;
    assert_refuses_run("v\n", "11111111", "f:2: the row is over 1 MiB; is a quote left open?");
    assert_refuses_run("v\n\"", "1111111\n", "f:2: the row is over 1 MiB; is a quote left open?");
    assert_stream_reads(fopen("/dev/zero", "r"),
                        "f:1: this is not UTF-8 text; save it as \"CSV UTF-8\"");
}

static void a_doubt_is_settled_without_reading_to_the_end(void **state) {
    (void)state;
    FILE *file = file_of("a\tv\n");
    fseek(file, 0, SEEK_END);
    size_t rows = CSV_MAX_ROW_BYTES / 2;
    for (size_t i = 0; i < rows; i++) fputs("1\t1.250\n", file);
    rewind(file);
    csv_reader *reader = csv_reader_open(file, "f", (csv_key){.name = "v"});
    csv_row row;
    assert_int_equal(csv_reader_next(reader, &row), CSV_HEADER);
    for (size_t i = 0; i < rows; i++) {
        double value = 0;
        assert_int_equal(csv_reader_next(reader, &row), CSV_ROW);
        assert_true(csv_reader_number(reader, row.key, "v", &value) && value == 1.25);
        if (i == 0) assert_in_range(ftell(file), 1, 2 * CSV_MAX_ROW_BYTES);
    }
    assert_int_equal(csv_reader_next(reader, &row), CSV_END);
    csv_reader_close(reader);
    fclose(file);
}

enum { TEXTS = 2000, TEXT_BYTES = 8 };

/* No spaces, since the reader trims them. */
static void random_text(unsigned *seed, char text[TEXT_BYTES]) {
    static const char alphabet[] = "a'=+-@,;\t\"\n|";
    size_t length = (size_t)rand_r(seed) % TEXT_BYTES;
    for (size_t i = 0; i < length; i++) text[i] = alphabet[(size_t)rand_r(seed) % strlen(alphabet)];
    text[length] = '\0';
}

static void any_text_reads_back_and_is_no_formula(void **state) {
    (void)state;
    FILE *file = file_of("");
    csv_writer writer = {.out = file};
    char text[TEXT_BYTES];
    unsigned seed = 1;
    fputs("v,text\n", file);
    for (uint64_t i = 0; i < TEXTS; i++) {
        random_text(&seed, text);
        csv_writer_count(&writer, i);
        csv_writer_text(&writer, text);
        csv_writer_end_row(&writer);
    }
    rewind(file);

    csv_reader *reader = csv_reader_open(file, "f", (csv_key){.name = "v"});
    csv_row row;
    assert_int_equal(csv_reader_next(reader, &row), CSV_HEADER);
    seed = 1;
    for (size_t i = 0; i < TEXTS; i++) {
        random_text(&seed, text);
        assert_int_equal(csv_reader_next(reader, &row), CSV_ROW);
        assert_string_equal(csv_unguarded(row.cells[1]), text);
        assert_int_equal(strspn(row.cells[1], "=+-@"), 0);
    }
    assert_int_equal(csv_reader_next(reader, &row), CSV_END);
    csv_reader_close(reader);
    fclose(file);
}

static void a_written_row_loads_as_it_was(void **state) {
    (void)state;
    result_row row = {.format = RESULT_FORMAT,
                      .machine = "=1+1",
                      .rule = "adam",
                      .options = "lr=1,eps=2",
                      .variant = "neon",
                      .threads = 1,
                      .ranks = 8,
                      .cold = true,
                      .workload = "a|ns_per_param|b",
                      .params = UINT64_C(1) << 40,
                      .level = LEVEL_L2,
                      .ns_per_param = 0.123456,
                      .ns_low = NAN,
                      .ns_high = 0.2,
                      .checksum = "x0000000000001e10",
                      .host_ns_per_param = "rank0=0.25 rank4=0.5"};
    FILE *file = file_of("");
    results_write(file, &(result_set){.rows = &row, .count = 1});
    rewind(file);
    result_set set = {0};
    assert_string_equal(results_load(file, "f", &set).text, "");
    assert_int_equal(set.count, 1);
    assert_string_equal(set.rows->machine, "=1+1");
    assert_string_equal(set.rows->options, "lr=1,eps=2");
    assert_string_equal(set.rows->checksum, "x0000000000001e10");
    assert_string_equal(set.rows->host_ns_per_param, "rank0=0.25 rank4=0.5");
    assert_true(set.rows->cold && set.rows->params == row.params && set.rows->ns_low == 0.123456);
    results_free(&set);
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_follow_the_tables_decimal_mark),
        cmocka_unit_test(later_rows_of_the_column_settle_a_doubt),
        cmocka_unit_test(other_columns_have_no_say_in_a_number),
        cmocka_unit_test(a_doubt_is_settled_without_reading_to_the_end),
        cmocka_unit_test(doubtful_numbers_are_refused),
        cmocka_unit_test(lines_are_counted_through_quotes_and_any_line_end),
        cmocka_unit_test(only_a_real_header_is_one),
        cmocka_unit_test(input_past_the_limits_is_refused),
        cmocka_unit_test(any_text_reads_back_and_is_no_formula),
        cmocka_unit_test(a_written_row_loads_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
