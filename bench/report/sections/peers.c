#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "sections/sections.h"

/* One setup, against each of the machine's peers. */
typedef struct {
    const result_row *ours; /* of the first peer that ran */
    pairing peers[MAX_PEERS];
} matchup;

typedef struct {
    matchup *begin, *end;
} matchups;

/* The peer's own row before its f32 one, then the newest run, then the best variant. */
static bool replaces(const pairing *fresh, const pairing *held, const machine *on) {
    if (!fresh->theirs || !held->theirs) return fresh->theirs;
    if (fresh->through_f32 != held->through_f32) return held->through_f32;
    int age = row_compare_runs(fresh->ours, held->ours);
    return age ? age < 0 : figures_is_better(fresh->ours, held->ours, on->best_variant);
}

/* The caller frees `begin`. */
static matchups find_matchups(const machine *on) {
    matchups found = {0};
    found.begin = found.end =
        cli_allocate(on->peer_count ? span_count(on->rows) : 0, sizeof(matchup));
    FOR_EACH_PART(setup, on->rows, BY_SETUP) {
        matchup next = {0};
        for (size_t p = 0; p < on->peer_count; p++) {
            FOR_EACH_PART(one, setup, BY_CASE) {
                if (row_is_peer(one.begin)) continue;
                pairing fresh = figures_over_variant(on->rows, one.begin, on->peers[p]);
                if (replaces(&fresh, &next.peers[p], on)) next.peers[p] = fresh;
            }
            if (!next.ours) next.ours = next.peers[p].ours;
        }
        if (next.ours) *found.end++ = next;
    }
    return found;
}

static short_text setup_name(const machine *on, const result_row *row) {
    short_text name =
        text_format("%s, %s", row_workload_name(row).text, text_count(row->threads, "thread").text);
    if (row->ranks > 1)
        name = text_format("%s × %s", name.text, text_count(row->ranks, "rank").text);
    return strcmp(row->variant, on->best_variant) == 0
               ? name
               : text_format("%s, %s", name.text, row->variant);
}

static double counted_speedup(const pairing *both) {
    return ratio_is_tie(both->speedup) ? 1 : both->speedup.value;
}

static short_text verdict(const pairing *both) {
    return text_format("%s%s", ratio_text(both->speedup).text, both->through_f32 ? " (f32)" : "");
}

/* Our worst result among these peers, so that a loss to any of them is a loss; NULL if none ran. A
 * peer's own row comes before any f32 stand-in. */
static const pairing *hardest(const matchup *line, size_t first_peer, size_t end_peer) {
    const pairing *worst = NULL;
    for (const pairing *both = line->peers + first_peer; both < line->peers + end_peer; both++)
        if (both->theirs && (!worst || (both->through_f32 == worst->through_f32
                                            ? both->speedup.value < worst->speedup.value
                                            : worst->through_f32)))
            worst = both;
    return worst;
}

/* Only like against like: a compact format's gain over a peer's f32 step would flatter us here. */
static void average_finding(document *doc, const machine *on, matchups lines, size_t first_peer,
                            size_t end_peer) {
    mean speedup = {0};
    size_t faster = 0, tied = 0;
    const pairing *worst = NULL;
    for (const matchup *line = lines.begin; line < lines.end; line++) {
        const pairing *both = hardest(line, first_peer, end_peer);
        if (!both || both->through_f32) continue;
        mean_add(&speedup, counted_speedup(both));
        faster += counted_speedup(both) > 1;
        tied += counted_speedup(both) == 1;
        if (!worst || counted_speedup(both) < counted_speedup(worst)) worst = both;
    }
    if (!worst) return;
    short_text behind =
        text_format(" The worst is %s (%s, %s).", text_times(worst->speedup.value).text,
                    row_spec_name(worst->ours).text, setup_name(on, worst->ours).text);
    document_write(
        doc, BLOCK_FINDING,
        "On average, gradstep is %s as fast as %s. Of %s, it wins %zu, ties %zu and loses %zu.%s",
        text_times(mean_value(speedup)).text,
        end_peer - first_peer > 1 ? "the fastest other optimizer in each comparison"
                                  : on->peers[first_peer],
        text_count(speedup.count, "comparison").text, faster, tied, speedup.count - faster - tied,
        counted_speedup(worst) < 1 ? behind.text : "");
}

void peers_findings(document *doc, const machine *on) {
    matchups lines = find_matchups(on);
    if (on->peer_count > 1) average_finding(doc, on, lines, 0, on->peer_count);
    for (size_t peer = 0; peer < on->peer_count; peer++)
        average_finding(doc, on, lines, peer, peer + 1);
    free(lines.begin);
}

/* To stay legible, a size is shown on its fewest threads and a model on its most. */
static bool is_plotted(matchups lines, const matchup *line, bool models) {
    if (row_is_flat(line->ours) == models) return false;
    if (models) return line + 1 == lines.end || row_compare(line[1].ours, line->ours, BY_JOB) != 0;
    return line == lines.begin || row_compare(line[-1].ours, line->ours, BY_JOB) != 0;
}

static void peers_plot(document *doc, const catalog *all, const machine *on, matchups lines,
                       bool models) {
    report_chart chart = {
        .kind = CHART_RATIOS,
        .file = plot_name(models ? "peers-models" : "peers-sizes", all, on),
        .heading = text_format("Speed-up over other optimizers, on %s",
                               models ? "real models' tensors" : "a single tensor"),
        .subheading = on->label,
        .caption = {"gradstep is faster where a bar lies to the right of 1×. The table has every "
                    "comparison."},
        .x_label = "times as fast",
    };
    for (size_t p = 0; p < MAX_PANELS && p < on->peer_count; p++)
        chart.panels[p] = text_format("over %s", on->peers[p]);
    const result_row *last = NULL;
    for (const matchup *line = lines.begin; line < lines.end && chart.row_count + 2 <= MAX_BAR_ROWS;
         line++) {
        if (!is_plotted(lines, line, models)) continue;
        if (!last || row_compare(last, line->ours, BY_SPEC) != 0)
            chart.rows[chart.row_count++] = (bar_row){row_spec_name(line->ours), .is_title = true};
        last = line->ours;
        chart.rows[chart.row_count++].label = setup_name(on, line->ours);
        for (size_t p = 0; p < MAX_PANELS; p++) {
            const pairing *both = &line->peers[p];
            if (both->theirs) chart_add_bar(&chart, p, p, both->speedup.value, verdict(both).text);
            if (both->through_f32)
                chart.subheading = text_format("%s.  (f32): the other optimizer used 32-bit floats",
                                               on->label.text);
        }
    }
    document_chart(doc, &chart);
}

static void add_verdict(table *grid, const pairing *both) {
    TABLE_ADD(grid, both->theirs ? verdict(both).text : "-");
    if (both->theirs && counted_speedup(both) > 1) table_mark(grid);
}

static void peers_table(document *doc, const machine *on, matchups lines) {
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "gradstep");
    if (on->peer_count > 1) TABLE_ADD(&grid, "speed-up over");
    for (size_t p = 0; p < on->peer_count; p++) TABLE_ADD(&grid, on->peers[p], "speed-up");
    TABLE_ROW(&grid, ROW_HEAD, "", "ns/param");
    if (on->peer_count > 1) TABLE_ADD(&grid, "fastest peer");
    for (size_t p = 0; p < on->peer_count; p++) TABLE_ADD(&grid, "ns/param", "over it");
    for (const matchup *line = lines.begin; line < lines.end; line++) {
        if (line == lines.begin || row_compare(line[-1].ours, line->ours, BY_SPEC) != 0)
            TABLE_ROW(&grid, ROW_TITLE, row_spec_name(line->ours).text);
        TABLE_ROW(&grid, ROW_BODY, setup_name(on, line->ours).text,
                  timing_text(timing_of(line->ours)).text);
        if (on->peer_count > 1) add_verdict(&grid, hardest(line, 0, on->peer_count));
        for (size_t p = 0; p < on->peer_count; p++) {
            TABLE_ADD(&grid, timing_text(timing_of(line->peers[p].theirs)).text);
            add_verdict(&grid, &line->peers[p]);
        }
    }
    document_table(doc, &grid);
}

void peers_section(document *doc, const catalog *all, const machine *on) {
    if (!on->peer_count) return;
    bool several = !stands_alone(all, on);
    matchups lines = find_matchups(on);
    document_write(doc, several ? BLOCK_DETAILS : BLOCK_HEADING, "Peers on %s", on->label.text);
    if (several) peers_findings(doc, on);
    peers_plot(doc, all, on, lines, true);
    peers_plot(doc, all, on, lines, false);
    document_write(
        doc, BLOCK_PARAGRAPH, "%s",
        lines.begin == lines.end
            ? "No run timed both gradstep and a peer (another optimizer) on the same step, so "
              "there is nothing to compare."
            : "A peer is another optimizer, timed in the same run as gradstep. Times are in "
              "nanoseconds per parameter; ≈ marks a noisy one. A speed-up above 1× means that "
              "gradstep is faster. A tie is a difference within noise, and counts as 1× in the "
              "averages. (f32) means that the peer lacks that 8- or 16-bit format, and used 32-bit "
              "floats. The averages leave those out.");
    peers_table(doc, on, lines);
    if (several) document_end_details(doc);
    free(lines.begin);
}
