#include "workload.h"

#include "cli.h"

const char *workload_add(workload *list, uint64_t count, uint64_t repeats) {
    if (count == 0) return NULL;
    if (repeats > WORKLOAD_MAX_TENSORS - list->tensor_count) return "more than a million tensors";
    if (repeats > (WORKLOAD_MAX_PARAMS - list->params) / count) return "more than 2^44 parameters";
    list->params += count * repeats;
    for (; repeats > 0; repeats--) {
        list->counts =
            cli_make_room(list->counts, list->tensor_count, &list->capacity, sizeof count);
        list->counts[list->tensor_count++] = count;
    }
    return NULL;
}

workload workload_flat(uint64_t params) {
    workload flat = {0};
    workload_add(&flat, params, 1);
    snprintf(flat.label, sizeof flat.label, "%.32s", text_size(params).text);
    return flat;
}
