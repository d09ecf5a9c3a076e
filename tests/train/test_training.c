#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "cli.h"
#include "reference.h"
#include "threading.h"
#include "training.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { PIXELS = 12, CLASSES = 3, WIDEST = 20 };

/* Noise, with one bright pixel that gives the class away. */
static examples easy_examples(size_t count, uint64_t seed) {
    random_stream random = random_start(seed, 0);
    examples set = {.count = count,
                    .pixels = cli_allocate(count, PIXELS),
                    .labels = cli_allocate(count, sizeof(uint16_t))};
    for (size_t i = 0; i < count; i++) {
        set.labels[i] = (uint16_t)random_below(&random, CLASSES);
        for (size_t pixel = 0; pixel < PIXELS; pixel++)
            set.pixels[i * PIXELS + pixel] =
                (uint8_t)(pixel == set.labels[i] ? 255 : random_below(&random, 128));
    }
    return set;
}

typedef struct {
    dataset data;
    network net;
    training_setup setup;
} fixture;

static int set_up(void **state) {
    fixture *f = *state = cli_allocate(1, sizeof *f);
    f->data = (dataset){.name = "easy",
                        .inputs = PIXELS,
                        .classes = CLASSES,
                        .train = easy_examples(300, 1),
                        .test = easy_examples(270, 2)};
    f->net = network_create(&f->data, (size_t[]){WIDEST, 7}, 2, 1);
    f->setup = (training_setup){.data = &f->data, .net = &f->net, .epochs = 2, .runs = 1};
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    network_destroy(&f->net);
    dataset_free(&f->data);
    free(f);
    return 0;
}

/* The network's loss in float64 and plain loops, exact enough for finite differences. */
static double exact_loss(const network *net, const double *weights, const examples *set,
                         const uint32_t *batch, size_t count) {
    double loss = 0;
    for (size_t row = 0; row < count; row++) {
        double in[WIDEST] = {0}, out[WIDEST] = {0}, total = 0;
        for (size_t i = 0; i < PIXELS; i++) in[i] = set->pixels[batch[row] * PIXELS + i] / 255.0;
        for (size_t layer = 0; layer < net->layers; layer++) {
            const double *matrix = weights + net->layout.begin[2 * layer];
            for (size_t unit = 0; unit < net->width[layer + 1]; unit++) {
                out[unit] = weights[net->layout.begin[2 * layer + 1] + unit];
                for (size_t i = 0; i < net->width[layer]; i++) out[unit] += *matrix++ * in[i];
            }
            for (size_t i = 0; i < WIDEST; i++) in[i] = fmax(out[i], 0);
        }
        for (size_t i = 0; i < CLASSES; i++) total += exp(out[i]);
        loss += log(total) - out[set->labels[batch[row]]];
    }
    return loss / (double)count;
}

static void check_gradient(fixture *f, size_t count) {
    const examples *set = &f->data.train;
    size_t length = f->net.layout.length;
    random_stream random = random_start(count, 0);
    uint32_t batch[300];
    for (size_t i = 0; i < count; i++) batch[i] = (uint32_t)random_below(&random, set->count);
    float *weights = cli_allocate(length, sizeof(float)),
          *grads = cli_allocate(length, sizeof(float));
    double *exact = cli_allocate(length, sizeof *exact);
    for (size_t i = 0; i < length; i++)
        exact[i] = weights[i] = (float)random_between(&random, -0.6, 0.6);
    double loss = exact_loss(&f->net, exact, set, batch, count);

    /* The second pass also shows that a gradient replaces the one before. */
    for (uint32_t threads = 1; threads <= 3; threads += 2) {
        f->net.threads = threads;
        assert_near(network_gradient(&f->net, weights, set, batch, count, grads), loss, 1e-5);
        const double nudge = 1e-7;
        size_t large_slopes = 0;
        for (size_t i = 0; i < length; i++) {
            exact[i] += nudge;
            double slope = (exact_loss(&f->net, exact, set, batch, count) - loss) / nudge;
            exact[i] = weights[i];
            assert_near(grads[i], slope, 1e-5);
            if (fabs(slope) > 1e-3) large_slopes++;
        }
        assert_true(large_slopes > 50);
    }
    free(weights);
    free(grads);
    free(exact);
}

static void backpropagation_matches_finite_differences(void **state) {
    size_t one_row_to_two_chunks[] = {1, 37, 260};
    for (size_t i = 0; i < COUNT_OF(one_row_to_two_chunks); i++)
        check_gradient(*state, one_row_to_two_chunks[i]);
}

static void accuracy_counts_every_test_image(void **state) {
    fixture *f = *state;
    float *weights = cli_allocate(f->net.layout.length, sizeof *weights);
    weights[f->net.layout.begin[f->net.layout.tensors - 1] + 2] = 1;
    double twos = 0;
    for (size_t i = 0; i < f->data.test.count; i++) twos += f->data.test.labels[i] == 2;
    for (f->net.threads = 1; f->net.threads <= 3; f->net.threads++)
        assert_near(network_accuracy(&f->net, weights, &f->data.test), twos / 270, 1e-12);
    free(weights);
}

typedef struct {
    training_result run;
    epoch_result first, last;
} outcome;

static outcome train(fixture *f, const char *text, size_t batch, uint64_t seed) {
    spec rule = spec_parse(text, "");
    training_result run = training_run(&f->setup, &rule, batch, seed);
    outcome result = {run, run.epochs[0], run.epochs[run.epoch_count - 1]};
    training_result_free(&run);
    return result;
}

static void an_epoch_sees_each_example_once_at_any_batch_size(void **state) {
    double whole_loss = train(*state, "sgd:lr=0", 300, 1).last.train_loss;
    size_t batches[] = {1, 7, 64, 299}, steps[] = {300, 43, 5, 2};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        outcome still = train(*state, "sgd:lr=0", batches[i], 1);
        assert_near(still.last.train_loss, whole_loss, 1e-6);
        assert_int_equal(still.run.steps, 2 * steps[i]);
        assert_false(still.run.diverged);
    }
}

static void shuffling_hides_the_order_of_a_sorted_set(void **state) {
    fixture *f = *state;
    examples *set = &f->data.train;
    memset(set->pixels, 0, set->count * PIXELS);
    for (size_t i = 0; i < set->count; i++) set->labels[i] = (uint16_t)(i * CLASSES / set->count);
    /* With blank images, only the order could tell a class. */
    assert_true(train(f, "sgd:lr=0.5", 10, 1).last.train_loss > 1);
}

static void every_rule_and_format_learns(void **state) {
    fixture *f = *state;
    f->setup.epochs = 6;
    const char *specs[] = {"sgd:lr=0.3",
                           "momentum:lr=0.3",
                           "heavy_ball:lr=0.03,nesterov=1",
                           "rmsprop:lr=0.01",
                           "adagrad:lr=0.1",
                           "lion:lr=0.003",
                           "adamw:lr=0.01,schedule=cosine,warmup_steps=5",
                           "adam:lr=0.01,grads=f16,copy=f16",
                           "adam:lr=0.01,grads=bf16,clip_norm=1,copy=bf16,zero_grads=1",
                           "adam:lr=0.01,weights=bf16,state=int8,average=0.9",
                           "adam:lr=0.01,weights=bf16,state=bf16,copy=f16",
                           "adam:lr=0.01,zero_grads=1"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        outcome learned = train(f, specs[i], 10, 1);
        if (learned.run.diverged || learned.last.test_accuracy < 0.97)
            fail_msg("%s reached only %g", specs[i], learned.last.test_accuracy);
    }
}

static float rounded(gradstep_format format, float value) {
    float stored = 0;
    reference_write(format, &stored, 0, value);
    return reference_read(format, &stored, 0);
}

static parameters two_tensors(const char *text, tensor_layout *layout, float weight) {
    *layout = (tensor_layout){0};
    layout_append(layout, 1);
    layout_append(layout, 1);
    float initial[64] = {0};
    initial[layout->begin[1]] = weight;
    gradstep_config config = cli_spec("test", text);
    return parameters_create(&config, layout, initial);
}

static void numbers_pass_through_their_16_bit_formats(void **state) {
    (void)state;
    const float start = 0.7F, grad = 0.123456F;
    const gradstep_format bf16 = GRADSTEP_FORMAT_BF16, f16 = GRADSTEP_FORMAT_F16;
    const struct {
        const char *text;
        float before, grad, after;
    } cases[] = {
        {"sgd:lr=1,grads=bf16", start, grad, start - rounded(bf16, grad)},
        {"sgd:lr=1,grads=f16", start, grad, start - rounded(f16, grad)},
        {"sgd:lr=1,copy=bf16", rounded(bf16, start), grad, rounded(bf16, start - grad)},
        {"sgd:lr=1,copy=f16", rounded(f16, start), grad, rounded(f16, start - grad)},
        {"sgd:lr=1,weights=bf16", rounded(bf16, start), 0.125F, rounded(bf16, start) - 0.125F},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tensor_layout layout;
        parameters model = two_tensors(cases[i].text, &layout, start);
        assert_near(model.weights[layout.begin[1]], cases[i].before, 0);
        model.grads[layout.begin[1]] = cases[i].grad;
        assert_true(parameters_step(&model));
        assert_near(model.weights[layout.begin[1]], cases[i].after, 0);
        parameters_destroy(&model);
    }
}

static void a_model_is_judged_by_its_average(void **state) {
    tensor_layout layout;
    parameters model = two_tensors("sgd:lr=1,average=0.5,start=first", &layout, 8);
    model.grads[layout.begin[1]] = 2;
    assert_true(parameters_step(&model) && parameters_step(&model));
    assert_near(model.weights[layout.begin[1]], 4, 0);
    assert_near(parameters_result(&model)[layout.begin[1]], 5, 0);
    parameters_destroy(&model);

    /* This average never leaves the weights of the first step. */
    outcome live = train(*state, "adam:lr=0.02", 10, 1);
    outcome frozen = train(*state, "adam:lr=0.02,average=0.9999999,start=first", 10, 1);
    assert_near(frozen.last.train_loss, live.last.train_loss, 0);
    assert_true(frozen.last.test_accuracy < live.last.test_accuracy - 0.2);
}

static void a_seed_repeats_a_run_and_another_does_not(void **state) {
    const char *text = "adam:lr=0.01,state=int8,weights=bf16";
    double loss = train(*state, text, 16, 7).last.train_loss;
    assert_near(train(*state, text, 16, 7).last.train_loss, loss, 0);
    assert_true(train(*state, text, 16, 8).last.train_loss != loss);
}

static void schedules_span_an_epoch_or_the_run(void **state) {
    outcome halving = train(*state, "sgd:lr=0.1,schedule=exponential,decay_rate=0.5", 64, 1);
    assert_near(halving.first.lr, 0.1, 1e-12);
    assert_near(halving.last.lr, 0.05, 1e-12);
    assert_int_equal(halving.run.config.decay_steps, 5);
    assert_int_equal(train(*state, "sgd:schedule=cosine", 64, 1).run.config.decay_steps, 10);
    assert_int_equal(
        train(*state, "sgd:schedule=linear,warmup_steps=3", 64, 1).run.config.decay_steps, 7);
    assert_int_equal(
        train(*state, "sgd:schedule=linear,decay_steps=4", 64, 1).run.config.decay_steps, 4);
}

static void overflow_and_collapse_are_divergence(void **state) {
    outcome overflowed = train(*state, "adam:lr=1e5,copy=f16", 10, 1);
    assert_true(overflowed.run.diverged && overflowed.run.epoch_count == 1);
    outcome collapsed = train(*state, "sgd:lr=8", 10, 1);
    assert_true(collapsed.run.diverged && isfinite(collapsed.last.train_loss));
    outcome skipping = train(*state, "sgd:grad_scale=1e30,skip_nonfinite=1", 10, 1);
    assert_int_equal(skipping.run.skipped_steps, 60);
}

static void the_target_is_timed_only_when_reached(void **state) {
    fixture *f = *state;
    f->setup.target_accuracy = 0.9;
    outcome fast = train(f, "adam:lr=0.02", 5, 1);
    assert_true(fast.run.epochs_to_target > 0 && fast.run.epochs_to_target < 1);
    assert_true(fast.run.seconds_to_target > 0 && fast.run.seconds_to_target < fast.first.seconds);
    assert_true(fast.first.optimizer_seconds > 0 &&
                fast.first.optimizer_seconds < fast.first.seconds);
    assert_true(isnan(train(f, "sgd:lr=0", 5, 1).run.seconds_to_target));
}

enum { SHEET_ROWS = 50 };

/* Row r holds r squared and r, but only the first row has a `rare` of 1. A fifth are of class 1. */
static dataset squares(uint64_t seed) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs("square,late,rare,class\n", file);
    for (int row = 0; row < SHEET_ROWS; row++)
        fprintf(file, "%d,%lld,%s,%d\n", row * row, 1700000000000LL + row, row ? "0.1" : "1",
                row >= 40);
    rewind(file);
    sheet *table = cli_allocate(1, sizeof *table);
    assert_true(sheet_read(file, "squares", &(sheet_request){.label = "class"}, table));
    fclose(file);
    dataset data = dataset_from_sheet(table, "squares", 0.2);
    dataset_hold_out(&data, seed);
    return data;
}

static void assert_standardized(const examples *set, size_t input) {
    double sum = 0, sum_of_squares = 0;
    for (size_t i = 0; i < set->count; i++) {
        sum += set->features[3 * i + input];
        sum_of_squares += pow(set->features[3 * i + input], 2);
    }
    assert_near(sum, 0, 1e-4);
    assert_near(sum_of_squares, (double)set->count, 1e-4);
}

static void training_rows_alone_standardize_a_seeded_split(void **state) {
    (void)state;
    size_t rare_was_held_out = 0;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        dataset data = squares(seed);
        assert_int_equal(data.test.count, 10);
        assert_standardized(&data.train, 0);
        assert_standardized(&data.train, 1);

        /* On the training rows' scale, the two sets together are evenly spaced: each row once. */
        const float *train = data.train.features, *test = data.test.features;
        float lowest = fminf(train[1], test[1]),
              highest = fmaxf(train[3 * 39 + 1], test[3 * 9 + 1]);
        for (size_t row = 0, held = 0; row < SHEET_ROWS; row++) {
            double expected = lowest + (highest - lowest) * (double)row / (SHEET_ROWS - 1);
            if (held < 10 && fabs(test[3 * held + 1] - expected) < 1e-4)
                assert_int_equal(data.test.labels[held++], row >= 40);
            else
                assert_near(train[3 * (row - held) + 1], expected, 1e-4);
        }
        assert_true(data.test.labels[7] == 0 && data.test.labels[8] == 1);
        if (test[1] == lowest) {
            rare_was_held_out++;
            assert_near(test[2], 0, 0);
        }
        dataset_free(&data);
    }
    assert_in_range(rare_was_held_out, 1, 15);
}

static void single_examples_with_high_losses_are_no_divergence(void **state) {
    (void)state;
    fixture f = {.data = squares(1)};
    f.net = network_create(&f.data, NULL, 0, 1);
    f.setup = (training_setup){.data = &f.data, .net = &f.net, .epochs = 1, .runs = 1};
    for (uint64_t seed = 1; seed <= 10; seed++)
        assert_false(train(&f, "sgd:lr=0", 1, seed).run.diverged);
    network_destroy(&f.net);
    dataset_free(&f.data);
}

static int threads_in_a_region(void) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    return threads;
}

static void slower_threads_give_way_and_the_gradient_keeps_its_bits(void **state) {
    int threads_at_first = threads_in_a_region();
    fixture *f = *state;
    f->net.threads = 3;
    uint32_t batch[64];
    for (uint32_t i = 0; i < COUNT_OF(batch); i++) batch[i] = i;
    size_t length = f->net.layout.length;
    float *weights = network_initial_weights(&f->net, random_start(1, 0)),
          *grads = cli_allocate(2 * length, sizeof *grads);
    network_gradient(&f->net, weights, &f->data.train, batch, COUNT_OF(batch), grads);

    threading threads = threading_start(true);
    while (threads.among.best != ALONE)
        gradstep_choice_record(&threads.among, threads.among.running == ALONE ? 1000 : 2000);
    threading_begin_step(&threads);
    assert_int_equal(threads_in_a_region(), 1);
    network_gradient(&f->net, weights, &f->data.train, batch, COUNT_OF(batch), grads + length);
    assert_memory_equal(grads, grads + length, length * sizeof *grads);
    assert_true(threading_end(&threads));
    assert_int_equal(threads_in_a_region(), threads_at_first);
    free(weights);
    free(grads);
}

#define WITH_NETWORK(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_NETWORK(backpropagation_matches_finite_differences),
        WITH_NETWORK(accuracy_counts_every_test_image),
        WITH_NETWORK(an_epoch_sees_each_example_once_at_any_batch_size),
        WITH_NETWORK(shuffling_hides_the_order_of_a_sorted_set),
        WITH_NETWORK(every_rule_and_format_learns),
        cmocka_unit_test(numbers_pass_through_their_16_bit_formats),
        WITH_NETWORK(a_model_is_judged_by_its_average),
        WITH_NETWORK(a_seed_repeats_a_run_and_another_does_not),
        WITH_NETWORK(schedules_span_an_epoch_or_the_run),
        WITH_NETWORK(overflow_and_collapse_are_divergence),
        WITH_NETWORK(the_target_is_timed_only_when_reached),
        cmocka_unit_test(training_rows_alone_standardize_a_seeded_split),
        cmocka_unit_test(single_examples_with_high_losses_are_no_divergence),
        WITH_NETWORK(slower_threads_give_way_and_the_gradient_keeps_its_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
