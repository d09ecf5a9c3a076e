#include "measure/passes.h"

#include <signal.h>

#include "cli.h"
#include "machine/ranks.h"
#include "measure/rounds.h"
#include "progress.h"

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
static double cost_of(const contest *in, uint32_t rounds, const options *asked) {
    const double seconds_per_byte = 4e-11, steps_to_set_up = 4, steps_to_check = 8;
    double step = seconds_per_byte * in->flow.moved_bytes * (double)in->workload->params;
    double contenders = 1;
    FOR_EACH_CASE(one, in) contenders += one->who.kind != CONTENDER_CEILING;
    double steps = rounds + steps_to_set_up + steps_to_check / MOST_PASSES;
    return contenders * (steps * step + 1.5 * rounds * asked->min_seconds);
}

/* The library promises the same bits from every variant and thread count. */
static void compare_checksums(const sweep *all, const contest *last) {
    const bench_case *first = NULL;
    for (const contest *in = all->contests; in <= last; in++) {
        if (in->workload != last->workload || strcmp(in->spec, last->spec) != 0) continue;
        FOR_EACH_CASE(one, in) {
            if (one->who.kind != CONTENDER_VARIANT || one->status != CASE_RUNNING) continue;
            if (!first) first = one;
            if (one->checksum != first->checksum)
                contest_retire(in, one, CASE_FAILED,
                               "its bits differ from an earlier variant's or team's");
        }
    }
}

static bool has_failures(const sweep *all) {
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in)
            if (one->status == CASE_FAILED) return true;
    }
    return false;
}

static bool run_pass(sweep *all, const options *asked, const machine *host, uint32_t pass,
                     uint32_t passes, uint32_t rounds) {
    double total = 0, done = 0;
    FOR_EACH_CONTEST(in, all) total += cost_of(in, rounds, asked);
    FOR_EACH_CONTEST(in, all) {
        if (ranks_index() == 0)
            progress_show((pass + done / total) / passes, "pass %u of %u: %s, %s", pass + 1, passes,
                          in->workload->label, in->spec);
        if (!rounds_run(in, rounds, asked, host, should_stop)) return false;
        if (pass == 0) compare_checksums(all, in);
        if (should_stop()) {
            if (ranks_index() == 0) cli_error("interrupted: keeping the repetitions so far");
            return false;
        }
        done += cost_of(in, rounds, asked);
    }
    return true;
}

bool passes_run(sweep *all, const options *asked, const machine *host) {
    signal(SIGINT, note_signal);
    signal(SIGTERM, note_signal);
    uint32_t left = asked->repetitions ? asked->repetitions : DEFAULT_REPETITIONS;
    uint32_t passes = left < MOST_PASSES ? left : MOST_PASSES;
    bool has_deadline =
        asked->spec_count + asked->workload_count == 0 && !asked->dense && !asked->repetitions;
    double start = progress_clock_seconds();
    for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t rounds = left / (passes - pass);
        double pass_start = progress_clock_seconds();
        if (!run_pass(all, asked, host, pass, passes, rounds)) return false;
        left -= rounds;
        double now = progress_clock_seconds();
        bool next_ends_late = ranks_any(now + (now - pass_start) > start + sweep_seconds);
        if (has_deadline && pass + 1 >= FEWEST_PASSES && next_ends_late) break;
    }
    progress_clear();
    return !has_failures(all);
}
