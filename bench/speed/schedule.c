#include "schedule.h"

#include <signal.h>

#include "cli.h"
#include "progress.h"
#include "ranks.h"
#include "visit.h"

enum { DEFAULT_REPETITIONS = 10, MOST_PASSES = 5, FEWEST_PASSES = 3 };

/* On a slow or a very large machine, the default sweep drops its last passes to end by then. */
static const double sweep_seconds = 150;

static volatile sig_atomic_t is_interrupted;

static void note_signal(int number) {
    (void)number;
    is_interrupted = 1;
}

static bool should_stop(void) { return ranks_any(is_interrupted); }

/* Roughly in seconds; only the proportions matter, for the time left. */
static double visit_cost(const heat *race, uint32_t rounds, const options *asked) {
    const double seconds_per_byte = 4e-11, steps_to_set_up = 4, steps_to_check = 8;
    double step = seconds_per_byte * race->flow.moved_bytes * (double)race->workload->params;
    double contenders = 1;
    for (size_t i = 0; i < race->entry_count; i++)
        contenders += race->entries[i].who.kind != CONTENDER_CEILING;
    double steps = rounds + steps_to_set_up + steps_to_check / MOST_PASSES;
    return contenders * (steps * step + 1.5 * rounds * asked->min_seconds);
}

/* The library promises the same bits from every variant and thread count. */
static void compare_checksums(const plan *sweep, heat *race) {
    const entry *first = NULL;
    for (heat *other = sweep->heats; other <= race; other++) {
        if (other->workload != race->workload || other->spec_number != race->spec_number) continue;
        for (entry *one = other->entries; one < other->entries + other->entry_count; one++) {
            if (one->who.kind != CONTENDER_VARIANT || one->status != ENTRY_RACING) continue;
            if (!first) first = one;
            if (one->checksum != first->checksum)
                heat_retire(other, one, ENTRY_FAILED,
                            "its bits differ from an earlier variant's or team's");
        }
    }
}

static bool has_failures(const plan *sweep) {
    for (const heat *race = sweep->heats; race < sweep->heats + sweep->heat_count; race++)
        for (size_t i = 0; i < race->entry_count; i++)
            if (race->entries[i].status == ENTRY_FAILED) return true;
    return false;
}

static bool run_pass(plan *sweep, const options *asked, const machine *host, uint32_t pass,
                     uint32_t passes, uint32_t rounds) {
    double total = 0, done = 0;
    for (size_t i = 0; i < sweep->heat_count; i++)
        total += visit_cost(&sweep->heats[i], rounds, asked);
    for (heat *race = sweep->heats; race < sweep->heats + sweep->heat_count; race++) {
        if (ranks_index() == 0)
            progress_show((pass + done / total) / passes, "pass %u of %u: %s, %s", pass + 1, passes,
                          race->workload->label, race->spec);
        if (!visit_heat(race, rounds, asked, host, should_stop)) return false;
        if (pass == 0) compare_checksums(sweep, race);
        if (should_stop()) {
            if (ranks_index() == 0) cli_error("interrupted: keeping the repetitions so far");
            return false;
        }
        done += visit_cost(race, rounds, asked);
    }
    return true;
}

bool schedule_run(plan *sweep, const options *asked, const machine *host) {
    signal(SIGINT, note_signal);
    signal(SIGTERM, note_signal);
    uint32_t left = asked->repetitions ? asked->repetitions : DEFAULT_REPETITIONS;
    uint32_t passes = left < MOST_PASSES ? left : MOST_PASSES;
    bool has_deadline = sweep->is_default_sweep && !asked->dense && !asked->repetitions;
    double start = progress_clock_seconds();
    for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t rounds = left / (passes - pass);
        double pass_start = progress_clock_seconds();
        if (!run_pass(sweep, asked, host, pass, passes, rounds)) return false;
        left -= rounds;
        double now = progress_clock_seconds();
        bool next_ends_late = ranks_any(now + (now - pass_start) > start + sweep_seconds);
        if (has_deadline && pass + 1 >= FEWEST_PASSES && next_ends_late) break;
    }
    progress_clear();
    return !has_failures(sweep);
}
