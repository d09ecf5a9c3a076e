#include "sections/sections.h"

/* With several machines, the findings are about those, and peers wait for their own section. */
static void write_findings(document *doc, const catalog *all, uint64_t params) {
    if (all->timed_machines > 1) ranking_findings(doc, all);
    FOR_EACH_MACHINE(on, all)
        if (all->timed_machines == 1 && !on->row->emulated) summary_findings(doc, all, on);
    if (params) projection_finding(doc, all, params);
    FOR_EACH_MACHINE(on, all) {
        if (all->timed_machines == 1) peers_findings(doc, on);
        sharding_findings(doc, on);
    }
    overview_findings(doc, all);
}

static void write_summaries(document *doc, const catalog *all) {
    bool several = all->timed_machines > 1;
    if (several && doc->kind == DOCUMENT_TERMINAL) return;
    if (several) document_write(doc, BLOCK_HEADING, "Each machine");
    FOR_EACH_MACHINE(on, all) {
        if (on->row->emulated || !on->all_threads) continue;
        document_write(doc, several ? BLOCK_DETAILS : BLOCK_HEADING, "Speed of %s", on->label.text);
        summary_section(doc, all, on);
        if (several) document_end_details(doc);
    }
}

void outline_write(document *doc, const catalog *all, uint64_t params) {
    write_findings(doc, all, params);
    if (params) projection_section(doc, all, params);
    overview_section(doc, all);
    if (all->timed_machines > 1) comparison_section(doc, all);
    write_summaries(doc, all);
    FOR_EACH_MACHINE(on, all) {
        peers_section(doc, all, on);
        sharding_section(doc, all, on);
    }
}
