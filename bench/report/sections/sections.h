/* The parts of a report. Each leaves itself out when the catalog has nothing for it. The findings
 * are single sentences, which open the report. */
#ifndef SECTIONS_H
#define SECTIONS_H

#include "data/catalog.h"
#include "render/document.h"

/* outline.c: all of them, in order. `params` is the size to extrapolate to, or 0. */
void outline_write(document *doc, const catalog *all, uint64_t params);

/* overview.c: which machines there are, and whether they did the same work. */
void overview_findings(document *doc, const catalog *all);
void overview_section(document *doc, const catalog *all);

/* summary.c and summary_plots.c: one machine's own figures. */
void summary_findings(document *doc, const catalog *all, const machine *on);
void summary_section(document *doc, const catalog *all, const machine *on);
void summary_plots(document *doc, const catalog *all, const machine *on);

/* ranking.c, comparison.c and comparison_plots.c: machine against machine. */
void ranking_findings(document *doc, const catalog *all);
void ranking_table(document *doc, const catalog *all);
void comparison_section(document *doc, const catalog *all);
void comparison_plots(document *doc, const catalog *all);

/* projection.c: a model too large to time. The check exits if no machine ran the main spec in DRAM.
 */
void projection_check(const catalog *all, uint64_t params);
void projection_finding(document *doc, const catalog *all, uint64_t params);
void projection_section(document *doc, const catalog *all, uint64_t params);

/* peers.c: libgradstep against the plugins. */
void peers_findings(document *doc, const machine *on);
void peers_section(document *doc, const catalog *all, const machine *on);

/* sharding.c: scaling over MPI ranks. */
void sharding_findings(document *doc, const machine *on);
void sharding_section(document *doc, const catalog *all, const machine *on);

/* The file of a machine's own plot: `name`, with the machine's number if there are several. */
static inline short_text plot_name(const char *name, const catalog *all, const machine *on) {
    return all->machine_count == 1 ? text_format("%s", name)
                                   : text_format("%s-%zu", name, on->index + 1);
}

#endif
