#include "robust.h"

#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void robust_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}

double robust_median(double *values, size_t count) {
    robust_sort(values, count);
    return values[count / 2];
}

double robust_mean(double *values, size_t count) {
    robust_sort(values, count);
    size_t cut = (count + 2) / 5;
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++) sum += values[i];
    return sum / (double)(count - 2 * cut);
}

double robust_scatter(double *distances, size_t count) {
    const double median_distance_of_unit_normal = 0.6745;
    return robust_median(distances, count) / median_distance_of_unit_normal;
}
