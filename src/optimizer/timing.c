#include "optimizer/timing.h"

#include "optimizer/optimizer.h"
#include "optimizer/team.h"
#include "optimizer/thread_count.h"

/* Below this work a clock can't tell the forms apart. */
enum { LEAST_TRIAL_WORK = 1 << 14, LONG_STEPS_WORK = 1 << 24, TRIAL_ROUNDS = 4 };
/* The best form changes with the load on a core's sibling, so trials are repeated. The wait makes
 * up for their slower forms, and its fixed part for their timing. */
enum { WAIT_PER_TRIAL_STEP = 128, FIXED_WAIT_NS = 20 * 1000 * 1000 };

static bool is_trials_step(const gradstep_optimizer *optimizer) {
    return optimizer->trial_work == optimizer->due.work &&
           optimizer->trial_shares == optimizer->due.shares;
}

static bool needs_trial(const gradstep_optimizer *optimizer) {
    if (optimizer->ticks < optimizer->next_trial_tick) return false;
    return optimizer->due.work >= LEAST_TRIAL_WORK &&
           optimizer->groups->loop == GRADSTEP_LOOP_AUTO && optimizer->kernels->lanes > 1;
}

/* Where the caller can have no threads, times would say nothing about them. */
static bool has_thread_choice(const gradstep_optimizer *optimizer) {
    return optimizer->choice && gradstep_team_threads(optimizer->team) > 1;
}

static bool is_choosing_threads(const gradstep_optimizer *optimizer) {
    const choice *among = optimizer->choice;
    return has_thread_choice(optimizer) &&
           (among->running != among->best || !gradstep_choice_is_settled(among));
}

/* Ends the trial, finished or not. The next is for steps like this one. */
static void plan_next_trial(gradstep_optimizer *optimizer, uint64_t further_steps) {
    optimizer->next_trial_tick =
        optimizer->ticks + (uint64_t)WAIT_PER_TRIAL_STEP * optimizer->trial.timings + further_steps;
    optimizer->trial = (loop_trial){.is_brief = optimizer->due.work >= LONG_STEPS_WORK};
    optimizer->trial_work = optimizer->due.work;
    optimizer->trial_shares = optimizer->due.shares;
}

timing gradstep_timing_begin(gradstep_optimizer *optimizer, bool is_whole_step) {
    if (is_whole_step && needs_trial(optimizer) && !is_choosing_threads(optimizer)) {
        if (is_trials_step(optimizer)) {
            forget_calls(optimizer);
            return TIMED_FOR_FORM;
        }
        plan_next_trial(optimizer, 0);
    }
    return optimizer->choice && choice_wants_time(optimizer->choice) && has_thread_choice(optimizer)
               ? TIMED_FOR_THREADS
               : UNTIMED;
}

void gradstep_timing_record(gradstep_optimizer *optimizer, timing purpose, uint64_t step_ns) {
    if (purpose == TIMED_FOR_THREADS) {
        gradstep_thread_count_record(optimizer, step_ns);
        return;
    }
    forget_calls(optimizer);
    loop_trial *trial = &optimizer->trial;
    gradstep_loop_trial_record(trial, step_ns);
    if (loop_trial_rounds(trial) < TRIAL_ROUNDS) return;
    optimizer->form = gradstep_loop_trial_winner(trial);
    plan_next_trial(optimizer, FIXED_WAIT_NS / (step_ns + 1));
}

bool gradstep_timing_is_settled(const gradstep_optimizer *optimizer) {
    return !is_choosing_threads(optimizer) && !needs_trial(optimizer);
}
