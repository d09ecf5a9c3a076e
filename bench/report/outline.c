#include "projection.h"
#include "sections.h"

static void write_findings(document *doc, const study *all, uint64_t params) {
    const machine *end = all->machines + all->machine_count;
    if (all->timed_machines > 1) ranking_findings(doc, all);
    for (const machine *on = all->machines; on < end; on++)
        if (all->timed_machines == 1 && !on->row->emulated) summary_findings(doc, all, on);
    if (params) projection_finding(doc, all, params);
    for (const machine *on = all->machines; on < end; on++) {
        peers_findings(doc, all, on);
        sharding_findings(doc, on);
    }
    overview_findings(doc, all);
}

static void write_summaries(document *doc, const study *all) {
    bool several = all->timed_machines > 1;
    if (several && doc->kind == DOCUMENT_TERMINAL) return;
    if (several) document_write(doc, BLOCK_HEADING, "Each machine");
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        if (on->row->emulated || !on->all_threads) continue;
        document_write(doc, several ? BLOCK_DETAILS : BLOCK_HEADING, "Speed of %s", on->label.text);
        summary_section(doc, all, on);
        if (several) document_end_details(doc);
    }
}

void outline_write(document *doc, const study *all, uint64_t params) {
    write_findings(doc, all, params);
    if (params) projection_section(doc, all, params);
    overview_section(doc, all);
    if (all->timed_machines > 1) comparison_section(doc, all);
    write_summaries(doc, all);
    for (const machine *on = all->machines; on < all->machines + all->machine_count; on++) {
        peers_section(doc, all, on);
        sharding_section(doc, all, on);
    }
}
