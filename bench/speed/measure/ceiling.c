#include "measure/ceiling.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "machine/team.h"
#include "measure/ceiling_loop.h"
#include "platform.h"

/* The build compiles the loops for each vector width, and lists them, narrowest first. */
extern const ceiling_loops CEILING_BUILDS;
static const ceiling_loops *const builds[] = {CEILING_ADDRESSES, NULL};

const ceiling_loops *ceiling_loops_for(gradstep_variant variant) {
    for (size_t i = 0; builds[i]; i++)
        if (strcmp(builds[i]->variant, gradstep_variant_name(variant)) == 0) return builds[i];
    return builds[0];
}

typedef struct {
    const ceiling_loops *loops;
    ceiling_streams streams;
    bool measures_norm;
    uint32_t threads;
    uint64_t params;
    char *state;
    size_t state_bytes;
} ceiling;

typedef struct {
    char *start;
    size_t bytes;
} span;

static span span_of(const ceiling *own, stream_kind array, team_range part) {
    size_t block_bytes = own->streams.block_bytes[array];
    return (span){own->streams.starts[array] + part.begin / GRADSTEP_BLOCK * block_bytes,
                  (part.end - part.begin) * block_bytes / GRADSTEP_BLOCK};
}

static void touch_state(void *context, team_share share) {
    const ceiling *own = context;
    for (stream_kind array = 0; array < STATE_STREAMS; array++) {
        if (own->streams.block_bytes[array] == 0) continue;
        span part = span_of(own, array, team_part(share, own->params));
        memset(part.start, CEILING_FILLER, part.bytes);
    }
}

static char *start_of_line(void *buffer) {
    return buffer ? (char *)buffer - (uintptr_t)buffer % CACHE_LINE_BYTES : NULL;
}

/* Sets the size and, once there is a mapping, the arrays. */
static void lay_out_state(ceiling *own) {
    size_t at = 0;
    for (stream_kind array = 0; array < STATE_STREAMS; array++) {
        if (own->streams.block_bytes[array] == 0) continue;
        at = traffic_array_start(array, at);
        if (own->state) own->streams.starts[array] = own->state + at;
        at += (own->params / GRADSTEP_BLOCK + 1) * own->streams.block_bytes[array];
    }
    own->state_bytes = at;
}

void ceiling_find_plain_arrays(ceiling_streams *streams) {
    bool is_plain = !streams->clears_grads;
    for (stream_kind array = 0; array < STREAMS; array++) {
        if (streams->block_bytes[array] == 0) continue;
        is_plain &= streams->block_bytes[array] == GRADSTEP_BLOCK * sizeof(float);
        if (array != STREAM_GRADS) streams->plain[streams->plain_count++] = streams->starts[array];
    }
    if (!is_plain) streams->plain_count = 0;
}

static gradstep_plugin_status create(const gradstep_config *config, const gradstep_tensor *tensors,
                                     size_t tensor_count, void **out) {
    traffic flow = traffic_of(config);
    ceiling own = {.loops = ceiling_loops_for(gradstep_variant_best()),
                   .streams.clears_grads = config->zero_grads,
                   .measures_norm = flow.measures_norm,
                   .threads = config->threads};
    memcpy(own.streams.block_bytes, flow.block_bytes, sizeof flow.block_bytes);
    for (size_t i = 0; i < tensor_count; i++) own.params += tensors[i].count;
    if (tensor_count > 0) {
        own.streams.starts[STREAM_WEIGHTS] = start_of_line(tensors->weights);
        own.streams.starts[STREAM_GRADS] = start_of_line(tensors->grads);
        own.streams.starts[STREAM_COPY] = start_of_line(tensors->copy);
    }
    lay_out_state(&own);
    if (own.state_bytes > 0 && !(own.state = gradstep_platform_map(own.state_bytes)))
        return GRADSTEP_PLUGIN_FAILED;
    lay_out_state(&own);
    ceiling_find_plain_arrays(&own.streams);
    team_run(own.threads, touch_state, &own);
    *out = memcpy(cli_allocate(1, sizeof own), &own, sizeof own);
    return GRADSTEP_PLUGIN_OK;
}

static void step_share(void *context, team_share share) {
    const ceiling *own = context;
    team_range part = team_part(share, own->params);
    if (own->measures_norm) {
        span grads = span_of(own, STREAM_GRADS, part);
        own->loops->read(grads.start, grads.bytes);
        team_barrier(share);
    }
    own->loops->update(&own->streams, part.begin, part.end);
}

static gradstep_plugin_status step(void *context) {
    ceiling *own = context;
    if (own->params > 0) team_run(own->threads, step_share, own);
    return GRADSTEP_PLUGIN_OK;
}

static void destroy(void *context) {
    ceiling *own = context;
    gradstep_platform_unmap(own->state, own->state_bytes);
    free(own);
}

static const char *last_error(void) { return "no memory for its state"; }

static const gradstep_plugin calls = {
    .create = create, .step = step, .destroy = destroy, .last_error = last_error};
const contender ceiling_contender = {CONTENDER_CEILING, "ceiling", &calls, GRADSTEP_VARIANT_AUTO};
