#include "gate/gate.h"

#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "gate/pools.h"

static short_text signed_percent(double log_ratio) {
    return isfinite(log_ratio) ? text_format("%+.1f%%", 100 * expm1(log_ratio)) : text_format("-");
}

static void add_pool(table *grid, const char *name, const char *verdict, const pool *figures) {
    TABLE_ROW(grid, ROW_BODY, name, verdict,
              text_format("%zu of %zu", figures->usable, figures->cases).text,
              signed_percent(figures->time).text, signed_percent(0 - figures->share).text,
              signed_percent(figures->least).text, signed_percent(figures->most).text);
}

/* The gravest verdict on the times, and the pools that have it. */
typedef struct {
    pool_verdict verdict;
    short_text names;
    size_t lost_threads;
} ruling;

static ruling judge_times(document *doc, const catalog *baseline, comparison *found,
                          slowdown_bounds bounds) {
    ruling made = {.verdict = POOL_PASSED};
    if (!found->count) return made;
    table grid = {.text_columns = 2};
    TABLE_ROW(&grid, ROW_HEAD, "", "", "usable", "change", "change in share", "slowdown,",
              "slowdown,");
    TABLE_ROW(&grid, ROW_HEAD, "pool", "verdict", "cases", "in time", "of memory limit", "at least",
              "at most");
    pool overall = pool_of(found->changes, found->count, 0, bounds), named[MOST_POOLS_NAMED];
    add_pool(&grid, "all cases", "", &overall);
    size_t count = pools_judge(found->changes, found->count, bounds, named);
    for (const pool *one = named; one < named + count; one++) {
        short_text name = pool_name(one);
        if (baseline->machine_count > 1)
            name = text_format("%s: %s", machine_of(baseline, one->row)->label.text, name.text);
        add_pool(&grid, name.text, one->verdict == POOL_SLOWER ? "SLOWER" : "not judged", one);
        made.verdict = one->verdict;
        made.names = one == named ? name : text_format("%s; %s", made.names.text, name.text);
        made.lost_threads += one->lost_threads;
    }
    document_table(doc, &grid);
    document_write(
        doc, BLOCK_PARAGRAPH,
        "The memory limit is the speed of a loop that only reads and writes the same bytes. A busy "
        "machine slows that loop too, but slower code does not. So the slowdown is taken to lie "
        "between the rise in time and the fall in share, give or take the noise. A case is usable "
        "if it ran on the same number of threads on both sides, mostly without interruption.");
    return made;
}

static void list_examples(document *doc, const char *title, const examples *list) {
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_TITLE, title);
    for (size_t i = 0; i < list->count && i < EXAMPLES_SHOWN; i++)
        TABLE_ROW(&grid, ROW_BODY, changes_case_name(list->first[i]).text);
    if (list->count > EXAMPLES_SHOWN)
        TABLE_ROW(&grid, ROW_BODY, text_format("and %zu more", list->count - EXAMPLES_SHOWN).text);
    document_table(doc, &grid);
}

/* Why not all cases could be compared; "" if they could. */
static short_text find_doubt(const comparison *found) {
    if (*found->other_hardware.text)
        return text_format(
            "the runs are from different hardware (%s), so their times say nothing of the code. "
            "Without --baseline, the report compares the machines",
            found->other_hardware.text);
    if (found->passed_over)
        return text_format("\"%s\" has the baseline's hardware too, but only one label of the new "
                           "files was compared. Give them all one label with NAME=FILE",
                           found->passed_over->row->machine);
    if (!found->common)
        return text_format(
            "the baseline and the new run have no cases in common. Run both with the same options");
    if (found->missing.count)
        return text_format(
            "the new run lacks %s of the baseline. Run both with the same options, or narrow the "
            "comparison with --common or --only REGEX",
            text_count(found->missing.count, "case").text);
    if (found->emulated) return text_format("an emulator's times say nothing of the code");
    return text_format("%s", "");
}

int gate_judge(document *doc, const catalog *baseline, const catalog *fresh, narrowing wanted,
               double max_percent) {
    comparison found = changes_find(baseline, fresh, wanted);
    double visible_percent = fmax(max_percent, 50);
    document_write(doc, BLOCK_HEADING, "Regression gate");
    document_write(
        doc, BLOCK_PARAGRAPH,
        "The two sides have %s in common. A case is one rule on one size or model, with one "
        "instruction set and thread count. One case is too noisy to judge, so the gate judges "
        "pools: groups of cases that share a rule, a thread count or the like. A pool fails if its "
        "slowdown is surely over %g%%. Otherwise it passes if its slowdown is surely under %g%%, "
        "and is not judged if that is in doubt.",
        text_count(found.common, "case").text, max_percent, visible_percent);
    ruling times = judge_times(doc, baseline, &found,
                               (slowdown_bounds){.limit = log1p(max_percent / 100),
                                                 .visible = log1p(visible_percent / 100)});
    free(found.changes);
    list_examples(doc, "Changed checksums", &found.changed_checksums);
    if (found.common && !*found.other_hardware.text)
        list_examples(doc, "Missing from the new run", &found.missing);
    if (found.other_arithmetic)
        document_write(doc, BLOCK_PARAGRAPH,
                       "The checksums of %s were not compared: the two versions of gradstep round "
                       "differently.",
                       text_count(found.other_arithmetic, "case").text);

    short_text doubt = find_doubt(&found);
    if (*doubt.text) document_write(doc, BLOCK_PARAGRAPH, "NOT JUDGED: %s.", doubt.text);
    if (times.verdict == POOL_NOT_JUDGED)
        document_write(doc, BLOCK_PARAGRAPH,
                       "NOT JUDGED: the machine was too unsteady to rule out a slowdown of: %s. "
                       "Run both sides again when it is quiet, and name those files too. The gate "
                       "takes each case's best run.",
                       times.names.text);
    if (times.verdict == POOL_NOT_JUDGED && times.lost_threads)
        document_write(
            doc, BLOCK_PARAGRAPH,
            "In those pools, the new run used fewer threads in %s. If it does so on a quiet "
            "machine too, the code is the cause.",
            text_count(times.lost_threads, "case").text);
    if (times.verdict == POOL_SLOWER)
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: slower: %s.", times.names.text);
    if (found.changed_checksums.count)
        document_write(doc, BLOCK_PARAGRAPH,
                       "FAILED: the checksum changed in %s, so the new run computed other weights.",
                       text_count(found.changed_checksums.count, "case").text);
    if (times.verdict == POOL_SLOWER || found.changed_checksums.count) return CLI_FAILED;
    if (times.verdict == POOL_NOT_JUDGED || *doubt.text) return CLI_BAD_INPUT;
    document_write(doc, BLOCK_PARAGRAPH,
                   "Passed: nothing is measurably slower, and no checksum of the weights changed.");
    return 0;
}
