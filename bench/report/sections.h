/* The parts of a report. Each leaves itself out when the study has nothing for it. The findings
 * are single sentences, which open the report. */
#ifndef SECTIONS_H
#define SECTIONS_H

#include "document.h"
#include "study.h"

/* outline.c: all of them, in order. `params` is the size to extrapolate to, or 0. */
void outline_write(document *doc, const study *all, uint64_t params);

/* overview.c: which machines there are, and whether they did the same work. */
void overview_findings(document *doc, const study *all);
void overview_section(document *doc, const study *all);

/* summary.c and summary_plots.c: one machine's own figures. */
void summary_findings(document *doc, const study *all, const machine *on);
void summary_section(document *doc, const study *all, const machine *on);
void summary_plots(document *doc, const study *all, const machine *on);

/* ranking.c, comparison.c and comparison_plots.c: machine against machine. */
void ranking_findings(document *doc, const study *all);
void ranking_table(document *doc, const study *all);
void comparison_section(document *doc, const study *all);
void comparison_plots(document *doc, const study *all);

/* The featured spec's largest job that the most machines ran, a model if possible; or NULL. */
const job *ranking_showcase(const study *all);

/* peers.c: libgradstep against the plugins. */
void peers_findings(document *doc, const study *all, const machine *on);
void peers_section(document *doc, const study *all, const machine *on);

/* sharding.c: scaling over MPI ranks. */
void sharding_findings(document *doc, const machine *on);
void sharding_section(document *doc, const study *all, const machine *on);

#endif
