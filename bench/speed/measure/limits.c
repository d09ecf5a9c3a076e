#include "measure/limits.h"

#include <math.h>

/* For one parameter. */
typedef struct {
    double products, roots, quotients, stores;
} operations;

/* Only products count: some cores have other units for sums and comparisons. Each rule's include
 * the square of the gradient, by which a step looks for bad ones. */
static operations count_operations(const contest *in, double fma_root_share) {
    static const double products[] = {
        [GRADSTEP_SGD] = 2,     [GRADSTEP_MOMENTUM] = 3, [GRADSTEP_HEAVY_BALL] = 4,
        [GRADSTEP_RMSPROP] = 4, [GRADSTEP_ADAGRAD] = 3,  [GRADSTEP_ADAM] = 5,
        [GRADSTEP_ADAMW] = 5,   [GRADSTEP_LION] = 3,     [GRADSTEP_EMA] = 2};
    const double products_in_root = 9;
    const gradstep_config *config = &in->config;
    bool has_root = in->flow.block_bytes[STREAM_V] > 0;
    operations count = {.roots = has_root * (1 - fma_root_share), .quotients = has_root};
    count.products = config->rule < sizeof products / sizeof *products ? products[config->rule] : 0;
    count.products += products_in_root * fma_root_share + config->nesterov +
                      (config->weight_decay != 0) + (config->grad_scale != 1) +
                      (config->average != 0) + (config->clip_norm != 0) + in->flow.measures_norm;
    for (stream_kind array = 0; array < STREAMS; array++)
        if (array != STREAM_GRADS || config->zero_grads)
            count.stores += (double)in->flow.block_bytes[array] / (GRADSTEP_BLOCK * sizeof(float));
    return count;
}

void limits_add(result_row *row, const contest *in, const bench_case *one) {
    row->ghz = contest_median(in, one, SAMPLE(cores.ghz)).value;
    row->cycles_per_param = row->ns_per_param * row->ghz;
    row->fma_cycles = 1e9 * row->ghz * contest_median(in, one, SAMPLE(cores.fma_seconds)).value;
    row->root_cycles = 1e9 * row->ghz * contest_median(in, one, SAMPLE(cores.root_seconds)).value;
    row->quotient_cycles =
        1e9 * row->ghz * contest_median(in, one, SAMPLE(cores.quotient_seconds)).value;

    /* All of these are shares of the step's time, paired within rounds. */
    operations count = count_operations(in, one->chosen.fma_roots / 4.0);
    double each = (double)row->params / (double)row->ranks;
    double region = contest_median_share(in, one, SAMPLE(cores.region_seconds)).value;
    /* A plugin doesn't say when it stays on one thread, but then it beats the start of a team. */
    if (one->who.kind == CONTENDER_PLUGIN && region > 1) {
        each *= (double)row->threads_used;
        region = 0;
    }
    double calls = contest_median_share(in, one, SAMPLE(cores.call_seconds)).value;
    double roots = count.roots * contest_median_divided_share(in, one, SAMPLE(cores.root_seconds));
    double quotients =
        count.quotients * contest_median_divided_share(in, one, SAMPLE(cores.quotient_seconds));
    double products =
        count.products * contest_median_divided_share(in, one, SAMPLE(cores.fma_seconds));
    double stores =
        count.stores * contest_median_divided_share(in, one, SAMPLE(cores.store_seconds));

    /* The ceiling starts its threads too. */
    const struct {
        const char *name;
        double fraction;
    } limits[] = {{"memory", row->ceiling_fraction},
                  {"divider", region + each * (roots + quotients)},
                  {"arithmetic", region + each * fmax(products, stores)}};
    row->limit_fraction = 0;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (!(limits[i].fraction > row->limit_fraction)) continue;
        row->limit = limits[i].name;
        row->limit_fraction = limits[i].fraction;
    }
    if (row->limit_fraction - region >= region + calls) return;
    row->limit = "overhead";
    row->limit_fraction = fmax(row->limit_fraction, region + calls);
}
