/* The first lines of the output, in which users check what was made of their data. */
#include "dataset.h"

#include "terminal.h"

static void describe_classes(const sheet *source, FILE *out) {
    const sheet_column *label = source->label;
    short_text classes = {""};
    size_t most_rows = 0;
    for (const category *at = label->categories; at < label->categories + label->category_count;
         at++) {
        text_list_add(&classes,
                      text_format("%s (%zu)", text_shortened(at->name, 30).text, at->rows).text);
        if (at->rows > most_rows) most_rows = at->rows;
    }
    terminal_wrap(out, "Label: ",
                  text_format("%s, with %zu classes: %s. The largest has %s of the rows",
                              text_shortened(label->name, 40).text, label->category_count,
                              classes.text,
                              text_percent((double)most_rows / (double)source->rows).text)
                      .text);
}

static void describe_columns(const sheet *source, FILE *out) {
    short_text features = {""}, filled = {""}, left_out = {""};
    if (source->unlabelled_rows)
        left_out =
            text_format("%s without a label", text_count(source->unlabelled_rows, "row").text);
    for (size_t i = 0; i < source->column_count; i++) {
        const sheet_column *column = &source->columns[i];
        short_text name = text_shortened(column->name, 40);
        if (column->left_out_as)
            text_list_add(&left_out, text_format("%s (%s)", name.text, column->left_out_as).text);
        if (!column->is_feature) continue;
        if (column->category_count > 0)
            name =
                text_format("%s (%s)", name.text, text_count(column->category_count, "value").text);
        else if (column->gaps > 0)
            text_list_add(&filled, text_format("%s (%zu)", name.text, column->gaps).text);
        text_list_add(&features, name.text);
    }
    terminal_wrap(out, "Features: ", features.text);
    if (*filled.text) terminal_wrap(out, "Gaps filled: ", filled.text);
    if (*left_out.text) terminal_wrap(out, "Left out: ", left_out.text);
}

void dataset_describe(const dataset *data, FILE *out) {
    fprintf(out, "Data: %s, %zu training and %zu test %s\n", data->name, data->train.count,
            data->test.count, data->table ? "rows" : "images");
    if (!data->table) return;
    describe_classes(data->table, out);
    describe_columns(data->table, out);
}
