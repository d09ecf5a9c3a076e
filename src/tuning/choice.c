#include "tuning/choice.h"

enum {
    /* After a change, the first steps wake threads and move data between caches. */
    WARM_UP_STEPS = 2,
    LOOK_STEPS = 16,
    HOPELESS_STEPS = 4, /* a look ends early once it is this many of the best's steps behind */
    WINNING_PERCENT = 2,
    ALARMING_PERCENT = 5,

    /* The best is judged by its mean over several of the system's time slices, since a busy machine
     * leaves most steps fast and stalls a few. */
    RECENT_NS = 50 * 1000 * 1000,
    RECENT_TIMINGS = 512,

    /* Waits lengthen until they are this many times what the looks lose. They do so by stages, or
     * one stall would put a good candidate out of use for minutes. */
    WAIT_PER_LOSS = 400,
    WAIT_GROWTH = 8,
    /* A look also costs what no step shows: threads spin for milliseconds after it. */
    STEADY_WAIT_NS = 250 * 1000 * 1000
};

static uint64_t at_least(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t at_most(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t mean_ns(tally of) { return of.ns / of.steps; }

static void change_to(choice *among, uint32_t next) {
    among->running = next;
    among->warm_up = WARM_UP_STEPS;
    among->warm_up_ns = 0;
    among->fastest_ns = UINT64_MAX;
    among->look = (tally){0};
    among->stride = 1;
}

void gradstep_choice_start(choice *among, uint32_t count) {
    *among = (choice){.count = count, .best = count - 1, .countdown = 1};
    change_to(among, among->best);
}

/* The wait that makes up for steps which the best could have taken. */
static uint64_t wait_for(const choice *among, tally spent) {
    uint64_t lost_ns = spent.ns - at_most(spent.ns, spent.steps * mean_ns(among->recent));
    return lost_ns * WAIT_PER_LOSS * (among->count - 1);
}

static void put_off(choice *among, uint32_t loser, uint64_t step_ns, tally spent) {
    candidate *own = &among->candidates[loser];
    uint64_t grown_ns = WAIT_GROWTH * at_least(own->wait_ns, LOOK_STEPS * mean_ns(among->recent));
    own->step_ns = step_ns;
    own->wait_ns = at_most(grown_ns, at_least(wait_for(among, spent), STEADY_WAIT_NS));
    own->due_ns = among->elapsed_ns + own->wait_ns;
}

static void end_lost_look(choice *among) {
    uint64_t steps = among->look.steps + WARM_UP_STEPS;
    /* No stall explains the fastest step of a safer candidate, so that loss needs no stages. */
    uint64_t *wait_ns = &among->candidates[among->running].wait_ns;
    if (among->running < among->best)
        *wait_ns = at_least(*wait_ns, wait_for(among, (tally){steps * among->fastest_ns, steps}));
    put_off(among, among->running, mean_ns(among->look),
            (tally){among->look.ns + among->warm_up_ns, steps});
    change_to(among, among->best);
}

static void record_look(choice *among, uint64_t step_ns) {
    tally look = among->look = (tally){among->look.ns + step_ns, among->look.steps + 1};
    uint64_t best_ns = mean_ns(among->recent);
    if (look.steps < LOOK_STEPS && look.ns <= (look.steps + HOPELESS_STEPS) * best_ns) return;

    if (100 * look.ns < (100 - WINNING_PERCENT) * look.steps * best_ns) {
        tally of_loser = among->recent;
        among->recent = look;
        put_off(among, among->best, best_ns, of_loser);
        among->best = among->running;
    } else {
        end_lost_look(among);
    }
}

static bool deserves_look(const choice *among, uint32_t other, uint64_t best_ns) {
    const candidate *own = &among->candidates[other];
    if (other < among->best && 100 * best_ns > (100 + ALARMING_PERCENT) * own->step_ns) return true;
    return other != among->best && among->elapsed_ns >= own->due_ns;
}

static void record_best(choice *among, uint64_t step_ns) {
    tally *recent = &among->recent;
    *recent = (tally){recent->ns + step_ns * among->stride, recent->steps + among->stride};
    if (recent->steps < LOOK_STEPS) return;
    if (recent->ns > RECENT_NS && recent->steps / 2 >= LOOK_STEPS) {
        *recent = (tally){mean_ns(*recent) * (recent->steps / 2), recent->steps / 2};
        /* The longer it has been the best, the sooner it gets another look should it lose. */
        among->candidates[among->best].wait_ns /= 2;
    }
    /* A new best is watched closely, as its look may have fallen between two stalls. */
    among->stride = 1 + (uint32_t)at_most(recent->steps / RECENT_TIMINGS, UINT16_MAX);

    uint64_t best_ns = mean_ns(*recent);
    for (uint32_t other = 0; other < among->count && among->running == among->best; other++)
        if (deserves_look(among, other, best_ns)) change_to(among, other);
}

void gradstep_choice_record(choice *among, uint64_t step_ns) {
    step_ns = at_least(step_ns, 1); /* a coarse clock may not have moved */
    among->elapsed_ns += step_ns * among->stride;
    among->fastest_ns = at_most(among->fastest_ns, step_ns);
    if (among->warm_up > 0) {
        among->warm_up--;
        among->warm_up_ns += step_ns;
    } else if (among->running == among->best) {
        record_best(among, step_ns);
    } else {
        record_look(among, step_ns);
    }
    among->countdown = among->stride;
}

bool gradstep_choice_is_settled(const choice *among) {
    for (uint32_t i = 0; i < among->count; i++)
        if (i != among->best && among->candidates[i].due_ns == 0) return false;
    return true;
}
