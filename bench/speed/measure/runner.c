#include "measure/runner.h"

#include <stdlib.h>
#include <string.h>

#include "cases/traffic.h"
#include "cli.h"
#include "machine/ranks.h"
#include "progress.h"

static double seconds_waited;

double runner_seconds_waited(void) { return seconds_waited; }

static int exchange_norm(void *context, uint64_t *sums, size_t count) {
    (void)context;
    double start = progress_clock_seconds();
    ranks_add(sums, count);
    seconds_waited += progress_clock_seconds() - start;
    return 0;
}

static gradstep_plugin_status as_plugin_status(gradstep_status status) {
    return status == GRADSTEP_OK ? GRADSTEP_PLUGIN_OK : GRADSTEP_PLUGIN_FAILED;
}

/* The library hands out its average without a length, so the tensors are kept beside it. */
typedef struct {
    gradstep_optimizer *optimizer;
    const gradstep_tensor *tensors;
} library_run;

static void library_destroy(void *run) {
    gradstep_destroy(((library_run *)run)->optimizer);
    free(run);
}

static gradstep_plugin_status library_create(const gradstep_config *config,
                                             const gradstep_tensor *tensors, size_t tensor_count,
                                             void **out) {
    gradstep_optimizer *optimizer = NULL;
    if (gradstep_create(config, tensors, tensor_count, &optimizer) != GRADSTEP_OK)
        return GRADSTEP_PLUGIN_FAILED;
    if (ranks_count() > 1) gradstep_set_norm_exchange(optimizer, exchange_norm, NULL);
    library_run *run = *out = cli_allocate(1, sizeof *run);
    *run = (library_run){optimizer, tensors};
    return GRADSTEP_PLUGIN_OK;
}

static gradstep_plugin_status library_step(void *run) {
    return as_plugin_status(gradstep_step(((library_run *)run)->optimizer));
}

static gradstep_plugin_status library_read_average(void *context, size_t tensor, float *average) {
    const library_run *run = context;
    const float *kept = gradstep_get_average(run->optimizer, tensor);
    if (!kept) return GRADSTEP_PLUGIN_FAILED;
    memcpy(average, kept, run->tensors[tensor].count * sizeof *kept);
    return GRADSTEP_PLUGIN_OK;
}

/* A step that only reports bad gradients sets no message. */
static const char *library_error(void) {
    return *gradstep_last_error() ? gradstep_last_error() : "these options overflow the gradients";
}

static const gradstep_plugin library = {.create = library_create,
                                        .step = library_step,
                                        .read_average = library_read_average,
                                        .destroy = library_destroy,
                                        .last_error = library_error};

static bool cannot_share_norm(const runner *own) {
    return own->who.kind == CONTENDER_PLUGIN && ranks_count() > 1 &&
           traffic_of(&own->config).measures_norm;
}

gradstep_plugin_status runner_start(runner *own, const contender *who,
                                    const gradstep_config *config, const shared_buffers *buffers) {
    *own = (runner){.who = *who, .config = *config};
    if (who->kind == CONTENDER_VARIANT) own->who.calls = &library;
    own->config.variant = who->variant;
    if (cannot_share_norm(own)) return GRADSTEP_PLUGIN_DECLINED;
    gradstep_plugin_status status = own->who.calls->create(&own->config, buffers->tensors,
                                                           buffers->tensor_count, &own->optimizer);
    own->is_running = status == GRADSTEP_PLUGIN_OK;
    if (ranks_any(!own->is_running && status != GRADSTEP_PLUGIN_DECLINED))
        return GRADSTEP_PLUGIN_FAILED;
    return ranks_any(!own->is_running) ? GRADSTEP_PLUGIN_DECLINED : GRADSTEP_PLUGIN_OK;
}

void runner_stop(runner *own) {
    if (own->is_running) own->who.calls->destroy(own->optimizer);
    own->is_running = false;
}

const char *runner_error(const runner *own) {
    if (cannot_share_norm(own)) return "a plugin has no way to share the norm among ranks";
    const char *reason = own->who.calls->last_error ? own->who.calls->last_error() : NULL;
    return reason && *reason ? reason : "no reason given";
}

uint32_t runner_threads(const runner *own) {
    gradstep_info info = {.threads = own->config.threads};
    if (own->who.kind == CONTENDER_VARIANT)
        gradstep_get_info(((library_run *)own->optimizer)->optimizer, 0, &info);
    return (uint32_t)ranks_max(info.threads);
}
