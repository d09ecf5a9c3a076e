#include "race.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "timing.h"

static bool chooses_format(const char *option) {
    static const char *const keys[] = {"state=", "weights=", "grads=", "copy=", "seed="};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strncmp(option, keys[i], strlen(keys[i])) == 0) return true;
    return false;
}

/* The same job with every format left at f32; NULL if there is none. */
static const job *f32_job(const study *all, const job *work) {
    char *options = cli_allocate(strlen(work->row->options) + 1, 1), *end = options;
    for (const char *option = work->row->options; *option;) {
        size_t bytes = strcspn(option, ",");
        if (!chooses_format(option)) {
            if (end > options) *end++ = ',';
            end = (char *)memcpy(end, option, bytes) + bytes;
        }
        option += bytes + (option[bytes] == ',');
    }
    result_row plain = *work->row;
    plain.options = options;
    const job *found = study_job(all, &plain);
    free(options);
    return found;
}

/* A machine's speed drifts too much between runs for a ratio across two of them. */
static const result_row *in_same_run(const trial *run, const result_row *ours, const char *peer) {
    const result_row *theirs = trial_partner(run, ours, peer);
    return theirs && strcmp(theirs->date, ours->date) == 0 ? theirs : NULL;
}

/* The peer's own row before its f32 one, then the newest run, then the best variant. */
static bool replaces(const pairing *fresh, const pairing *held, const machine *on) {
    if (!held->theirs) return true;
    if (fresh->through_f32 != held->through_f32) return held->through_f32;
    int age = strcmp(fresh->ours->date, held->ours->date);
    return age ? age > 0 : is_better_variant(on, fresh->ours, held->ours);
}

static void enter(race *line, const trial *run, const trial *f32_run, const result_row *ours) {
    for (size_t p = 0; p < run->machine->peer_count; p++) {
        const char *peer = run->machine->peers[p];
        pairing fresh = {.ours = ours, .theirs = in_same_run(run, ours, peer)};
        fresh.through_f32 = !fresh.theirs;
        if (fresh.through_f32) fresh.theirs = in_same_run(f32_run, ours, peer);
        if (!fresh.theirs || !replaces(&fresh, &line->pairings[p], run->machine)) continue;
        fresh.speedup = timing_ratio_interleaved(timing_of(fresh.theirs), timing_of(ours));
        line->pairings[p] = fresh;
    }
}

race *races_find(const study *all, const machine *on, size_t *count) {
    race *races = NULL;
    size_t capacity = 0;
    *count = 0;
    for (const job *work = on->jobs; on->peer_count && work < on->jobs + on->job_count; work++) {
        const trial *run = work->trials;
        const trial *f32_run = job_trial(f32_job(all, work), on);
        for (const entry *item = run->entries, *end = item + run->count; item < end;) {
            race line = {.work = work};
            for (const entry *next = trial_setup_end(run, item); item < next; item++)
                if (!is_peer(item->row)) enter(&line, run, f32_run, item->row);
            for (size_t p = 0; p < on->peer_count && !line.ours; p++)
                line.ours = line.pairings[p].ours;
            if (!line.ours) continue;
            races = cli_make_room(races, *count, &capacity, sizeof *races);
            races[(*count)++] = line;
        }
    }
    return races;
}
