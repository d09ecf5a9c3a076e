/* The parts of a report. Each leaves itself out when the catalog has nothing for it. The findings
 * are short paragraphs, which open the report. */
#ifndef SECTIONS_H
#define SECTIONS_H

#include "data/catalog.h"
#include "render/document.h"
#include "workload.h"

/* Threads are enough when they reach this share of the most that any number does. */
enum { ENOUGH_PERCENT = 95 };

/* outline.c: all of them, in order. `model` is the one to extrapolate to, or NULL. */
void outline_write(document *doc, const catalog *all, const workload *model);

/* overview.c: which machines there are, and whether they did the same work. */
void overview_findings(document *doc, const catalog *all);
void overview_section(document *doc, const catalog *all);

/* summary.c and summary_plots.c: one machine's own figures. */
void summary_findings(document *doc, const catalog *all, const machine *on);
void summary_section(document *doc, const catalog *all, const machine *on);
void summary_plots(document *doc, const catalog *all, const machine *on);

/* ranking.c and comparison*.c: machine against machine. */
void ranking_findings(document *doc, const catalog *all);
void ranking_table(document *doc, const catalog *all);
void comparison_section(document *doc, const catalog *all);
void comparison_plots(document *doc, const catalog *all);
void comparison_csv_write(FILE *out, const catalog *all);

/* explanation.c: why `a` is faster than `b`; and with three machines or more, each against `base`.
 */
short_text explain_cache(const catalog *all, const result_row *a, const result_row *b);
short_text explain_memory(const catalog *all, const result_row *a, const result_row *b);
void explanation_table(document *doc, const catalog *all, const machine *base);

/* scoreboard.c */
void scoreboard_section(document *doc, const catalog *all);

/* projection.c: a model that was not timed. The check exits if no machine ran the main spec in
 * DRAM.
 */
void projection_check(const catalog *all, const workload *model);
void projection_finding(document *doc, const catalog *all, const workload *model);
void projection_section(document *doc, const catalog *all, const workload *model);

/* peers.c: libgradstep against the plugins. */
void peers_findings(document *doc, const machine *on);
void peers_section(document *doc, const catalog *all, const machine *on);

/* sharding.c: scaling over MPI ranks. */
void sharding_findings(document *doc, const machine *on);
void sharding_section(document *doc, const catalog *all, const machine *on);

/* Whether the report is about this machine, and so shows its own figures unfolded. */
static inline bool stands_alone(const catalog *all, const machine *on) {
    return all->timed_machines <= 1 || on->index < all->own_machines;
}

/* A workload within a sentence: "gpt2", or "16K parameters". */
static inline short_text workload_phrase(const result_row *row) {
    return text_format("%s%s", row_workload_name(row).text, row_is_flat(row) ? " parameters" : "");
}

/* The file of a machine's own plot: `name`, with the machine's number if there are several. */
static inline short_text plot_name(const char *name, const catalog *all, const machine *on) {
    return all->machine_count == 1 ? text_format("%s", name)
                                   : text_format("%s-%zu", name, on->index + 1);
}

#endif
