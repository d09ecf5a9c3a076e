#include "optimizer/thread_count.h"

#include "optimizer/shares.h"
#include "optimizer/team.h"

#include <stdlib.h>

/* A step's size is the base-2 logarithm of its work. Each size has its own choice, so that tensors
 * can sit out steps in any pattern. These bounds only say where there is nothing to find out. */
enum {
    /* 32 KiB of traffic takes no longer than starting and joining another core. */
    SMALLEST_SHARE = 15,
    /* 1 GiB outlasts several of a busy machine's time slices, and stays with the threads that first
     * touched its pages. */
    LARGE_STEP = 30,
    MEASURED_SIZES = LARGE_STEP - SMALLEST_SHARE - 1
};
_Static_assert(MEASURED_SIZES + 1 <= MOST_CANDIDATES, "each size can have one candidate more");

static uint32_t size_of(uint64_t work) { return 63 - (uint32_t)__builtin_clzll(work | 1); }

static uint32_t size_with_grads(const gradstep_optimizer *optimizer) {
    if (!optimizer->due_is_stale) return size_of(optimizer->due.work);
    uint64_t work = 0;
    for (size_t i = 0; i < optimizer->tensor_count; i++)
        if (optimizer->tensors[i].whole.grads) work += gradstep_shares_work(optimizer, i);
    return size_of(work);
}

static uint32_t shares_of_candidate(const gradstep_optimizer *optimizer, uint32_t index) {
    return (uint32_t)smaller((size_t)1 << index, optimizer->team);
}

static uint32_t most_shares(const gradstep_optimizer *optimizer, uint32_t size) {
    if (size >= LARGE_STEP) return optimizer->team;
    return size > SMALLEST_SHARE ? shares_of_candidate(optimizer, size - SMALLEST_SHARE) : 1;
}

static choice *choice_for(const gradstep_optimizer *optimizer, uint32_t size) {
    if (optimizer->held_threads || size >= LARGE_STEP || most_shares(optimizer, size) == 1)
        return NULL;
    return &optimizer->choices[size - SMALLEST_SHARE - 1];
}

static uint32_t best_shares(const gradstep_optimizer *optimizer, uint32_t size) {
    const choice *among = choice_for(optimizer, size);
    if (among) return shares_of_candidate(optimizer, among->best);
    uint32_t most = most_shares(optimizer, size);
    return optimizer->held_threads ? (uint32_t)smaller(optimizer->held_threads, most) : most;
}

static void start_choices(gradstep_optimizer *optimizer) {
    for (uint32_t size = SMALLEST_SHARE + 1; size < LARGE_STEP; size++) {
        uint32_t last = 0;
        while (shares_of_candidate(optimizer, last) < most_shares(optimizer, size)) last++;
        gradstep_choice_start(&optimizer->choices[size - SMALLEST_SHARE - 1], last + 1);
    }
}

static gradstep_status set_team(gradstep_optimizer *optimizer, uint32_t team) {
    position *all = calloc((size_t)team + 1, sizeof *all);
    position *due = calloc((size_t)team + 1, sizeof *due);
    choice *choices = team > 1 ? malloc(MEASURED_SIZES * sizeof *choices) : NULL;
    bool has_memory = all && due && (choices || team == 1);
    free(has_memory ? optimizer->all.cuts : all);
    free(has_memory ? optimizer->due.cuts : due);
    free(has_memory ? optimizer->choices : choices);
    if (!has_memory) return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for the threads' shares");
    optimizer->team = team;
    optimizer->all.cuts = all;
    optimizer->all.shares = 0;
    optimizer->due.cuts = due;
    optimizer->choices = choices;
    if (team > 1) start_choices(optimizer);
    return GRADSTEP_OK;
}

static uint32_t team_for(gradstep_optimizer *optimizer, uint32_t threads) {
    /* Small optimizers start no threads, and are spared the look at the container's quota. */
    if (size_of(optimizer->all.work) <= SMALLEST_SHARE) return 1;
    if (threads > 0) return gradstep_team_size(threads);
    if (optimizer->default_team == 0) optimizer->default_team = gradstep_team_size(0);
    return optimizer->default_team;
}

gradstep_status gradstep_thread_count_limit(gradstep_optimizer *optimizer, uint32_t threads) {
    uint32_t team = team_for(optimizer, threads);
    gradstep_status status = team == optimizer->team ? GRADSTEP_OK : set_team(optimizer, team);
    if (status == GRADSTEP_OK) gradstep_thread_count_apply(optimizer);
    return status;
}

void gradstep_thread_count_apply(gradstep_optimizer *optimizer) {
    uint32_t size = size_of(optimizer->due.work);
    choice *among = optimizer->choice = choice_for(optimizer, size);
    uint32_t shares =
        among ? shares_of_candidate(optimizer, among->running) : best_shares(optimizer, size);
    gradstep_shares_cut(optimizer, shares, &optimizer->due);
    uint32_t of_all = best_shares(optimizer, size_of(optimizer->all.work));
    if (of_all != optimizer->all.shares) gradstep_shares_cut(optimizer, of_all, &optimizer->all);
}

void gradstep_thread_count_record(gradstep_optimizer *optimizer, uint64_t step_ns) {
    choice *among = optimizer->choice;
    uint32_t best = among->best, running = among->running;
    /* A team ends its last step while the caller reads the clock, so that part goes untimed. */
    const uint64_t hidden_ns = 100;
    gradstep_choice_record(among, running > 0 ? step_ns + hidden_ns : step_ns);
    if (among->best != best || among->running != running) gradstep_thread_count_apply(optimizer);
}

uint32_t gradstep_thread_count_chosen(const gradstep_optimizer *optimizer) {
    return gradstep_team_threads(best_shares(optimizer, size_with_grads(optimizer)));
}

bool gradstep_thread_count_is_settled(const gradstep_optimizer *optimizer) {
    const choice *among = choice_for(optimizer, size_with_grads(optimizer));
    return !among || gradstep_team_threads(optimizer->team) == 1 ||
           gradstep_choice_is_settled(among);
}

void gradstep_thread_count_hold(gradstep_optimizer *optimizer, uint32_t threads) {
    optimizer->held_threads = threads;
    gradstep_thread_count_apply(optimizer);
}
