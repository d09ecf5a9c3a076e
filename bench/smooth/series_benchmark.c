/* Times the library's series average on a million samples, in each of its three starts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "progress.h"
#include "random.h"
#include "smooth.h"

enum { SAMPLES = 1000000, ROUNDS = 20 };

static double fastest_ns_per_sample(gradstep_start start, const double *samples, double *averages) {
    double fastest = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        gradstep_series series;
        double began = progress_clock_seconds();
        cli_require(gradstep_series_init(&series, 0.98, start));
        cli_require(gradstep_series_average(&series, samples, averages, SAMPLES));
        fastest = fmin(fastest, progress_clock_seconds() - began);
    }
    return fastest * 1e9 / (double)SAMPLES;
}

int main(void) {
    cli_begin("series-benchmark");
    double *samples = cli_allocate(SAMPLES, sizeof *samples);
    double *averages = cli_allocate(SAMPLES, sizeof *averages);
    random_stream random = random_start(1, 0);
    for (size_t i = 0; i < SAMPLES; i++) samples[i] = random_bell(&random);

    for (gradstep_start start = 0; start_names[start]; start++)
        printf("start=%s: %.2f ns a sample\n", start_names[start],
               fastest_ns_per_sample(start, samples, averages));
    free(samples);
    free(averages);
    return cli_end(0);
}
