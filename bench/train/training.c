#include "training.h"

#include <math.h>
#include <stdlib.h>

#include "blas.h"
#include "cli.h"
#include "interrupt.h"
#include "progress.h"
#include "threading.h"

enum { TARGET_CHECKS_PER_EPOCH = 4, RECENT_EXAMPLES = 64 };

typedef struct {
    const training_setup *setup;
    const char *label;
    size_t batch, steps_per_epoch, loss_capacity;
    parameters model;
    uint32_t *order;
    random_stream shuffling;
    threading threads;
    double seconds;
    double recent_loss,
        worst_recent_loss; /* of the last few examples, since one alone can be far off */
    training_result result;
} trainer;

static void shuffle(uint32_t *order, size_t count, random_stream *random) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
}

static double epochs_done(const trainer *run) {
    return (double)run->result.steps / (double)run->steps_per_epoch;
}

static void show_progress(const trainer *run) {
    const training_setup *setup = run->setup;
    double runs_done = (double)setup->runs_done + epochs_done(run) / (double)setup->epochs;
    progress_show(runs_done / (double)setup->runs, "%s, batch %zu, epoch %zu", run->label,
                  run->batch, run->result.epoch_count + 1);
}

static void keep_loss(trainer *run, double loss) {
    training_result *result = &run->result;
    result->batch_losses =
        cli_make_room(result->batch_losses, result->batch_count, &run->loss_capacity, sizeof loss);
    result->batch_losses[result->batch_count++] = isfinite(loss) ? loss : NAN;
}

/* Takes the epoch's steps from `first` to before `end`. Returns their examples' summed loss, or NaN
 * as soon as the numbers overflow or the run is interrupted. */
static double take_steps(trainer *run, size_t first, size_t end) {
    const examples *set = &run->setup->data->train;
    double total = 0;
    for (size_t step = first; step < end; step++) {
        run->result.interrupted = interrupt_is_asked();
        if (run->result.interrupted) return NAN;
        size_t begin = step * run->batch;
        size_t count = set->count - begin < run->batch ? set->count - begin : run->batch;
        threading_begin_step(&run->threads);
        double loss = network_gradient(run->setup->net, run->model.weights, set, run->order + begin,
                                       count, run->model.grads);
        if (run->setup->keeps_batch_losses) keep_loss(run, loss);
        if (!isfinite(loss) || !parameters_step(&run->model)) return NAN;
        threading_end_step(&run->threads);
        run->recent_loss +=
            fmin(1, (double)count / (double)RECENT_EXAMPLES) * (loss - run->recent_loss);
        run->worst_recent_loss = fmax(run->worst_recent_loss, run->recent_loss);
        total += loss * (double)count;
        run->result.steps++;
        show_progress(run);
    }
    return total;
}

static bool seeks_target(const trainer *run) {
    return run->setup->target_accuracy > 0 && isnan(run->result.seconds_to_target);
}

static double test(trainer *run) {
    const training_setup *setup = run->setup;
    double accuracy =
        network_accuracy(setup->net, parameters_result(&run->model), &setup->data->test);
    if (seeks_target(run) && accuracy >= setup->target_accuracy) {
        run->result.seconds_to_target = run->seconds;
        run->result.epochs_to_target = epochs_done(run);
    }
    return accuracy;
}

static epoch_result train_epoch(trainer *run) {
    size_t count = run->setup->data->train.count;
    double seconds_before = run->seconds, optimizer_before = run->model.optimizer_seconds;
    double loss = 0;
    for (size_t part = 1, done = 0; part <= TARGET_CHECKS_PER_EPOCH && !isnan(loss); part++) {
        size_t end = run->steps_per_epoch * part / TARGET_CHECKS_PER_EPOCH;
        if (end == done) continue;
        if (done > 0 && seeks_target(run)) test(run);
        double start = progress_clock_seconds();
        if (done == 0) shuffle(run->order, count, &run->shuffling);
        loss += take_steps(run, done, end);
        run->seconds += progress_clock_seconds() - start;
        done = end;
    }
    return (epoch_result){.lr = parameters_info(&run->model).lr,
                          .seconds = run->seconds - seconds_before,
                          .optimizer_seconds = run->model.optimizer_seconds - optimizer_before,
                          .train_loss = loss / (double)count,
                          .test_accuracy = test(run)};
}

static double loss_of_guessing(const trainer *run) {
    return log((double)run->setup->data->classes);
}

static bool is_hopeless(const trainer *run, double loss) {
    return isnan(loss) || loss > 1000 * loss_of_guessing(run);
}

/* A rate that is far too high often overflows nothing: the loss leaps, every ReLU goes dead, and
 * the network is left guessing. */
static bool has_collapsed(const trainer *run, double last_loss) {
    return run->worst_recent_loss > 1.5 * loss_of_guessing(run) &&
           last_loss > 0.98 * loss_of_guessing(run);
}

training_result training_run(training_setup *setup, const spec *rule, size_t batch, uint64_t seed) {
    size_t count = setup->data->train.count;
    trainer run = {.setup = setup,
                   .label = rule->text,
                   .batch = batch,
                   .steps_per_epoch = dataset_batches(setup->data, batch),
                   .order = cli_allocate(count, sizeof(uint32_t)),
                   .shuffling = random_start(seed, FOR_SHUFFLING)};
    training_result *result = &run.result;
    *result = (training_result){.config = spec_fit(rule, run.steps_per_epoch, setup->epochs),
                                .epochs = cli_allocate(setup->epochs, sizeof(epoch_result)),
                                .seconds_to_target = NAN,
                                .epochs_to_target = NAN};
    gradstep_config config = result->config;
    if (config.threads == 0) config.threads = setup->net->threads;
    float *weights = network_initial_weights(setup->net, random_start(seed, FOR_WEIGHTS));
    run.model = parameters_create(&config, &setup->net->layout, weights);
    free(weights);
    if (setup->runs_done == 0) blas_require_room(setup->net->threads);
    run.threads = threading_start(setup->adapts_threads && setup->net->threads > 1);

    double loss = 0;
    while (result->epoch_count < setup->epochs && !is_hopeless(&run, loss)) {
        result->epochs[result->epoch_count] = train_epoch(&run);
        loss = result->epochs[result->epoch_count++].train_loss;
    }
    gradstep_info info = parameters_info(&run.model);
    result->diverged = is_hopeless(&run, loss) || has_collapsed(&run, loss);
    result->skipped_steps = result->steps > info.steps ? result->steps - info.steps : 0;
    result->gave_way = threading_end(&run.threads);
    result->state_bytes = info.state_bytes;
    setup->runs_done++;

    parameters_destroy(&run.model);
    free(run.order);
    return *result;
}

void training_result_free(training_result *result) {
    free(result->epochs);
    free(result->batch_losses);
}
