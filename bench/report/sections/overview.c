#include <string.h>

#include "sections/sections.h"

enum { MISMATCHES_SHOWN = 20 };

typedef struct {
    size_t compared, across_machines, mismatches;
    table listed; /* the first mismatches, for the caller to free */
} checksum_tally;

static void list_row(table *grid, const catalog *all, const result_row *row) {
    TABLE_ROW(grid, ROW_BODY, machine_of(all, row)->label.text, row->variant,
              text_count(row->threads, "thread").text, row->checksum);
}

/* Older and emulated rows count here: any row that computed something else matters. */
static checksum_tally tally_checksums(const catalog *all) {
    checksum_tally tally = {.listed.text_columns = 4};
    FOR_EACH_PART(job, all->rows, BY_JOB) {
        const result_row *firsts[RESULT_MAX_ARITHMETIC + 1] = {0}, *odd = NULL;
        bool is_compared = false, is_across_machines = false;
        FOR_EACH_ROW(row, job) {
            const result_row *first = firsts[row->arithmetic];
            if (!*row->checksum) continue;
            if (!first) {
                firsts[row->arithmetic] = row;
                continue;
            }
            is_compared = true;
            is_across_machines |= row->machine_index != first->machine_index;
            if (!odd && strcmp(row->checksum, first->checksum) != 0) odd = row;
        }
        tally.compared += is_compared;
        tally.across_machines += is_across_machines;
        if (!odd || tally.mismatches++ >= MISMATCHES_SHOWN) continue;
        TABLE_ROW(&tally.listed, ROW_TITLE, row_job_name(odd).text);
        list_row(&tally.listed, all, firsts[odd->arithmetic]);
        list_row(&tally.listed, all, odd);
    }
    return tally;
}

static void checksum_finding(document *doc, const catalog *all) {
    bool has_revisions = false;
    FOR_EACH_ROW(row, all->rows) has_revisions |= row->arithmetic != all->rows.begin->arithmetic;
    if (has_revisions)
        document_write(doc, BLOCK_FINDING,
                       "gradstep's rounding changed between some of these runs. Checksums of the "
                       "weights are compared only between runs that round alike.");
    checksum_tally tally = tally_checksums(all);
    table_free(&tally.listed);
    if (tally.mismatches)
        document_write(
            doc, BLOCK_FINDING,
            "Checksums DIFFER in %zu of %s, so not all of these runs computed the same "
            "weights. A job is one rule on one size or model. Those that differ are listed below.",
            tally.mismatches, text_count(tally.compared, "job").text);
    else if (tally.across_machines)
        document_write(doc, BLOCK_FINDING,
                       "Checksums agree: the machines computed the same weights, bit for bit, in "
                       "the %s that they share. A job is one rule on one size or model.",
                       text_count(tally.across_machines, "job").text);
    else if (all->machine_count > 1)
        document_write(doc, BLOCK_FINDING,
                       "The machines have no checksums that could show whether they compute the "
                       "same weights.");
    else if (tally.compared)
        document_write(
            doc, BLOCK_FINDING,
            "Checksums agree: every instruction set and thread count computed the same weights, "
            "bit for bit.");
}

static void noise_finding(document *doc, const machine *on) {
    timing own = {0};
    FOR_EACH_PART(one, on->rows, BY_CASE)
        if (!row_is_peer(one.begin)) timing_add(&own, one.begin);
    if (3 * own.noisy_rows > own.ns.count)
        document_write(doc, BLOCK_FINDING,
                       "%zu of %s on %s are noisy: uncertain by over %d%%, or interrupted by other "
                       "programs. For better figures, measure again while nothing else runs there.",
                       own.noisy_rows, text_count(own.ns.count, "timing").text, on->label.text,
                       NOISY_PERCENT);
}

static void versions_finding(document *doc, const catalog *all) {
    short_text versions = {""};
    FOR_EACH_ROW(row, all->rows)
        if (*row->version) text_list_add(&versions, row->version);
    if (strstr(versions.text, ", "))
        document_write(doc, BLOCK_FINDING,
                       "These results come from several versions of gradstep (%s). So a difference "
                       "may come from the code, and not from the hardware.",
                       versions.text);
}

void overview_findings(document *doc, const catalog *all) {
    versions_finding(doc, all);
    FOR_EACH_MACHINE(on, all) {
        if (on->row->emulated)
            document_write(doc, BLOCK_FINDING,
                           "%s ran under an emulator. Its times say nothing about a real CPU, so "
                           "they are left out. Its checksums still count.",
                           on->label.text);
        else
            noise_finding(doc, on);
    }
    checksum_finding(doc, all);
}

static short_text cache_size(uint64_t bytes) {
    return bytes ? text_bytes((double)bytes) : text_format("-");
}

static void machine_table(document *doc, const catalog *all) {
    table grid = {.text_columns = 4};
    TABLE_ROW(&grid, ROW_HEAD, "arch", "variant", "measured", "gradstep", "cores", "threads",
              "memory", "L1", "L2", "L3");
    FOR_EACH_MACHINE(on, all) {
        const result_row *row = on->row;
        short_text name = all->machine_count > 1 ? machine_numbered(on) : on->label;
        if (!strstr(row->machine, row->cpu)) name = text_format("%s: %s", name.text, row->cpu);
        if (all->machine_count > 1) name = text_format("%s, from %s", name.text, row->file);
        TABLE_ROW(&grid, ROW_TITLE, name.text);
        TABLE_ROW(&grid, ROW_BODY, row->arch, row->emulated ? "(emulated)" : on->best_variant,
                  text_format("%.*s", (int)strcspn(row->date, "T "), row->date).text, row->version,
                  text_count(row->cores, NULL).text, text_count(on->all_threads, NULL).text,
                  text_bytes((double)row->memory_bytes).text, cache_size(row->l1_bytes).text,
                  cache_size(row->l2_bytes).text, cache_size(row->l3_bytes).text);
    }
    document_table(doc, &grid);
}

static void mismatch_table(document *doc, const catalog *all) {
    checksum_tally tally = tally_checksums(all);
    if (!tally.mismatches) return;
    document_write(doc, BLOCK_HEADING, "Checksums that differ");
    document_table(doc, &tally.listed);
    if (tally.mismatches > MISMATCHES_SHOWN)
        document_write(doc, BLOCK_PARAGRAPH, "And %zu more.", tally.mismatches - MISMATCHES_SHOWN);
}

void overview_section(document *doc, const catalog *all) {
    document_write(doc, BLOCK_HEADING, all->machine_count > 1 ? "Machines" : "Machine");
    machine_table(doc, all);
    document_write(doc, BLOCK_PARAGRAPH, "A variant is gradstep's code for one instruction set.");
    size_t older = 0;
    FOR_EACH_PART(one, all->rows, BY_CASE) older += span_count(one) - 1;
    if (older)
        document_write(
            doc, BLOCK_PARAGRAPH,
            "Some steps were measured more than once on one machine. The newest time counts, which "
            "leaves out %s. To see such runs side by side, give each file its own label with "
            "NAME=FILE.",
            text_count(older, "older row").text);
    mismatch_table(doc, all);
}
