#include "change.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A trimmed mean's error comes from the variance of the values clamped to the part that is kept. */
change change_estimate(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    size_t cut = (count + 2) / 5, kept = count - 2 * cut;
    double sum = 0, clamped_sum = 0, clamped_squares = 0;
    for (size_t i = 0; i < count; i++) {
        double clamped = fmin(fmax(values[i], values[cut]), values[count - 1 - cut]);
        if (i >= cut && i < count - cut) sum += values[i];
        clamped_sum += clamped;
        clamped_squares += clamped * clamped;
    }
    double n = (double)count;
    double variance = fmax(0, clamped_squares - clamped_sum * clamped_sum / n) / fmax(1, n - 1);
    return (change){sum / (double)kept, sqrt(variance * n) / (double)kept};
}

double change_scatter(double *distances, size_t count) {
    const double median_distance_of_unit_normal = 0.6745;
    qsort(distances, count, sizeof *distances, compare_doubles);
    return distances[count / 2] / median_distance_of_unit_normal;
}
