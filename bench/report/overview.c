#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "sections.h"
#include "timing.h"

enum { MISMATCHES_SHOWN = 20 };

typedef struct {
    size_t compared, across_machines, mismatches;
    const entry *pairs[MISMATCHES_SHOWN][2];
} checksum_tally;

/* Superseded and emulated rows count here: any row that computed something else matters. */
static void tally_job(checksum_tally *tally, const job *work) {
    const trial *last = &work->trials[work->count - 1];
    const entry *first = NULL, *odd = NULL, *latest = NULL;
    for (const entry *item = work->trials[0].entries; item < last->entries + last->count; item++) {
        if (!*item->row->checksum) continue;
        if (!first) first = item;
        if (!odd && strcasecmp(item->row->checksum, first->row->checksum) != 0) odd = item;
        latest = item;
    }
    if (latest == first) return;
    tally->compared++;
    tally->across_machines += latest->machine != first->machine;
    if (odd && tally->mismatches < MISMATCHES_SHOWN) {
        tally->pairs[tally->mismatches][0] = first;
        tally->pairs[tally->mismatches][1] = odd;
    }
    tally->mismatches += odd != NULL;
}

static checksum_tally tally_checksums(const study *all) {
    checksum_tally tally = {0};
    for (size_t i = 0; i < all->job_count; i++) tally_job(&tally, &all->jobs[i]);
    return tally;
}

static void checksum_finding(document *doc, const study *all) {
    checksum_tally tally = tally_checksums(all);
    if (tally.mismatches)
        document_write(doc, BLOCK_FINDING,
                       "Checksums DIFFER in %zu of %s, so not all of these runs computed the same "
                       "weights. They are listed below.",
                       tally.mismatches, phrase_count(tally.compared, "workload").text);
    else if (tally.across_machines)
        document_write(doc, BLOCK_FINDING,
                       "Checksums agree: the machines computed the same weights, bit for bit, in "
                       "the %s that they share.",
                       phrase_count(tally.across_machines, "workload").text);
    else if (all->machine_count > 1)
        document_write(doc, BLOCK_FINDING, "No checksum can be compared between the machines.");
    else if (tally.compared)
        document_write(doc, BLOCK_FINDING,
                       "Checksums agree: every variant and thread count computed the same weights, "
                       "bit for bit, in the %s run more than one way.",
                       phrase_count(tally.compared, "workload").text);
}

static void noise_findings(document *doc, const study *all) {
    struct {
        size_t rows, noisy;
    } *counts = cli_allocate(all->machine_count, sizeof *counts);
    for (const entry *item = all->entries; item < all->entries + all->entry_count; item++) {
        if (!is_current(item)) continue;
        counts[item->machine->index].rows++;
        counts[item->machine->index].noisy += timing_is_noisy(timing_of(item->row));
    }
    for (size_t m = 0; m < all->machine_count; m++)
        if (3 * counts[m].noisy > counts[m].rows)
            document_write(doc, BLOCK_FINDING,
                           "%zu of %s of %s are noisy, so its figures are rough. Measure again "
                           "while nothing else runs there.",
                           counts[m].noisy, phrase_count(counts[m].rows, "row").text,
                           all->machines[m].label.text);
    free(counts);
}

void overview_findings(document *doc, const study *all) {
    noise_findings(doc, all);
    checksum_finding(doc, all);
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++)
        if (on->row->emulated)
            document_write(doc, BLOCK_FINDING,
                           "%s ran under an emulator: its checksums count, but its times say "
                           "nothing about a real CPU, and are neither shown nor ranked.",
                           on->label.text);
}

static amount cache_size(uint64_t bytes) {
    return bytes ? units_bytes((double)bytes) : (amount){"-"};
}

static void machine_table(document *doc, const study *all) {
    /* A terminal has no room for the name beside the rest. */
    bool name_above = doc->kind == DOCUMENT_TERMINAL;
    document_table(doc, name_above ? 3 : 4);
    document_row(doc, ROW_HEAD);
    if (!name_above) document_cell(doc, "%s", "");
    document_cells(doc, (const char *[]){"arch", "best variant", "measured", "cores", "threads",
                                         "memory", "L1", "L2", "L3", NULL});
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        const result_row *row = on->row;
        phrase name = all->machine_count > 1 ? numbered_label(on) : on->label;
        if (!strstr(row->machine, row->cpu)) name = phrase_format("%s (%s)", name.text, row->cpu);
        if (name_above) document_group(doc, name.text);
        document_row(doc, ROW_BODY);
        if (!name_above) document_cell(doc, "%s", name.text);
        document_cell(doc, "%s", row->arch);
        document_cell(doc, "%s", row->emulated ? "(emulated)" : on->best_variant);
        document_cell(doc, "%.*s", (int)strcspn(row->date, "T "), row->date);
        document_cell(doc, "%" PRIu64, row->cores);
        document_cell(doc, "%" PRIu64, on->all_threads);
        document_cell(doc, "%s", units_bytes((double)row->memory_bytes).text);
        document_cell(doc, "%s", cache_size(row->l1_bytes).text);
        document_cell(doc, "%s", cache_size(row->l2_bytes).text);
        document_cell(doc, "%s", cache_size(row->l3_bytes).text);
    }
    document_end_table(doc);
}

static void mismatch_table(document *doc, const study *all) {
    checksum_tally tally = tally_checksums(all);
    if (!tally.mismatches) return;
    document_write(doc, BLOCK_HEADING, "Checksums that differ");
    document_table(doc, 4);
    for (size_t i = 0; i < tally.mismatches && i < MISMATCHES_SHOWN; i++) {
        document_group(doc, phrase_job(tally.pairs[i][0]->row).text);
        for (size_t side = 0; side < 2; side++) {
            const entry *item = tally.pairs[i][side];
            document_row(doc, ROW_BODY);
            document_cells(doc, (const char *[]){item->machine->label.text, item->row->variant,
                                                 phrase_count(item->row->threads, "thread").text,
                                                 item->row->checksum, NULL});
        }
    }
    document_end_table(doc);
    if (tally.mismatches > MISMATCHES_SHOWN)
        document_write(doc, BLOCK_PARAGRAPH, "And %zu more.", tally.mismatches - MISMATCHES_SHOWN);
}

void overview_section(document *doc, const study *all) {
    document_write(doc, BLOCK_HEADING, all->machine_count > 1 ? "Machines" : "Machine");
    machine_table(doc, all);

    size_t superseded = 0;
    for (size_t i = 0; i < all->entry_count; i++) superseded += all->entries[i].superseded;
    if (superseded)
        document_write(doc, BLOCK_PARAGRAPH,
                       "Some cases were measured more than once under one machine name, and the "
                       "newest row counts (%s set aside). To see such runs side by side, give "
                       "each its own gradstep-bench --machine NAME.",
                       phrase_count(superseded, "row").text);
    mismatch_table(doc, all);
}
