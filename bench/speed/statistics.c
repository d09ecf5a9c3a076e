#include "statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "robust.h"

/* How many samples to leave out at each end. Each falls below the true median like a fair coin. */
static size_t samples_outside(size_t count) {
    double chance = ldexp(1, -(int)count), tail = chance;
    for (size_t below = 1;; below++) {
        chance *= (double)(count + 1 - below) / (double)below;
        tail += chance;
        if (tail > 0.025) return below - 1;
    }
}

estimate statistics_median(const double *samples, size_t count) {
    double *sorted = memcpy(cli_allocate(count, sizeof *sorted), samples, count * sizeof *sorted);
    robust_sort(sorted, count);
    size_t outside = samples_outside(count);
    estimate found = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[outside],
                      sorted[count - 1 - outside]};
    free(sorted);
    return found;
}

double statistics_ratio(const double *a, const double *b, size_t count) {
    double *ratios = cli_allocate(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++) ratios[i] = a[i] / b[i];
    double median = statistics_median(ratios, count).median;
    free(ratios);
    return median;
}
