#include "timing.h"

#include <math.h>

void mean_add(mean *average, double value) {
    if (!(value > 0)) return;
    average->log_sum += log(value);
    average->count++;
}

double mean_value(mean average) {
    return average.count ? exp(average.log_sum / (double)average.count) : NAN;
}

void timing_add(timing *time, const result_row *row) {
    if (!row) return;
    mean_add(&time->ns, row->ns_per_param);
    mean_add(&time->low, row->ns_low);
    mean_add(&time->high, row->ns_high);
}

timing timing_of(const result_row *row) {
    timing time = {0};
    timing_add(&time, row);
    return time;
}

double timing_ratio(timing other, timing base) {
    double ratio = mean_value(other.ns) / mean_value(base.ns);
    bool overlap = mean_value(other.low) <= mean_value(base.high) &&
                   mean_value(base.low) <= mean_value(other.high);
    return overlap || fmax(ratio, 1 / ratio) <= 1 + NOISE_PERCENT / 100.0 ? 1 : ratio;
}

static bool is_longer_throughout(timing a, timing b) {
    const double margin = 1 + NOISE_PERCENT / 100.0;
    return mean_value(a.low) > margin * mean_value(b.low) &&
           mean_value(a.ns) > margin * mean_value(b.ns) &&
           mean_value(a.high) > margin * mean_value(b.high);
}

double timing_ratio_interleaved(timing other, timing base) {
    bool differ = is_longer_throughout(other, base) || is_longer_throughout(base, other);
    return differ ? mean_value(other.ns) / mean_value(base.ns) : timing_ratio(other, base);
}

bool timing_is_noisy(timing time) {
    return mean_value(time.high) - mean_value(time.low) > 0.2 * mean_value(time.ns);
}
