/* The exponentially weighted average of a series. */
#include "check.h"
#include "random.h"

enum { LENGTH = 300 };

static gradstep_status average_all(double beta, gradstep_start start, const double *samples,
                                   double *averages, size_t count) {
    gradstep_series series;
    ASSERT_OK(gradstep_series_init(&series, beta, start));
    return gradstep_series_average(&series, samples, averages, count);
}

static void draw_samples(double samples[LENGTH]) {
    random_stream random = random_start(0, 0);
    for (size_t i = 0; i < LENGTH; i++) samples[i] = random_between(&random, -10, 30);
}

/* By the definition, as a weighted sum, where the library has a recurrence. */
static double weighted_sum(double beta, gradstep_start start, const double *samples, size_t last) {
    double sum = 0, power = 1;
    for (size_t age = 0; age <= last; age++) {
        sum += (1 - beta) * power * samples[last - age];
        power *= beta;
    }
    if (start == GRADSTEP_START_FIRST) return sum + power * samples[0];
    return start == GRADSTEP_START_CORRECTED ? sum / (1 - power) : sum;
}

TEST(each_start_gives_its_weighted_sum) {
    static const double betas[] = {0, 0.5, 0.98, 0.999};
    double samples[LENGTH], averages[LENGTH];
    draw_samples(samples);
    for (gradstep_start start = 0; start <= GRADSTEP_START_FIRST; start++) {
        for (size_t b = 0; b < COUNT_OF(betas); b++) {
            ASSERT_OK(average_all(betas[b], start, samples, averages, LENGTH));
            for (size_t i = 0; i < LENGTH; i++)
                ASSERT_NEAR(averages[i], weighted_sum(betas[b], start, samples, i), 1e-11);
        }
    }
}

TEST(the_corrected_second_average_is_the_one_worked_by_hand) {
    double averages[2];
    ASSERT_OK(average_all(0.98, GRADSTEP_START_CORRECTED, (double[]){40, 49}, averages, 2));
    ASSERT_NEAR(averages[1], (0.0196 * 40 + 0.02 * 49) / 0.0396, 1e-12);
}

TEST(pieces_in_place_give_the_bits_of_the_whole) {
    for (gradstep_start start = 0; start <= GRADSTEP_START_FIRST; start++) {
        double values[LENGTH], whole[LENGTH];
        draw_samples(values);
        values[1] = values[6] = NAN;
        ASSERT_OK(average_all(0.9, start, values, whole, LENGTH));
        gradstep_series series;
        ASSERT_OK(gradstep_series_init(&series, 0.9, start));
        for (size_t at = 0, length = 0; at < LENGTH; at += length++)
            ASSERT_OK(gradstep_series_average(&series, values + at, values + at, length));
        assert_memory_equal(values, whole, sizeof whole);
    }
}

TEST(a_gap_repeats_the_last_average_and_ages_nothing) {
    static const double gaps[] = {NAN, INFINITY, -INFINITY};
    for (gradstep_start start = 0; start <= GRADSTEP_START_FIRST; start++) {
        double dense[2], gapped[5];
        ASSERT_OK(average_all(0.9, start, (double[]){3, 5}, dense, 2));
        for (size_t i = 0; i < COUNT_OF(gaps); i++) {
            const double samples[] = {gaps[i], 3, gaps[i], gaps[i], 5};
            assert_int_equal(average_all(0.9, start, samples, gapped, 5),
                             isnan(gaps[i]) ? GRADSTEP_OK : GRADSTEP_NONFINITE);
            assert_true(isnan(gapped[0]));
            for (size_t j = 1; j < 5; j++) ASSERT_EXACTLY(gapped[j], dense[j / 4]);
        }
    }
}

TEST(bad_arguments_leave_the_series_as_it_was) {
    gradstep_series series = {0};
    double values[] = {1, 2, 3};
    ASSERT_INVALID(gradstep_series_average(&series, values, values, 3), "gradstep_series_init");
    ASSERT_OK(gradstep_series_init(&series, 0.5, GRADSTEP_START_ZERO));
    ASSERT_INVALID(gradstep_series_init(NULL, 0.5, GRADSTEP_START_ZERO), "NULL");
    ASSERT_INVALID(gradstep_series_init(&series, 1, GRADSTEP_START_ZERO), "beta");
    ASSERT_INVALID(gradstep_series_init(&series, -0.1, GRADSTEP_START_ZERO), "beta");
    ASSERT_INVALID(gradstep_series_init(&series, NAN, GRADSTEP_START_ZERO), "beta");
    ASSERT_INVALID(gradstep_series_init(&series, 0.9, (gradstep_start)77), "77");
    ASSERT_INVALID(gradstep_series_average(NULL, values, values, 3), "NULL");
    ASSERT_INVALID(gradstep_series_average(&series, NULL, values, 3), "NULL");
    ASSERT_INVALID(gradstep_series_average(&series, values, NULL, 3), "NULL");
    ASSERT_INVALID(gradstep_series_average(&series, values, values + 1, 2), "overlap");
    ASSERT_OK(gradstep_series_average(&series, values, values + 1, 1));
    ASSERT_EXACTLY(values[1], 0.5);
}

int run_series(void) {
    const struct CMUnitTest series[] = {
        cmocka_unit_test(each_start_gives_its_weighted_sum),
        cmocka_unit_test(the_corrected_second_average_is_the_one_worked_by_hand),
        cmocka_unit_test(pieces_in_place_give_the_bits_of_the_whole),
        cmocka_unit_test(a_gap_repeats_the_last_average_and_ages_nothing),
        cmocka_unit_test(bad_arguments_leave_the_series_as_it_was),
    };
    return cmocka_run_group_tests(series, NULL, NULL);
}
