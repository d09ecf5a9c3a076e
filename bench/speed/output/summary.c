#include "output/output.h"

#include "cli.h"
#include "results/scores.h"
#include "terminal.h"

enum { MOST_LINES = 64 }; /* beyond these, a sweep shows two of each rule's sizes */

static const char legend[] =
    "Each line is a tensor of that many parameters, or a model. Its level is where its data lies.\n"
    "Under each variant or plugin stand the nanoseconds that it takes for one parameter.\n"
    "Beside them is its speed as a share of the tightest of the hardware's four limits:\n"
    "  mem  memory: the speed of a loop that only reads and writes the same bytes\n"
    "  div  divider: how fast the cores can divide and take square roots\n"
    "  ari  arithmetic: how fast the cores can multiply, and store the results\n"
    "  ove  overhead: the time to start the threads and to visit each tensor\n"
    "The limits are measured too, so a share can be over 100%.\n"
    "The time of one step, and the columns after it, are for the best variant.\n";

typedef struct {
    row_span rows;
    const char *best_variant;
    const char **columns, **rivals; /* all contenders; the peers and scalar code among them */
    size_t column_count, rival_count, noisy_cells, cells;
    bool is_abridged, has_stand_in;
} summary;

static void add_head(table *grid, const summary *view, uint64_t threads) {
    TABLE_ROW(grid, ROW_HEAD, text_count(threads, "thread").text, "level");
    for (size_t i = 0; i < view->column_count; i++) TABLE_ADD(grid, view->columns[i], "of limit");
    TABLE_ADD(grid, "step", "GHz", "GB/s");
    for (size_t i = 0; i < view->rival_count; i++)
        TABLE_ADD(grid, text_format("vs %s", view->rivals[i]).text);
}

static void add_line(table *grid, summary *view, row_span setup) {
    const result_row *any = setup.begin;
    const result_row *ours = figures_best_row(setup, view->best_variant, any->threads, any->ranks);
    TABLE_ROW(grid, ROW_BODY, row_workload_name(any).text, level_names[(ours ? ours : any)->level]);
    for (size_t i = 0; i < view->column_count; i++) {
        const result_row *row = span_variant(setup, any, view->columns[i]);
        TABLE_ADD(
            grid, timing_text(timing_of(row)).text,
            row ? text_format("%s %.3s", text_percent(row->limit_fraction).text, row->limit).text
                : "");
        view->cells += row != NULL;
        view->noisy_cells += row && figures_is_noisy(row);
    }
    if (!ours) return;
    TABLE_ADD(grid, text_seconds(row_step_seconds(ours)).text, text_number(ours->ghz).text,
              text_number(ours->gb_per_s).text);
    for (size_t i = 0; i < view->rival_count; i++) {
        pairing both = figures_over_variant(view->rows, ours, view->rivals[i]);
        TABLE_ADD(grid, text_format("%s%s", text_times(both.speedup.value).text,
                                    both.through_f32 ? "*" : "")
                            .text);
        view->has_stand_in |= both.through_f32;
    }
}

/* Models, the largest size in L2, and the largest of all. */
static bool is_highlight(row_span spec, const result_row *shown) {
    FOR_EACH_ROW(row, spec)
        if (row_is_flat(row) && row_is_flat(shown) && row->threads == shown->threads &&
            row->params > shown->params && (shown->level != LEVEL_L2 || row->level == LEVEL_L2))
            return false;
    return true;
}

static void print_table(FILE *out, summary *view, uint64_t threads) {
    table grid = {.text_columns = 2};
    add_head(&grid, view, threads);
    FOR_EACH_PART(spec, view->rows, BY_SPEC) {
        TABLE_ROW(&grid, ROW_TITLE, row_spec_name(spec.begin).text);
        FOR_EACH_PART(setup, spec, BY_SETUP)
            if (setup.begin->threads == threads &&
                (!view->is_abridged || is_highlight(spec, setup.begin)))
                add_line(&grid, view, setup);
    }
    if (table_finish(&grid)) terminal_table(out, &grid);
    table_free(&grid);
}

/* The lowest thread count above `after`, or 0. */
static uint64_t next_threads(row_span rows, uint64_t after) {
    uint64_t next = 0;
    FOR_EACH_ROW(row, rows)
        if (row->threads > after && (!next || row->threads < next)) next = row->threads;
    return next;
}

static bool is_first_with_reason(const sweep *all, const bench_case *wanted) {
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in)
            if (one->reason && wanted->reason && one->who.name == wanted->who.name &&
                strcmp(one->reason, wanted->reason) == 0)
                return one == wanted;
    }
    return false;
}

static void print_cases_without_rows(FILE *out, const sweep *all) {
    char name[CASE_NAME_BYTES];
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in) {
            contest_name_case(in, one, name);
            if (one->status == CASE_FAILED) fprintf(out, "FAILED: %s\n", name);
            if (one->status == CASE_DECLINED && is_first_with_reason(all, one))
                fprintf(out, "%s declined: %s\n", one->who.name, one->reason);
        }
    }
}

void summary_print(FILE *out, const result_set *rows, const sweep *all) {
    summary view = {.rows = span_sorted(rows->rows, rows->count),
                    .columns = cli_allocate(rows->count, sizeof(const char *)),
                    .rivals = cli_allocate(rows->count, sizeof(const char *)),
                    .is_abridged = all->default_count > 0 && all->count > MOST_LINES};
    view.best_variant = figures_best_variant(view.rows);
    for (const result_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        view.column_count = text_set_add(view.columns, view.column_count, row->variant);
        bool is_rival = row_is_peer(row) || strcmp(row->variant, "scalar") == 0;
        if (is_rival && strcmp(row->variant, view.best_variant) != 0)
            view.rival_count = text_set_add(view.rivals, view.rival_count, row->variant);
    }
    for (uint64_t threads = 0; (threads = next_threads(view.rows, threads));)
        print_table(out, &view, threads);

    fputc('\n', out);
    if (rows->count) fputs(legend, out);
    if (view.noisy_cells)
        fprintf(out,
                "≈ marks a noisy time: it is uncertain by over %d%%, or other programs took its "
                "CPUs.\n",
                NOISY_PERCENT);
    if (view.noisy_cells > view.cells / 2)
        fputs("  Most times are noisy. Is this machine busy, or shared with others?\n", out);
    if (view.has_stand_in)
        fputs("* The plugin lacks these number formats, so this compares with its step in f32.\n",
              out);
    if (view.is_abridged)
        fputs("The table shows two sizes for each rule. The CSV has them all.\n", out);
    if (rows->count) fputc('\n', out);
    print_cases_without_rows(out, all);
    short_text scores = scores_sentence(view.rows, view.best_variant);
    if (*scores.text) terminal_wrap(out, "", scores.text);
    span_free(view.rows);
    free(view.columns);
    free(view.rivals);
}
