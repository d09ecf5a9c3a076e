#include "traffic.h"

#include "config/traits.h"
#include "reference.h"

enum { PAGE_BYTES = 4096, STAGGER_BYTES = 17 * CACHE_LINE_BYTES };

traffic traffic_of(const gradstep_config *config) {
    gradstep_state state = {0};
    gradstep_state_init(&state, config, GRADSTEP_BLOCK);
    traffic flow = {
        .block_bytes =
            {
                [STREAM_M] = state.m_bytes,
                [STREAM_V] = state.v_bytes,
                [STREAM_AVERAGE] = state.average_bytes,
                [STREAM_REMAINDER] = state.remainder_bytes,
                [STREAM_WEIGHTS] = GRADSTEP_BLOCK * reference_element_bytes(config->weights),
                [STREAM_GRADS] = GRADSTEP_BLOCK * reference_element_bytes(config->grads),
                [STREAM_COPY] = GRADSTEP_BLOCK * reference_element_bytes(config->copy),
            },
        .measures_norm = needs_norm(config),
    };
    for (stream_kind array = 0; array < STREAMS; array++) {
        double bytes = (double)flow.block_bytes[array] / (double)GRADSTEP_BLOCK;
        int passes = array == STREAM_COPY ? 1 : 2;
        if (array == STREAM_GRADS) passes = 1 + flow.measures_norm + config->zero_grads;
        flow.moved_bytes += passes * bytes;
        flow.held_bytes += bytes;
        if (array < STATE_STREAMS) flow.state_bytes += bytes;
    }
    return flow;
}

size_t traffic_array_start(stream_kind array, size_t end) {
    static const size_t staggers[STREAMS] = {
        [STREAM_M] = 1,         [STREAM_V] = 2,     [STREAM_AVERAGE] = 3, [STREAM_WEIGHTS] = 0,
        [STREAM_REMAINDER] = 4, [STREAM_GRADS] = 6, [STREAM_COPY] = 5};
    return end + -end % PAGE_BYTES + staggers[array] * STAGGER_BYTES;
}
