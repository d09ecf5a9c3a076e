/* Chooses among a few ways to take a step, by the times that it is told. It keeps to the best, and
 * now and then looks at another for a few steps. Integers only, as it runs in the host's
 * floating-point mode. */
#ifndef GRADSTEP_CHOICE_H
#define GRADSTEP_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_CANDIDATES = 15 };

typedef struct {
    uint64_t ns, steps;
} tally;

typedef struct {
    uint64_t step_ns; /* when it last ran */
    uint64_t wait_ns; /* from then to its next look */
    uint64_t due_ns;  /* the end of that wait; 0 before its first look */
} candidate;

typedef struct {
    uint32_t best, running; /* the next step is to use `running`, which differs during a look */
    uint32_t count;
    uint32_t stride, countdown;      /* one step in `stride` is timed */
    uint32_t warm_up;                /* steps still to pass before times count */
    uint64_t elapsed_ns;             /* in all steps */
    uint64_t warm_up_ns, fastest_ns; /* of this look */
    tally recent, look;              /* the best's steps, and this look's */
    candidate candidates[MOST_CANDIDATES];
} choice;

/* The last candidate is the best until another proves faster. Order them so that an earlier one has
 * less to lose on a busy machine: when the best slows down, those before it get a look at once. */
void gradstep_choice_start(choice *among, uint32_t count);

/* Ask once before each step. If true, time the step and record it. */
static inline bool choice_wants_time(choice *among) {
    if (among->countdown == 1) return true;
    among->countdown--;
    return false;
}

void gradstep_choice_record(choice *among, uint64_t step_ns);

/* Whether every candidate has been timed. */
bool gradstep_choice_is_settled(const choice *among);

#endif
