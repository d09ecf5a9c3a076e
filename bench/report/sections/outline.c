#include "sections/sections.h"

/* With several machines, the findings are about those, and peers wait for their own section. */
static void write_findings(document *doc, const catalog *all, const workload *model) {
    if (all->timed_machines > 1) ranking_findings(doc, all);
    FOR_EACH_MACHINE(on, all)
        if (stands_alone(all, on) && !on->row->emulated) summary_findings(doc, all, on);
    if (model) projection_finding(doc, all, model);
    FOR_EACH_MACHINE(on, all) {
        if (stands_alone(all, on)) peers_findings(doc, on);
        sharding_findings(doc, on);
    }
    overview_findings(doc, all);
}

static void write_summaries(document *doc, const catalog *all, bool alone) {
    bool has_heading = alone;
    FOR_EACH_MACHINE(on, all) {
        if (on->row->emulated || !on->all_threads || stands_alone(all, on) != alone) continue;
        if (!has_heading) document_write(doc, BLOCK_HEADING, "Each machine");
        has_heading = true;
        document_write(doc, alone ? BLOCK_HEADING : BLOCK_DETAILS, "Speed of %s", on->label.text);
        summary_section(doc, all, on);
        if (!alone) document_end_details(doc);
    }
}

void outline_write(document *doc, const catalog *all, const workload *model) {
    write_findings(doc, all, model);
    if (model) projection_section(doc, all, model);
    if (all->timed_machines > 1) scoreboard_section(doc, all);
    overview_section(doc, all);
    write_summaries(doc, all, true);
    if (all->timed_machines > 1) comparison_section(doc, all);
    if (doc->kind != DOCUMENT_TERMINAL) write_summaries(doc, all, false);
    FOR_EACH_MACHINE(on, all) {
        peers_section(doc, all, on);
        sharding_section(doc, all, on);
    }
}
