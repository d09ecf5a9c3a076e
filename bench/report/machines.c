#include "machines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "timing.h"

enum { MAX_VARIANTS = 16 };

static machine *add_machine(study *all, const result_row *row) {
    size_t namesakes = 0;
    for (size_t i = 0; i < all->machine_count; i++)
        namesakes += strcmp(all->machines[i].row->machine, row->machine) == 0;
    machine *added = &all->machines[all->machine_count];
    *added = (machine){.row = row, .index = all->machine_count++, .best_variant = ""};
    added->label = phrase_shortened(row->machine, 100);
    if (namesakes) added->label = phrase_format("%s (%zu)", added->label.text, namesakes + 1);
    all->timed_machines += !row->emulated;
    return added;
}

static machine *find_machine(study *all, const result_row *row) {
    for (size_t i = 0; i < all->machine_count; i++)
        if (is_same_machine(all->machines[i].row, row)) return &all->machines[i];
    return all->machine_count < MAX_MACHINES ? add_machine(all, row) : NULL;
}

static void count_threads(machine *on, const result_row *row) {
    if (row->ranks > 1 || is_peer(row)) return;
    bool fits = row->threads <= row->cores, fitted = on->all_threads <= row->cores;
    /* More threads than cores count only where nothing else was run. */
    if (!on->all_threads || (fits && !fitted) || (fits == fitted && row->threads > on->all_threads))
        on->all_threads = row->threads;
}

static bool note_peer(machine *on, const char *name) {
    for (size_t i = 0; i < on->peer_count; i++)
        if (strcmp(on->peers[i], name) == 0) return true;
    if (on->peer_count == MAX_PEERS) {
        cli_error("%s has over %d peers; report on fewer at a time", on->label.text, MAX_PEERS);
        return false;
    }
    on->peers[on->peer_count++] = name;
    return true;
}

bool machines_identify(study *all) {
    all->machines = cli_allocate(MAX_MACHINES, sizeof *all->machines);
    machine *on = NULL;
    for (entry *item = all->entries; item < all->entries + all->entry_count; item++) {
        const result_row *row = item->row;
        if (!on || !is_same_machine(on->row, row)) on = find_machine(all, row);
        if (!on) {
            cli_error("over %d machines; report on fewer at a time", MAX_MACHINES);
            return false;
        }
        if (row->threads * row->ranks < on->row->threads * on->row->ranks) on->row = row;
        if (is_peer(row) && !row->emulated && !note_peer(on, row->variant)) return false;
        count_threads(on, row);
        item->machine = on;
    }
    return true;
}

typedef struct {
    const char *name;
    size_t rows;
    mean behind; /* the fastest variant, where several ran */
} variant_score;

static variant_score *find_variant_score(variant_score *scores, const char *name) {
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        if (!scores[i].name) scores[i].name = name;
        if (strcmp(scores[i].name, name) == 0) return &scores[i];
    }
    return NULL;
}

/* Scores the entries that differ from the first only in variant, and returns the next one. */
static const entry *score_setup(variant_score *scores, const trial *run, const entry *first) {
    const entry *end = trial_setup_end(run, first);
    double fastest = INFINITY;
    size_t runners = 0;
    for (const entry *item = first; item < end; item++) {
        if (!is_current(item)) continue;
        fastest = fmin(fastest, item->row->ns_per_param);
        runners++;
    }
    for (const entry *item = first; item < end; item++) {
        variant_score *runner =
            is_current(item) ? find_variant_score(scores, item->row->variant) : NULL;
        if (!runner) continue;
        runner->rows++;
        if (runners > 1) mean_add(&runner->behind, item->row->ns_per_param / fastest);
    }
    return end;
}

/* Within noise, the variant with more rows wins: it is the one that the models were run on. */
static bool beats(const variant_score *a, const variant_score *b) {
    double lead = mean_value(b->behind) / mean_value(a->behind);
    if (fmax(lead, 1 / lead) > 1 + NOISE_PERCENT / 100.0) return lead > 1;
    return a->rows == b->rows ? lead > 1 : a->rows > b->rows;
}

void machines_choose_variants(study *all) {
    variant_score(*scores)[MAX_VARIANTS] = cli_allocate(all->machine_count, sizeof *scores);
    for (const trial *run = all->trials; run < all->trials + all->trial_count; run++)
        for (const entry *item = run->entries, *end = item + run->count; item < end;)
            item = score_setup(scores[run->machine->index], run, item);

    for (size_t m = 0; m < all->machine_count; m++) {
        const variant_score *best = scores[m];
        for (size_t i = 1; i < MAX_VARIANTS && scores[m][i].name; i++)
            if (beats(&scores[m][i], best)) best = &scores[m][i];
        if (best->name) all->machines[m].best_variant = best->name;
    }
    free(scores);
}
