#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "charts.h"
#include "race.h"
#include "sections.h"
#include "timing.h"

static phrase case_name(const machine *on, const result_row *row) {
    phrase name = phrase_format("%s, %s", phrase_workload(row).text,
                                phrase_count(row->threads, "thread").text);
    if (row->ranks > 1) name = phrase_format("%s × %" PRIu64 " ranks", name.text, row->ranks);
    if (strcmp(row->variant, on->best_variant) == 0) return name;
    return phrase_format("%s, %s", name.text, row->variant);
}

static phrase verdict(const pairing *result) {
    return phrase_format("%s%s", result->speedup == 1 ? "tie" : phrase_times(result->speedup).text,
                         result->through_f32 ? " (f32)" : "");
}

/* Our worst result among these peers, so that a loss to any of them is a loss; NULL if none ran. A
 * peer's own row comes before any f32 stand-in. */
static const pairing *hardest(const race *line, size_t first_peer, size_t end_peer) {
    const pairing *worst = NULL;
    for (const pairing *result = line->pairings + first_peer; result < line->pairings + end_peer;
         result++) {
        if (!result->theirs) continue;
        if (!worst || (result->through_f32 == worst->through_f32 ? result->speedup < worst->speedup
                                                                 : worst->through_f32))
            worst = result;
    }
    return worst;
}

typedef struct {
    mean speedup;
    size_t faster, tied;
    const pairing *worst;
} score;

/* Only like against like: a compact format's gain over a peer's f32 step would flatter us here. */
static score score_races(const race *races, size_t count, size_t first_peer, size_t end_peer) {
    score total = {0};
    for (size_t i = 0; i < count; i++) {
        const pairing *result = hardest(&races[i], first_peer, end_peer);
        if (!result || result->through_f32) continue;
        mean_add(&total.speedup, result->speedup);
        total.faster += result->speedup > 1;
        total.tied += result->speedup == 1;
        if (!total.worst || result->speedup < total.worst->speedup) total.worst = result;
    }
    return total;
}

static void score_finding(document *doc, const study *all, const machine *on, const char *rival,
                          score total) {
    const pairing *worst = total.worst;
    if (!worst) return;
    phrase place = all->timed_machines > 1 ? phrase_format(" on %s", on->label.text) : (phrase){""};
    phrase behind = {""};
    if (worst->speedup < 1)
        behind = phrase_format(", at worst %s (%s, %s)", phrase_times(worst->speedup).text,
                               phrase_spec(worst->ours).text, case_name(on, worst->ours).text);
    document_write(doc, BLOCK_FINDING,
                   "Against %s%s, gradstep averages %s the speed over %s: faster in %zu, tied "
                   "in %zu, slower in %zu%s.",
                   rival, place.text, phrase_times(mean_value(total.speedup)).text,
                   phrase_count(total.speedup.count, "case").text, total.faster, total.tied,
                   total.speedup.count - total.faster - total.tied, behind.text);
}

void peers_findings(document *doc, const study *all, const machine *on) {
    size_t count = 0;
    race *races = races_find(all, on, &count);
    if (on->peer_count > 1)
        score_finding(doc, all, on, "the fastest peer in each case",
                      score_races(races, count, 0, on->peer_count));
    for (size_t peer = 0; peer < on->peer_count; peer++)
        score_finding(doc, all, on, on->peers[peer], score_races(races, count, peer, peer + 1));
    free(races);
}

static void add_bars(bars *chart, const machine *on, const race *line, const race *previous) {
    if (!previous || compare_specs(previous->ours, line->ours) != 0)
        chart->rows[chart->count++] = (bar_row){phrase_spec(line->ours), .is_group = true};
    bar_row *row = &chart->rows[chart->count++];
    row->label = case_name(on, line->ours);
    for (size_t p = 0; p < MAX_PANELS; p++)
        if (line->pairings[p].theirs)
            bars_set(row, p, p, line->pairings[p].speedup, verdict(&line->pairings[p]).text);
}

/* To stay legible, a size is shown on its fewest threads and a model on its most. */
static bool is_plotted(const race *races, size_t count, size_t i) {
    const job *work = races[i].work;
    if (work->is_model) return i + 1 == count || races[i + 1].work != work;
    return i == 0 || races[i - 1].work != work;
}

static void peers_plot(document *doc, const study *all, const machine *on, const race *races,
                       size_t count, bool models) {
    bars chart = {.x_label = "gradstep's speed, in multiples of the peer's", .is_ratio = true};
    const race *previous = NULL;
    bool through_f32 = false, cut = on->peer_count > MAX_PANELS;
    for (size_t i = 0; i < count; i++) {
        if (races[i].work->is_model != models || !is_plotted(races, count, i)) continue;
        if (chart.count + 2 > MAX_BAR_ROWS) {
            cut = true;
            break;
        }
        add_bars(&chart, on, &races[i], previous);
        previous = &races[i];
        for (size_t p = 0; p < MAX_PANELS; p++) through_f32 |= previous->pairings[p].through_f32;
    }
    chart.texts = (chart_texts){
        .file = chart_file(models ? "peers-models" : "peers-sizes", all, on),
        .heading = phrase_format("Speed-up over the peers, on %s",
                                 models ? "real models' tensors" : "one flat tensor"),
        .subheading = phrase_format("%s%s", on->label.text,
                                    through_f32 ? ".  (f32): against the peer's f32 step" : ""),
        .caption = phrase_format("A bar to the right of 1× is gradstep's lead. The table has %s.",
                                 cut ? "what did not fit" : "every thread count"),
    };
    for (size_t p = 0; p < MAX_PANELS && p < on->peer_count; p++)
        chart.texts.panels[p] = phrase_format("over %s", on->peers[p]);
    bars_draw(doc, &chart);
}

static void write_verdict(document *doc, const pairing *result) {
    document_cell(doc, "%s", verdict(result).text);
    if (result->speedup > 1) document_mark_cell(doc);
}

static void peers_table(document *doc, const machine *on, const race *races, size_t count) {
    document_table(doc, 1);
    document_row(doc, ROW_HEAD);
    document_cells(doc, (const char *[]){"", "gradstep", NULL});
    if (on->peer_count > 1) document_cell(doc, "over fastest");
    for (size_t p = 0; p < on->peer_count; p++)
        document_cells(doc, (const char *[]){on->peers[p], "speed-up", NULL});
    for (size_t i = 0; i < count; i++) {
        const result_row *ours = races[i].ours;
        if (i == 0 || compare_specs(races[i - 1].ours, ours) != 0)
            document_group(doc, phrase_spec(ours).text);
        document_row(doc, ROW_BODY);
        document_cell(doc, "%s", case_name(on, ours).text);
        document_cell(doc, "%s", units_number(ours->ns_per_param).text);
        if (on->peer_count > 1) write_verdict(doc, hardest(&races[i], 0, on->peer_count));
        for (const pairing *result = races[i].pairings; result < races[i].pairings + on->peer_count;
             result++) {
            if (!result->theirs) {
                document_cells(doc, (const char *[]){"-", "-", NULL});
                continue;
            }
            document_cell(doc, "%s", units_number(result->theirs->ns_per_param).text);
            write_verdict(doc, result);
        }
    }
    document_end_table(doc);
}

void peers_section(document *doc, const study *all, const machine *on) {
    if (!on->peer_count) return;
    size_t count = 0;
    race *races = races_find(all, on, &count);
    document_write(doc, BLOCK_HEADING, "Peers on %s", on->label.text);
    if (count) {
        peers_plot(doc, all, on, races, count, true);
        peers_plot(doc, all, on, races, count, false);
        document_write(doc, BLOCK_PARAGRAPH,
                       "Nanoseconds a parameter, and gradstep's speed-up within the same run; a "
                       "tie is a difference within noise, and counts as 1× in the averages. (f32): "
                       "the peer has no such compact format, so its f32 step stands in.");
        peers_table(doc, on, races, count);
    } else {
        document_write(doc, BLOCK_PARAGRAPH,
                       "No peer's row has one of gradstep's from the same run to compare with.");
    }
    free(races);
}
