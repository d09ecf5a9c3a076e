/* The machines' scores, the fastest in DRAM first. */
#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "results/scores.h"
#include "sections/sections.h"

typedef struct {
    const machine *on;
    const result_row *rows[SCORES];
} scored;

static int compare_scores(const void *left, const void *right) {
    const scored *a = left, *b = right;
    for (score_kind which = SCORES; which-- > 0;) {
        double first = a->rows[which] ? a->rows[which]->ns_per_param : INFINITY;
        double second = b->rows[which] ? b->rows[which]->ns_per_param : INFINITY;
        if (first != second) return first < second ? -1 : 1;
    }
    return a->on < b->on ? -1 : 1;
}

void scoreboard_section(document *doc, const catalog *all) {
    scored *board = cli_allocate(all->machine_count, sizeof *board);
    size_t count = 0;
    bool has_own = false;
    FOR_EACH_MACHINE(on, all) {
        board[count] = (scored){on,
                                {score_row(on->rows, on->best_variant, SCORE_CORE),
                                 score_row(on->rows, on->best_variant, SCORE_MEMORY)}};
        if (!board[count].rows[SCORE_CORE] && !board[count].rows[SCORE_MEMORY]) continue;
        has_own |= on->index < all->own_machines;
        count++;
    }
    qsort(board, count, sizeof *board, compare_scores);
    if (count)
        document_write(doc, BLOCK_HEADING, "Scores, in billions of AdamW parameters a second");
    table grid = {.text_columns = 1};
    TABLE_ROW(&grid, ROW_HEAD, "", "all cores", "one core", "instruction", "clock,");
    TABLE_ROW(&grid, ROW_HEAD, "", "in DRAM", "in cache", "set", "GHz");
    for (const scored *line = board; line < board + count; line++) {
        TABLE_ROW(&grid, ROW_BODY, line->on->label.text);
        for (score_kind which = SCORES; which-- > 0;) {
            TABLE_ADD(&grid, score_text(line->rows[which]).text);
            if (line->on->index < all->own_machines) table_mark(&grid);
        }
        TABLE_ADD(&grid, line->on->best_variant,
                  text_number(line->rows[SCORE_CORE] ? line->rows[SCORE_CORE]->ghz : NAN).text);
    }
    document_table(doc, &grid);
    if (all->own_machines && !has_own && all->machines->row->emulated)
        document_write(doc, BLOCK_PARAGRAPH,
                       "Your run has no scores, because it ran under an emulator.");
    else if (all->own_machines && !has_own)
        document_write(doc, BLOCK_PARAGRAPH,
                       "Your run has no scores, because it left out the two steps that give them. "
                       "gradstep-bench --quick times those in 20 seconds.");
    free(board);
}
