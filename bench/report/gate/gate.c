#include "gate/gate.h"

#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "gate/pools.h"

static void add_pool(table *grid, const char *name, const char *verdict, const pool *figures) {
    TABLE_ROW(grid, ROW_BODY, name, verdict, text_count(figures->cases, NULL).text,
              text_format("%+.1f%%", 100 * expm1(figures->time)).text,
              text_format("%+.1f%%", 100 * expm1(-figures->share)).text,
              text_format("%.1f%%", 100 * expm1(figures->noise)).text);
}

/* Lists the pools of each verdict in `names`. */
static void judge_times(document *doc, const catalog *baseline, comparison *found,
                        double max_percent, short_text names[POOL_VERDICTS]) {
    static const char *const verdicts[POOL_VERDICTS] = {"", "within noise", "machine slower",
                                                        "SLOWER"};
    size_t count = 0;
    pool overall = pools_figures(found->changes, found->count);
    pool *pools = pools_judge(found->changes, found->count, log1p(max_percent / 100), &count);
    table grid = {.text_columns = 2};
    TABLE_ROW(&grid, ROW_HEAD, "pool", "verdict", "cases", "time", "share of ceiling", "noise");
    add_pool(&grid, "all cases", "", &overall);
    for (const pool *one = pools; one < pools + count; one++) {
        short_text name = one->name;
        if (baseline->machine_count > 1)
            name = text_format("%s: %s", machine_of(baseline, one->row)->label.text, name.text);
        add_pool(&grid, name.text, verdicts[one->verdict], one);
        if (*names[one->verdict].text)
            name = text_format("%s; %s", names[one->verdict].text, name.text);
        names[one->verdict] = name;
    }
    document_table(doc, &grid);
    free(pools);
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

/* Why the gate can't pass; "" if it has judged all that it should. */
static short_text find_doubt(const comparison *found, const char *slower_machine) {
    if (*found->other_hardware.text)
        return text_format(
            "the runs are from different hardware (%s), so their times say nothing of the code. "
            "Without --baseline, the report compares the machines",
            found->other_hardware.text);
    if (!found->common)
        return text_format(
            "the baseline and the new run have no cases in common. Run both with the same options");
    if (found->missing.count)
        return text_format(
            "the new run lacks %s of the baseline. Run both with the same options, or narrow the "
            "comparison with --common or --only REGEX",
            text_count(found->missing.count, "case").text);
    if (found->emulated) return text_format("an emulator's times say nothing of the code");
    if (*slower_machine)
        return text_format(
            "the machine itself was several times slower, for %s. Run it again when it is quiet",
            slower_machine);
    return text_format("%s", "");
}

int gate_judge(document *doc, const catalog *baseline, const catalog *fresh, narrowing wanted,
               double max_percent) {
    comparison found = changes_find(baseline, fresh, wanted);
    short_text names[POOL_VERDICTS] = {0};
    document_write(doc, BLOCK_HEADING, "Regression gate");
    document_write(
        doc, BLOCK_PARAGRAPH,
        "%s in common, pooled by spec, variant, cache level, thread count and workload. A pool is "
        "slower when both its time and its share of the ceiling are worse by more than %g%%, and "
        "by "
        "more than its noise. Where DRAM sets the pace, the share alone counts.",
        text_count(found.common, "case").text, max_percent);
    if (found.count) judge_times(doc, baseline, &found, max_percent, names);
    free(found.changes);
    list_examples(doc, "Changed checksums", &found.changed_checksums);
    if (found.common && !*found.other_hardware.text)
        list_examples(doc, "Missing from the new run", &found.missing);
    if (found.other_arithmetic)
        document_write(doc, BLOCK_PARAGRAPH,
                       "The checksums of %s were not compared: the two versions of gradstep round "
                       "differently.",
                       text_count(found.other_arithmetic, "case").text);

    short_text doubt = find_doubt(&found, names[POOL_MACHINE_SLOWER].text);
    if (*doubt.text) document_write(doc, BLOCK_PARAGRAPH, "NOT JUDGED: %s.", doubt.text);
    if (*names[POOL_SLOWER].text)
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: slower: %s.", names[POOL_SLOWER].text);
    if (found.changed_checksums.count)
        document_write(doc, BLOCK_PARAGRAPH, "FAILED: the checksum changed in %s.",
                       text_count(found.changed_checksums.count, "case").text);
    if (*names[POOL_SLOWER].text || found.changed_checksums.count) return CLI_FAILED;
    if (*doubt.text) return CLI_BAD_INPUT;
    document_write(doc, BLOCK_PARAGRAPH, "Passed: nothing is slower%s, and no checksum changed.",
                   *names[POOL_IN_NOISE].text ? " by more than its noise" : "");
    return 0;
}
