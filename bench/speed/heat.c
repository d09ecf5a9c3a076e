#include "heat.h"

#include <math.h>

#include "cli.h"
#include "ranks.h"
#include "statistics.h"
#include "timer.h"

entry *heat_add_entry(heat *race, contender who) {
    race->entries = cli_reallocate(race->entries, race->entry_count + 1, sizeof(entry));
    race->entries[race->entry_count] = (entry){.who = who};
    return &race->entries[race->entry_count++];
}

void heat_free(heat *race) {
    for (size_t i = 0; i < race->entry_count; i++) {
        free(race->entries[i].reason);
        free(race->entries[i].seconds);
        free(race->entries[i].own_seconds);
    }
    free(race->entries);
}

void heat_retire(const heat *race, entry *one, entry_status status, const char *reason) {
    one->status = status;
    char name[CASE_NAME_BYTES];
    heat_name_case(race, one, name);
    timer_forget(name);
    if (status == ENTRY_DECLINED)
        one->reason = strdup(reason);
    else if (ranks_index() == 0)
        cli_error("%s failed, and gets no timing: %s", name, reason);
}

void heat_name_workload(const heat *race, bool by_size, char name[CASE_NAME_BYTES]) {
    bool is_clean = race->data == DATA_CLEAN;
    snprintf(name, CASE_NAME_BYTES, "%s%s%s",
             by_size || race->workload->is_model ? race->workload->label : "flat",
             is_clean ? "" : "+", is_clean ? "" : data_names[race->data]);
}

void heat_name_case(const heat *race, const entry *one, char name[CASE_NAME_BYTES]) {
    char workload_name[CASE_NAME_BYTES], team[16] = "";
    heat_name_workload(race, true, workload_name);
    if (one->who.kind == CONTENDER_CEILING) snprintf(team, sizeof team, ":%u", one->threads_used);
    snprintf(name, CASE_NAME_BYTES, "%s/%s%s/%.*s/threads:%u", race->spec, one->who.name, team,
             WORKLOAD_LABEL_BYTES + 16, workload_name, race->threads);
}

uint64_t heat_working_set_bytes(const heat *race) {
    return (uint64_t)(race->flow.held_bytes * (double)race->workload->params);
}

bool heat_has_result(const heat *race, const entry *one) {
    return race->rounds > 0 && one->status == ENTRY_RACING && one->who.kind != CONTENDER_CEILING;
}

bool heat_was_disturbed(const heat *race, const entry *one) {
    for (const entry *other = race->entries; other < race->entries + race->entry_count; other++)
        if ((other == one || other->who.kind == CONTENDER_CEILING) &&
            3 * other->disturbed_turns > race->rounds)
            return true;
    return false;
}

/* Nothing says how many threads a plugin really uses, so it is held to the fastest ceiling. */
double heat_ceiling_fraction(const heat *race, const entry *one) {
    double fraction = NAN;
    for (size_t i = 0; i < race->entry_count; i++) {
        const entry *ceiling = &race->entries[i];
        if (ceiling->who.kind == CONTENDER_CEILING && ceiling->status == ENTRY_RACING &&
            (ceiling->threads_used == one->threads_used || one->who.kind == CONTENDER_PLUGIN))
            fraction =
                fmin(fraction, statistics_ratio(ceiling->seconds, one->seconds, race->rounds));
    }
    return fraction;
}
