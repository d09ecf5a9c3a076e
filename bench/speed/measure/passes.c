#include "measure/passes.h"

#include "interrupt.h"
#include "machine/ranks.h"
#include "measure/rounds.h"
#include "measure/rows.h"
#include "progress.h"
#include "results/levels.h"
#include "results/scores.h"

enum { MOST_PASSES = 5 };

/* On a slow or a very large machine, a run with no options drops its last passes to end in time. */
typedef struct {
    uint32_t repetitions, fewest_passes;
    double seconds;           /* by which the last pass should end */
    double extension_seconds; /* that the first may spend on larger sizes than it set out with */
} budget;

static const budget sweep_budget = {10, 3, 170, 12}, quick_budget = {40, 1, 19, 3};

static bool should_stop(void) { return ranks_any(interrupt_is_asked()); }

/* Roughly in seconds; only the proportions matter, for the time left. */
static double cost_of(const contest *in, uint32_t rounds, const options *asked) {
    const double seconds_per_byte = 4e-11, steps_to_set_up = 4, steps_to_check = 8;
    double step = seconds_per_byte * in->flow.moved_bytes * (double)in->workload->params;
    double contenders = 1;
    FOR_EACH_CASE(one, in) contenders += one->who.kind != CONTENDER_CEILING;
    double steps = rounds + steps_to_set_up + steps_to_check / (double)MOST_PASSES;
    return contenders * (steps * step + 1.5 * rounds * asked->min_seconds);
}

/* The library promises the same bits from every variant and thread count. */
static void compare_checksums(const sweep *all, const contest *like) {
    const bench_case *first = NULL;
    FOR_EACH_CONTEST(in, all) {
        if (!in->rounds || in->workload != like->workload || strcmp(in->spec, like->spec) != 0)
            continue;
        FOR_EACH_CASE(one, in) {
            if (one->who.kind != CONTENDER_VARIANT || one->status != CASE_RUNNING) continue;
            if (!first) first = one;
            if (one->checksum != first->checksum)
                contest_retire(
                    in, one, CASE_FAILED,
                    "its weights differ from those of an earlier variant or thread count");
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

typedef struct {
    sweep *all;
    const options *asked;
    const machine *host;
    budget allowed;
    uint32_t number, count, rounds; /* of the pass, from 0; of all passes; in this one */
} pass_state;

/* The contests from `first` on. */
static bool run_contests(const pass_state *pass, size_t first) {
    double total = 0, done = 0;
    FOR_EACH_CONTEST(in, pass->all) total += cost_of(in, pass->rounds, pass->asked);
    FOR_EACH_CONTEST(in, pass->all) {
        size_t index = (size_t)(in - pass->all->contests);
        if (in->first_in_rounds != index) continue;
        double share_done = (pass->number + done / total) / pass->count;
        FOR_EACH_IN_ROUNDS(other, pass->all, index)
            done += cost_of(other, pass->rounds, pass->asked);
        if (index < first) continue;
        if (ranks_index() == 0)
            progress_show(share_done, "pass %u of %u: %s, %s", pass->number + 1, pass->count,
                          in->workload->label, in->spec);
        if (!rounds_run(pass->all, index, pass->rounds, pass->asked, pass->host, should_stop))
            return false;
        FOR_EACH_IN_ROUNDS(other, pass->all, index)
            if (pass->number == 0) compare_checksums(pass->all, other);
        if (should_stop()) {
            RANKS_TELL("interrupted: keeping the repetitions so far");
            return false;
        }
    }
    return true;
}

/* Whether this is the largest size of its spec and threads, and its traffic is still slowing down.
 */
static bool falls_short(const sweep *all, const contest *last, const result_set *rows) {
    FOR_EACH_CONTEST(in, all)
        if (!in->workload->is_model && in->workload->params > last->workload->params &&
            in->threads == last->threads && in->data == last->data &&
            strcmp(in->spec, last->spec) == 0)
            return false;
    for (const result_row *row = rows->rows; row < rows->rows + rows->count; row++)
        if (row->params == last->workload->params && row->threads == last->threads &&
            strcmp(row_spec(row).text, last->spec) == 0 && levels_has_flattened(rows, row))
            return false;
    return !last->workload->is_model;
}

/* Default sizes follow the caches that the system reports. Where those are too small, this adds
 * larger ones. Contests are appended, so the loop comes to each new one too. */
static bool extend_into_dram(const pass_state *pass) {
    double end = progress_clock_seconds() + pass->allowed.extension_seconds;
    result_set rows = rows_collect(pass->all, pass->asked, pass->host, 0);
    bool goes_on = true;
    for (size_t i = 0;
         i < pass->all->count && goes_on && !ranks_any(progress_clock_seconds() > end); i++) {
        /* The score in cache is no size on the way to DRAM. */
        if (pass->asked->quick && pass->all->contests[i].workload->params == SCORE_PARAMS_IN_CACHE)
            continue;
        if (!ranks_any(falls_short(pass->all, &pass->all->contests[i], &rows)) ||
            !sweep_extend(pass->all, i, pass->asked, pass->host))
            continue;
        goes_on = run_contests(pass, pass->all->count - 1);
        results_free(&rows);
        rows = rows_collect(pass->all, pass->asked, pass->host, 0);
    }
    results_free(&rows);
    return goes_on;
}

bool passes_run(sweep *all, const options *asked, const machine *host) {
    interrupt_watch();
    budget allowed = asked->quick ? quick_budget : sweep_budget;
    uint32_t left = asked->repetitions ? asked->repetitions : allowed.repetitions;
    pass_state pass = {all, asked, host, allowed, .count = left < MOST_PASSES ? left : MOST_PASSES};
    bool has_deadline =
        asked->spec_count + asked->workload_count == 0 && !asked->dense && !asked->repetitions;
    /* An emulator's times, and those with emptied caches, show no levels. */
    bool may_extend = all->default_count > 0 && !asked->cold && !ranks_any(host->identity.emulated);
    double start = progress_clock_seconds();
    for (; pass.number < pass.count; pass.number++) {
        pass.rounds = left / (pass.count - pass.number);
        left -= pass.rounds;
        sweep_share_rounds(all, asked, host);
        double pass_start = progress_clock_seconds();
        if (!run_contests(&pass, 0)) return false;
        if (pass.number == 0 && may_extend && !extend_into_dram(&pass)) return false;
        double now = progress_clock_seconds();
        bool next_ends_late = ranks_any(now + (now - pass_start) > start + allowed.seconds);
        if (has_deadline && pass.number + 1 >= allowed.fewest_passes && next_ends_late) break;
    }
    progress_clear();
    return !has_failures(all);
}
