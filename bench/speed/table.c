#include "table.h"

#include <math.h>

#include "cli.h"
#include "statistics.h"
#include "units.h"

enum {
    MOST_LINES = 64, /* beyond these, a sweep shows two of each rule's sizes */
    RULE_WIDTH = 10,
    CELL_WIDTH = 14
};

/* A row is noisy if its interval reaches this far from its median. */
static const double noisy_share = 0.1;

typedef struct {
    const heat *race;
    const entry *ours; /* the widest variant that has a result, if any */
    const char *level;
} line;

typedef struct {
    FILE *out;
    const plan *sweep;
    line *lines;
    const contender **columns;
    size_t line_count, column_count;
    int workload_width;
    size_t cells, noisy_cells;
    bool is_abridged, has_stand_in;
} table;

static const entry *entry_of(const heat *race, const contender *who) {
    for (const entry *one = race->entries; one < race->entries + race->entry_count; one++)
        if (one->who.name == who->name) return one;
    return NULL;
}

static const entry *result_of(const heat *race, const contender *who) {
    const entry *one = entry_of(race, who);
    return one && heat_has_result(race, one) ? one : NULL;
}

static void add_column(table *t, const contender *who) {
    for (size_t i = 0; i < t->column_count; i++)
        if (t->columns[i]->name == who->name) return;
    t->columns = cli_reallocate(t->columns, t->column_count + 1, sizeof(const contender *));
    t->columns[t->column_count++] = who;
}

static void add_line(table *t, const heat *race, const machine *host) {
    line added = {.race = race};
    for (const entry *one = race->entries; one < race->entries + race->entry_count; one++) {
        if (one->who.kind != CONTENDER_CEILING) add_column(t, &one->who);
        if (one->who.kind == CONTENDER_VARIANT && heat_has_result(race, one) &&
            (!added.ours || one->who.variant > added.ours->who.variant))
            added.ours = one;
    }
    reach reached = added.ours ? machine_reach(host, added.ours->threads_used) : race->reached;
    added.level = machine_level(&reached, heat_working_set_bytes(race));
    char name[CASE_NAME_BYTES];
    heat_name_workload(race, true, name);
    if ((int)strlen(name) > t->workload_width) t->workload_width = (int)strlen(name);
    t->lines[t->line_count++] = added;
}

static int compare_lines(const void *left, const void *right) {
    const heat *a = ((const line *)left)->race, *b = ((const line *)right)->race;
    if (a->threads != b->threads) return a->threads < b->threads ? -1 : 1;
    if (a->spec_number != b->spec_number) return a->spec_number < b->spec_number ? -1 : 1;
    return a < b ? -1 : a > b;
}

static bool is_same_series(const heat *a, const heat *b) {
    return a->threads == b->threads && a->spec_number == b->spec_number;
}

/* Models, the largest size in L2, and the largest of all. */
static bool is_highlight(const table *t, const line *shown) {
    const heat *race = shown->race;
    for (const line *next = shown + 1; next < t->lines + t->line_count; next++) {
        if (race->workload->is_model || !is_same_series(race, next->race)) break;
        if (next->race->workload->is_model || next->race->workload == race->workload) continue;
        return strcmp(shown->level, "L2") == 0 && strcmp(next->level, "L2") != 0;
    }
    return true;
}

static bool is_rival(const table *t, const contender *who) {
    return t->column_count > 1 &&
           (who->kind == CONTENDER_PLUGIN || who->variant == GRADSTEP_VARIANT_SCALAR);
}

static int cell_width(const contender *who) {
    return (int)strlen(who->name) > CELL_WIDTH - 2 ? (int)strlen(who->name) + 2 : CELL_WIDTH;
}

static void print_heading(const table *t, uint32_t threads) {
    char title[32];
    snprintf(title, sizeof title, "%u thread%s", threads, units_plural(threads));
    fprintf(t->out, "\n%-*s %*s %-5s", RULE_WIDTH, title, t->workload_width, "size", "level");
    for (size_t i = 0; i < t->column_count; i++)
        fprintf(t->out, "%*s ", cell_width(t->columns[i]) - 1, t->columns[i]->name);
    fprintf(t->out, " %8s %6s", "step", "GB/s");
    for (size_t i = 0; i < t->column_count; i++)
        if (is_rival(t, t->columns[i])) fprintf(t->out, "  vs %-4s", t->columns[i]->name);
    fputc('\n', t->out);
}

static void print_time(table *t, const heat *race, const contender *who) {
    const entry *one = entry_of(race, who);
    if (!one || one->status != ENTRY_RACING) {
        const char *word = !one ? "" : one->status == ENTRY_FAILED ? "FAILED" : "declined";
        fprintf(t->out, "%*s ", cell_width(who) - 1, word);
        return;
    }
    estimate seconds = statistics_median(one->seconds, race->rounds);
    double doubt = fmax(seconds.high - seconds.median, seconds.median - seconds.low);
    bool is_noisy = doubt > noisy_share * seconds.median || heat_was_disturbed(race, one);
    t->cells++;
    t->noisy_cells += is_noisy;
    fprintf(t->out, "%*s%c%3.0f%% ", cell_width(who) - 6,
            units_number(1e9 * seconds.median / (double)race->workload->params).text,
            is_noisy ? '~' : ' ', 100 * heat_ceiling_fraction(race, one));
}

static int count_formats_kept(const gradstep_config *config, const gradstep_config *from) {
    return (config->state == from->state) + (config->weights == from->weights) +
           (config->grads == from->grads);
}

/* Whether `other` is the same heat with some of its compact formats in f32. */
static bool is_in_f32(const heat *other, const heat *race) {
    gradstep_config config = race->config;
    if (other->config.state == GRADSTEP_FORMAT_F32) config.state = GRADSTEP_FORMAT_F32;
    if (other->config.weights == GRADSTEP_FORMAT_F32) config.weights = GRADSTEP_FORMAT_F32;
    if (other->config.grads == GRADSTEP_FORMAT_F32) config.grads = GRADSTEP_FORMAT_F32;
    config.seed = other->config.seed;
    char spec[GRADSTEP_SPEC_BYTES];
    return other->workload == race->workload && other->threads == race->threads &&
           other->data == race->data &&
           gradstep_config_format(&config, spec, sizeof spec) == GRADSTEP_OK &&
           strcmp(spec, other->spec) == 0;
}

/* The closest heat in which a plugin that declined this one's formats has a result. */
static const heat *stand_in(const plan *sweep, const heat *race, const contender *who) {
    const heat *found = NULL;
    for (const heat *other = sweep->heats; other < sweep->heats + sweep->heat_count; other++)
        if (result_of(other, who) && is_in_f32(other, race) &&
            (!found || count_formats_kept(&other->config, &race->config) >
                           count_formats_kept(&found->config, &race->config)))
            found = other;
    return found;
}

static void print_speed_up(table *t, const line *shown, const contender *who) {
    const heat *race = shown->race;
    const heat *theirs = who->kind == CONTENDER_PLUGIN ? stand_in(t->sweep, race, who) : race;
    const entry *rival = theirs ? result_of(theirs, who) : NULL;
    char cell[32] = "";
    if (rival && rival != shown->ours) {
        uint32_t rounds = race->rounds < theirs->rounds ? race->rounds : theirs->rounds;
        double ratio = statistics_ratio(rival->seconds, shown->ours->seconds, rounds);
        snprintf(cell, sizeof cell, "%.*fx%c", ratio < 10 ? 2 : 1, ratio,
                 theirs == race ? ' ' : '*');
        t->has_stand_in |= theirs != race;
    }
    fprintf(t->out, "%*s", strlen(who->name) > 4 ? (int)strlen(who->name) + 5 : 9, cell);
}

static void print_line(table *t, const line *shown, bool starts_series) {
    const heat *race = shown->race;
    bool is_long = strlen(race->spec) > RULE_WIDTH;
    if (starts_series && is_long) fprintf(t->out, "%s\n", race->spec);
    char name[CASE_NAME_BYTES];
    heat_name_workload(race, true, name);
    fprintf(t->out, "%-*s %*s %-5s", RULE_WIDTH, starts_series && !is_long ? race->spec : "",
            t->workload_width, name, shown->level);
    for (size_t i = 0; i < t->column_count; i++) print_time(t, race, t->columns[i]);
    if (shown->ours) {
        double seconds = statistics_median(shown->ours->seconds, race->rounds).median;
        amount step = units_seconds(seconds);
        int width = strstr(step.text, "µ") ? 9 : 8; /* printf counts bytes */
        fprintf(t->out, " %*s %6.1f", width, step.text,
                1e-9 * race->flow.moved_bytes * (double)race->workload->params / seconds);
        for (size_t i = 0; i < t->column_count; i++)
            if (is_rival(t, t->columns[i])) print_speed_up(t, shown, t->columns[i]);
    }
    fputc('\n', t->out);
}

static const char *reason_in(const line *shown, const contender *who) {
    const entry *one = entry_of(shown->race, who);
    return one && one->reason ? one->reason : "";
}

static void print_reasons(const table *t, const contender *who) {
    for (const line *shown = t->lines; shown < t->lines + t->line_count; shown++) {
        const char *reason = reason_in(shown, who);
        bool is_new = *reason != '\0';
        for (const line *earlier = t->lines; earlier < shown && is_new; earlier++)
            is_new = strcmp(reason, reason_in(earlier, who)) != 0;
        if (is_new) fprintf(t->out, "%s declined: %s\n", who->name, reason);
    }
}

static void print_lines(table *t) {
    fputs("\nEach cell: nanoseconds a parameter, and the share of the speed that memory traffic "
          "alone allows.\nThe columns after them are for the widest variant.\n",
          t->out);
    const heat *last = NULL;
    for (const line *shown = t->lines; shown < t->lines + t->line_count; shown++) {
        if (t->is_abridged && !is_highlight(t, shown)) continue;
        if (!last || last->threads != shown->race->threads) print_heading(t, shown->race->threads);
        print_line(t, shown, !last || !is_same_series(last, shown->race));
        last = shown->race;
    }
    fputc('\n', t->out);
    for (size_t i = 0; i < t->column_count; i++) print_reasons(t, t->columns[i]);
    if (t->noisy_cells)
        fprintf(t->out,
                "~ noisy: uncertain by more than %.0f%%, or other programs took its CPUs%s\n",
                100 * noisy_share,
                t->noisy_cells > t->cells / 2
                    ? "\n  Most are: is this machine busy, or shared with others?"
                    : "");
    if (t->has_stand_in) fputs("* over its f32 step, since it declines these formats\n", t->out);
    if (t->is_abridged) fputs("These are two sizes of each rule; the CSV has them all.\n", t->out);
}

void table_print(FILE *out, const plan *sweep, const machine *host) {
    table t = {.out = out,
               .sweep = sweep,
               .lines = cli_allocate(sweep->heat_count, sizeof(line)),
               .workload_width = (int)strlen("size")};
    for (size_t i = 0; i < sweep->heat_count; i++)
        if (sweep->heats[i].rounds > 0) add_line(&t, &sweep->heats[i], host);
    qsort(t.lines, t.line_count, sizeof(line), compare_lines);
    t.is_abridged = sweep->default_count > 0 && t.line_count > MOST_LINES;
    if (out && t.line_count > 0) print_lines(&t);
    free(t.lines);
    free(t.columns);
}
