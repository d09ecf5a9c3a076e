#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "batch_losses.h"
#include "cli.h"
#include "interrupt.h"
#include "progress.h"
#include "text.h"
#include "training.h"

enum { FEWEST_EPOCHS = 5, FEWEST_TABLE_STEPS = 2000 };
enum { PANELS_HEIGHT = 560, BATCH_PANEL_HEIGHT = 200, BATCH_PANELS_ACROSS = 3 };

/* A contender's runs, one for each seed that it has finished. */
typedef struct {
    const spec *rule;
    size_t batch;
    short_text batch_name;
    training_result *runs;
    size_t seeds, diverged;
} trial;

/* Over the seeds; NaN where one of them has no such epoch, since it diverged. */
static epoch_result mean_epoch(const trial *one, size_t epoch) {
    epoch_result mean = {0};
    double share = 1 / (double)one->seeds;
    for (const training_result *run = one->runs; run < one->runs + one->seeds; run++) {
        if (epoch >= run->epoch_count) return (epoch_result){NAN, NAN, NAN, NAN, NAN};
        mean.lr += share * run->epochs[epoch].lr;
        mean.seconds += share * run->epochs[epoch].seconds;
        mean.optimizer_seconds += share * run->epochs[epoch].optimizer_seconds;
        mean.train_loss += share * run->epochs[epoch].train_loss;
        mean.test_accuracy += share * run->epochs[epoch].test_accuracy;
    }
    return mean;
}

static short_text describe_accuracy(const trial *one, size_t epoch) {
    double lowest = 1, highest = 0, mean = mean_epoch(one, epoch).test_accuracy;
    if (one->seeds == 1) return text_format("%.2f%%", 100 * mean);
    for (size_t i = 0; i < one->seeds; i++) {
        lowest = fmin(lowest, one->runs[i].epochs[epoch].test_accuracy);
        highest = fmax(highest, one->runs[i].epochs[epoch].test_accuracy);
    }
    return text_format("%.2f%% (%.1f to %.1f)", 100 * mean, 100 * lowest, 100 * highest);
}

static short_text describe_time_to_target(const trial *one) {
    size_t reached = 0;
    double seconds = 0, epochs = 0;
    for (size_t i = 0; i < one->seeds; i++) {
        if (!isnan(one->runs[i].seconds_to_target)) reached++;
        seconds += one->runs[i].seconds_to_target / (double)one->seeds;
        epochs += one->runs[i].epochs_to_target / (double)one->seeds;
    }
    if (reached == 0) return text_format("not reached");
    if (reached < one->seeds) return text_format("only %zu of %zu seeds", reached, one->seeds);
    return text_format("%s, epoch %.2f", text_seconds(seconds).text, epochs);
}

/* For a contender that was interrupted between seeds; else empty. */
static short_text note_on_seeds(const train_options *options, const trial *one) {
    if (one->seeds == options->seeds) return (short_text){""};
    return text_format(" (%zu of %zu seeds ran)", one->seeds, options->seeds);
}

static int accuracy_width(const train_options *options) { return options->seeds > 1 ? 21 : 8; }

static void print_header(FILE *table, const train_options *options, const training_setup *setup) {
    const network *net = setup->net;
    dataset_describe(setup->data, table);
    fprintf(table, "Network: %zu", net->width[0]);
    for (size_t i = 1; i <= net->layers; i++) fprintf(table, "-%zu", net->width[i]);
    fprintf(table, ", %zu parameters. Threads: %" PRIu32 ". Epochs: %zu. Seed: %" PRIu64,
            network_parameter_count(net), net->threads, options->epochs, options->seed);
    if (options->seeds > 1) fprintf(table, " to %" PRIu64, options->seed + options->seeds - 1);
    fprintf(table, "\n\n%-*s %6s %7s  %-*s %10s %10s %11s", options_widest_rule(options), "rule",
            "batch", "loss", accuracy_width(options), "accuracy", "s/epoch", "optimizer",
            "state bytes");
    if (options->target_accuracy > 0)
        fprintf(table, "  time to %g%%", 100 * options->target_accuracy);
    fputc('\n', table);
    fflush(table);
}

static void print_figures(FILE *table, const train_options *options, const trial *one) {
    double seconds = 0, optimizer_seconds = 0;
    for (size_t epoch = 0; epoch < options->epochs; epoch++) {
        seconds += mean_epoch(one, epoch).seconds;
        optimizer_seconds += mean_epoch(one, epoch).optimizer_seconds;
    }
    fprintf(table, " %7.4f  %-*s %10s %9.1f%% %11zu",
            mean_epoch(one, options->epochs - 1).train_loss, accuracy_width(options),
            describe_accuracy(one, options->epochs - 1).text,
            text_number(seconds / (double)options->epochs).text, 100 * optimizer_seconds / seconds,
            one->runs->state_bytes);
    if (options->target_accuracy > 0) fprintf(table, "  %s", describe_time_to_target(one).text);
}

static void print_row(FILE *table, const train_options *options, const trial *one) {
    fprintf(table, "%-*s %6s", options_widest_rule(options), one->rule->text, one->batch_name.text);
    if (one->diverged == 0)
        print_figures(table, options, one);
    else if (one->seeds == 1)
        fprintf(table, "  diverged by epoch %zu", one->runs->epoch_count);
    else
        fprintf(table, "  diverged with %zu of %zu seeds", one->diverged, one->seeds);
    uint64_t skipped = 0;
    bool gave_way = false;
    for (size_t i = 0; i < one->seeds; i++) {
        skipped += one->runs[i].skipped_steps;
        gave_way |= one->runs[i].gave_way;
    }
    if (skipped > 0) fprintf(table, " (%" PRIu64 " steps skipped)", skipped);
    if (gave_way) fputs(" (one thread was faster)", table);
    fprintf(table, "%s\n", note_on_seeds(options, one).text);
    fflush(table);
}

static const char epoch_columns[] = "rule,options,batch,epoch,lr,seconds,train_loss,test_accuracy,"
                                    "optimizer_seconds,seed,data,status\n";
static const char batch_columns[] =
    "rule,options,batch,epoch,step,batch_loss,average_loss,beta,seed,data,status\n";

static void write_epoch(csv_writer *csv, const epoch_result *epoch) {
    csv_writer_number(csv, epoch->lr, 9);
    csv_writer_number(csv, epoch->seconds, 6);
    csv_writer_number(csv, epoch->train_loss, 9);
    csv_writer_number(csv, epoch->test_accuracy, 6);
    csv_writer_number(csv, epoch->optimizer_seconds, 6);
}

static void write_batch(csv_writer *csv, const training_result *run, loss_average average,
                        size_t index) {
    csv_writer_count(csv, index + 1);
    csv_writer_number(csv, run->batch_losses[index], 9);
    csv_writer_number(csv, average.values[index], 9);
    csv_writer_number(csv, average.beta, 9);
}

static void write_rows(csv_writer *csv, bool every_batch, const training_result *run, size_t batch,
                       uint64_t seed, const dataset *data) {
    size_t rows = every_batch ? run->batch_count : run->epoch_count;
    size_t rows_per_epoch = every_batch ? dataset_batches(data, batch) : 1;
    loss_average average = every_batch ? batch_losses_average(run) : (loss_average){0};
    for (size_t i = 0; i < rows; i++) {
        spec_write_cells(csv, &run->config);
        csv_writer_count(csv, batch);
        csv_writer_count(csv, i / rows_per_epoch + 1);
        if (every_batch)
            write_batch(csv, run, average, i);
        else
            write_epoch(csv, &run->epochs[i]);
        csv_writer_count(csv, seed);
        csv_writer_text(csv, data->name);
        csv_writer_text(csv, run->diverged && i + 1 == rows ? "diverged" : "ok");
        csv_writer_end_row(csv);
    }
    free(average.values);
}

static bool plots_batches(const train_options *options) {
    return options->plot && (options->every_batch || options->study == &studies[BATCH_STUDY]);
}

/* A little above the loss of guessing, with many classes too. */
static double highest_plotted_loss(const dataset *data) {
    return fmax(6, ceil(log((double)data->classes) + 0.5));
}

static void begin_plot(plot *figure, const train_options *options, const dataset *data,
                       const trial *trials, size_t count) {
    short_text heading = text_format("Training on %s data", text_shortened(data->name, 40).text);
    if (data->table)
        heading =
            text_format("Predicting %s from %s", text_shortened(options->table.label, 24).text,
                        text_shortened(data->name, 28).text);
    if (options->study) heading = text_format("%s: %s", heading.text, options->study->description);
    if (options->seeds > 1)
        heading = text_format("%s, means of %zu seeds", heading.text, options->seeds);
    size_t widest_notes =
        strlen(", batch full (diverged)") + strlen(note_on_seeds(options, &trials[count - 1]).text);
    int batch_rows = plots_batches(options) ? ((int)count - 1) / BATCH_PANELS_ACROSS + 1 : 0;
    comparison_begin_plot(figure, "training", PANELS_HEIGHT + batch_rows * BATCH_PANEL_HEIGHT,
                          count, options_widest_rule(options) + (int)widest_notes, heading.text);
    plot_set_number(figure, "epochs", (double)options->epochs);
    plot_set_number(figure, "highest_loss", highest_plotted_loss(data));
    plot_set_number(figure, "batch_panels", batch_rows ? (double)count : 0);
    plot_set_number(figure, "batch_panels_across", BATCH_PANELS_ACROSS);
    plot_set_number(figure, "batch_panel_height", BATCH_PANEL_HEIGHT);
    plot_set_number(figure, "guessing_loss", log((double)data->classes));
}

static void plot_curve(plot *figure, const train_options *options, const dataset *data,
                       const trial *one) {
    short_text label =
        text_format("%s, batch %s%s%s", one->rule->text, one->batch_name.text,
                    one->diverged ? " (diverged)" : "", note_on_seeds(options, one).text);
    plot_series(figure, label.text);
    double seconds = 0;
    for (size_t epoch = 0; epoch < options->epochs; epoch++) {
        epoch_result mean = mean_epoch(one, epoch);
        if (isnan(mean.seconds)) break;
        seconds += mean.seconds;
        PLOT_ROW(figure, NULL, (double)epoch + 1, seconds,
                 fmin(mean.train_loss, highest_plotted_loss(data)), mean.test_accuracy, mean.lr);
    }
}

static void draw(plot *figure, const train_options *options, const dataset *data,
                 const trial *trials, size_t count) {
    begin_plot(figure, options, data, trials, count);
    plot_table(figure, "curves");
    for (size_t i = 0; i < count; i++) plot_curve(figure, options, data, &trials[i]);
    if (!plots_batches(options)) return;
    plot_table(figure, "batches");
    for (const trial *one = trials; one < trials + count; one++)
        batch_losses_plot(figure, &one->runs[0],
                          text_format("batch %s", one->batch_name.text).text);
}

static trial run_contender(const train_options *options, training_setup *setup,
                           const contender *who, const comparison_outputs *out) {
    size_t count = setup->data->train.count;
    trial one = {.rule = &who->rule,
                 .batch = who->batch < count ? who->batch : count,
                 .batch_name =
                     who->batch < count ? text_count(who->batch, NULL) : text_format("full"),
                 .runs = cli_allocate(options->seeds, sizeof(training_result))};
    while (one.seeds < options->seeds) {
        uint64_t seed = options->seed + one.seeds;
        dataset_hold_out(setup->data, seed);
        training_result run = training_run(setup, one.rule, one.batch, seed);
        progress_clear();
        if (run.interrupted) {
            training_result_free(&run);
            break;
        }
        one.runs[one.seeds++] = run;
        one.diverged += run.diverged;
        if (out->csv)
            write_rows(out->csv, options->every_batch, &run, one.batch, seed, setup->data);
    }
    if (one.seeds > 0) print_row(out->table, options, &one);
    return one;
}

/* A small table needs many epochs for a fair number of steps. */
static size_t usual_epochs(const dataset *data) {
    size_t steps = dataset_batches(data, DEFAULT_BATCH);
    size_t epochs = data->table ? (FEWEST_TABLE_STEPS + steps - 1) / steps : 0;
    return epochs > FEWEST_EPOCHS ? epochs : FEWEST_EPOCHS;
}

size_t compare_training(train_options *options, const comparison_outputs *out) {
    dataset data = options->table.label
                       ? dataset_load_table(options->data, &options->table, options->test_share)
                       : dataset_load_images(options->data);
    if (options->epochs == 0) options->epochs = usual_epochs(&data);
    network net =
        network_create(&data, options->hidden_widths, options->hidden_layers, options->threads);
    training_setup setup = {.data = &data,
                            .net = &net,
                            .epochs = options->epochs,
                            .adapts_threads = options->threads == 0,
                            .keeps_batch_losses = options->every_batch || plots_batches(options),
                            .target_accuracy = options->target_accuracy,
                            .runs = options->contender_count * options->seeds};
    print_header(out->table, options, &setup);
    if (out->csv) fputs(options->every_batch ? batch_columns : epoch_columns, out->csv->out);

    trial *trials = cli_allocate(options->contender_count, sizeof *trials);
    size_t count = 0, finished_runs = 0;
    for (size_t i = 0; i < options->contender_count && !interrupt_is_asked(); i++) {
        trials[i] = run_contender(options, &setup, &options->contenders[i], out);
        count += trials[i].seeds > 0;
        finished_runs += trials[i].seeds;
    }
    if (out->figure && count > 0) draw(out->figure, options, &data, trials, count);

    for (trial *one = trials; one < trials + options->contender_count; one++) {
        for (size_t i = 0; i < one->seeds; i++) training_result_free(&one->runs[i]);
        free(one->runs);
    }
    free(trials);
    network_destroy(&net);
    dataset_free(&data);
    return finished_runs;
}
