#include "measure/runner.h"

#include "cli.h"
#include "machine/ranks.h"
#include "optimizer/thread_count.h"
#include "optimizer/timing.h"
#include "progress.h"
#include "traffic.h"

static double seconds_waited;

double runner_seconds_waited(void) { return seconds_waited; }

static int exchange_norm(void *context, uint64_t *sums, size_t count) {
    (void)context;
    double start = progress_clock_seconds();
    ranks_add(sums, count);
    seconds_waited += progress_clock_seconds() - start;
    return 0;
}

static gradstep_plugin_status library_create(const gradstep_config *config,
                                             const gradstep_tensor *tensors, size_t tensor_count,
                                             void **out) {
    gradstep_optimizer *optimizer = NULL;
    if (gradstep_create(config, tensors, tensor_count, &optimizer) != GRADSTEP_OK)
        return GRADSTEP_PLUGIN_FAILED;
    if (ranks_count() > 1) gradstep_set_norm_exchange(optimizer, exchange_norm, NULL);
    *out = optimizer;
    return GRADSTEP_PLUGIN_OK;
}

static gradstep_plugin_status library_step(void *optimizer) {
    return gradstep_step(optimizer) == GRADSTEP_OK ? GRADSTEP_PLUGIN_OK : GRADSTEP_PLUGIN_FAILED;
}

static void library_destroy(void *optimizer) { gradstep_destroy(optimizer); }

/* A step that only reports bad gradients sets no message. */
static const char *library_error(void) {
    return *gradstep_last_error() ? gradstep_last_error() : "these options overflow the gradients";
}

static const gradstep_plugin library = {.create = library_create,
                                        .step = library_step,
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
    if (cannot_share_norm(own))
        return "a plugin has no way to add up the gradients' norm over the ranks";
    const char *reason = own->who.calls->last_error ? own->who.calls->last_error() : NULL;
    return reason && *reason ? reason : "no reason given";
}

gradstep_info runner_info(const runner *own) {
    gradstep_info info = {.threads = own->config.threads};
    if (own->who.kind == CONTENDER_VARIANT) gradstep_get_info(own->optimizer, 0, &info);
    return info;
}

bool runner_is_settled(const runner *own) {
    return !ranks_any(own->who.kind == CONTENDER_VARIANT &&
                      !gradstep_thread_count_is_settled(own->optimizer));
}

bool runner_has_chosen_loop(const runner *own) {
    return !ranks_any(own->who.kind == CONTENDER_VARIANT &&
                      !gradstep_timing_is_settled(own->optimizer));
}

void runner_hold_threads(const runner *own, uint32_t threads) {
    if (own->who.kind == CONTENDER_VARIANT) gradstep_thread_count_hold(own->optimizer, threads);
}

const float *runner_average(const runner *own, size_t tensor, size_t count, float **copy) {
    if (own->who.kind == CONTENDER_VARIANT) return gradstep_get_average(own->optimizer, tensor);
    *copy = cli_allocate(count, sizeof **copy);
    const gradstep_plugin *calls = own->who.calls;
    return calls->read_average &&
                   calls->read_average(own->optimizer, tensor, *copy) == GRADSTEP_PLUGIN_OK
               ? *copy
               : NULL;
}
