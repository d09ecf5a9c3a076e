#include "measure/buffers.h"

#include <stdatomic.h>

#include "cli.h"
#include "machine/ranks.h"
#include "machine/team.h"
#include "platform.h"
#include "traffic.h"

/* Where a cut through the whole model falls in a tensor that starts at `first`. */
static uint64_t cut_in_tensor(uint64_t cut, uint64_t first, uint64_t count) {
    if (cut <= first) return 0;
    return cut >= first + count ? count : (cut - first) / GRADSTEP_BLOCK * GRADSTEP_BLOCK;
}

static void take_shard(shared_buffers *buffers) {
    const workload *whole = buffers->whole;
    uint64_t from = whole->params * ranks_index() / ranks_count();
    uint64_t to = whole->params * (ranks_index() + 1) / ranks_count();
    uint64_t first = 0;
    for (size_t i = 0; i < whole->tensor_count; first += whole->counts[i++]) {
        uint64_t begin = cut_in_tensor(from, first, whole->counts[i]);
        uint64_t end = cut_in_tensor(to, first, whole->counts[i]);
        if (begin == end) continue;
        buffers->tensors[buffers->tensor_count++] =
            (gradstep_tensor){.count = end - begin, .id = (uint32_t)i + 1, .offset = begin};
        buffers->params += end - begin;
    }
}

/* Sets the size and, once there are pages, the tensors' buffers. */
static void lay_out(shared_buffers *buffers, bool unaligned) {
    traffic flow = traffic_of(buffers->config);
    size_t at = 0;
    for (stream_kind array = STATE_STREAMS; array < STREAMS; array++) {
        size_t element_bytes = flow.block_bytes[array] / GRADSTEP_BLOCK;
        if (element_bytes == 0) continue;
        at = traffic_array_start(array, at);
        for (size_t i = 0; i < buffers->tensor_count; i++) {
            gradstep_tensor *tensor = &buffers->tensors[i];
            at += -at % CACHE_LINE_BYTES + (unaligned ? element_bytes : 0);
            void *start = buffers->pages ? (char *)buffers->pages + at : NULL;
            if (array == STREAM_WEIGHTS) tensor->weights = start;
            if (array == STREAM_GRADS) tensor->grads = start;
            if (array == STREAM_COPY) tensor->copy = start;
            at += tensor->count * element_bytes;
        }
        at += flow.block_bytes[array];
    }
    buffers->bytes = at;
}

bool buffers_open(shared_buffers *buffers, const workload *whole, const gradstep_config *config,
                  bool unaligned) {
    *buffers =
        (shared_buffers){.tensors = cli_allocate(whole->tensor_count, sizeof(gradstep_tensor)),
                         .whole = whole,
                         .config = config,
                         .threads = 1};
    take_shard(buffers);
    lay_out(buffers, unaligned);
    buffers->pages = gradstep_platform_map(buffers->bytes);
    lay_out(buffers, unaligned);
    return buffers->pages != NULL;
}

void buffers_close(shared_buffers *buffers) {
    gradstep_platform_unmap(buffers->pages, buffers->bytes);
    free(buffers->tensors);
}

typedef struct {
    const shared_buffers *buffers;
    block_task *task;
    const void *context;
    _Atomic uint64_t sum;
} block_work;

static void run_share(void *context, team_share share) {
    block_work *work = context;
    team_range own = team_part(share, work->buffers->params);
    uint64_t first = 0, sum = 0;
    for (const gradstep_tensor *tensor = work->buffers->tensors; first < own.end;
         first += tensor++->count) {
        size_t end = cut_in_tensor(own.end, first, tensor->count);
        for (size_t at = cut_in_tensor(own.begin, first, tensor->count); at < end;
             at += GRADSTEP_BLOCK) {
            size_t count = end - at < GRADSTEP_BLOCK ? end - at : GRADSTEP_BLOCK;
            sum += work->task(work->context, (block){tensor, at, count});
        }
    }
    work->sum += sum;
}

uint64_t buffers_each_block(const shared_buffers *buffers, block_task *task, const void *context) {
    block_work work = {buffers, task, context, 0};
    team_run(buffers->threads, run_share, &work);
    return work.sum;
}
