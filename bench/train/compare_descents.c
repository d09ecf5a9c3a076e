#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "interrupt.h"
#include "text.h"

enum { GRID_COLUMNS = 85, GRID_ROWS = 61, DETAILED_STEPS = 300 };

static void print_row(FILE *table, int rule_width, const spec *rule, const descent *run,
                      const surface *terrain) {
    fprintf(table, "%-*s", rule_width, rule->text);
    if (run->diverged) {
        fprintf(table, "  diverged by step %zu\n", run->steps);
        return;
    }
    size_t steps = descent_steps_to_goal(run, terrain);
    waypoint last = run->path[run->steps];
    fprintf(table, " %10.3g %8.3f %8.3f %17s %9.1f %10zu\n", last.loss, last.at.x, last.at.y,
            steps == SIZE_MAX ? "never" : text_count(steps, NULL).text, descent_length(run),
            descent_reversals(run));
}

static void write_rows(csv_writer *csv, const descent *run) {
    for (size_t step = 0; step <= run->steps; step++) {
        spec_write_cells(csv, &run->config);
        csv_writer_count(csv, step);
        csv_writer_number(csv, run->path[step].at.x, 9);
        csv_writer_number(csv, run->path[step].at.y, 9);
        csv_writer_number(csv, run->path[step].loss, 9);
        csv_writer_text(csv, run->diverged && step == run->steps ? "diverged" : "ok");
        csv_writer_end_row(csv);
    }
}

/* The surface's usual view, widened to hold every path that did not diverge. */
static void find_view(const descent_setup *setup, const descent *runs, size_t count, point *low,
                      point *high) {
    const double margin = 0.1;
    *low = setup->terrain->view_low;
    *high = setup->terrain->view_high;
    for (const descent *run = runs; run < runs + count; run++) {
        for (size_t step = 0; step <= (run->diverged ? 0 : run->steps); step++) {
            point at = run->path[step].at;
            *low = (point){fmin(low->x, at.x - margin), fmin(low->y, at.y - margin)};
            *high = (point){fmax(high->x, at.x + margin), fmax(high->y, at.y + margin)};
        }
    }
}

static void plot_terrain(plot *figure, const surface *terrain, point low, point high) {
    plot_table(figure, "terrain");
    for (int row = 0; row < GRID_ROWS; row++) {
        for (int column = 0; column < GRID_COLUMNS; column++) {
            point gradient, at = {low.x + (high.x - low.x) * column / (GRID_COLUMNS - 1),
                                  low.y + (high.y - low.y) * row / (GRID_ROWS - 1)};
            PLOT_ROW(figure, NULL, at.x, at.y, terrain->loss(at, &gradient));
        }
        plot_end_row(figure);
    }
}

static void plot_path(plot *figure, const spec *rule, const descent *run) {
    plot_series(figure, text_format("%s%s", rule->text, run->diverged ? " (diverged)" : "").text);
    /* Later steps are thinned. An odd stride keeps both sides of a zig-zag. */
    size_t stride = run->steps / DETAILED_STEPS | 1;
    for (size_t step = 0; step <= run->steps; step += step < DETAILED_STEPS ? 1 : stride) {
        waypoint here = run->path[step];
        PLOT_ROW(figure, NULL, (double)step, here.loss, here.at.x, here.at.y);
    }
}

static void draw(plot *figure, const train_options *options, const descent *runs, size_t count,
                 const char *heading) {
    const descent_setup *setup = &options->descent;
    comparison_begin_plot(figure, "descents", 320, count,
                          options_widest_rule(options) + (int)strlen(" (diverged)"), heading);
    plot_set_number(figure, "start_x", setup->start.x);
    plot_set_number(figure, "start_y", setup->start.y);
    plot_set_number(figure, "contour_step", setup->terrain->contour_step);
    point low, high;
    find_view(setup, runs, count, &low, &high);
    plot_terrain(figure, setup->terrain, low, high);
    plot_table(figure, "curves");
    for (size_t i = 0; i < count; i++) plot_path(figure, &options->contenders[i].rule, &runs[i]);
    plot_table(figure, "ends");
    for (const descent *run = runs; run < runs + count; run++)
        plot_point(figure, run->path[run->steps].at.x, run->path[run->steps].at.y);
}

size_t compare_descents(const train_options *options, const comparison_outputs *out) {
    const descent_setup *setup = &options->descent;
    const surface *terrain = setup->terrain;
    short_text heading =
        text_format("%s on %s", text_count(setup->steps, "step").text, terrain->description);
    if (setup->noise > 0)
        heading = text_format("%s, with gradient noise of %g", heading.text, setup->noise);
    int rule_width = options_widest_rule(options);
    fprintf(out->table, "%s; \"%s\" is a loss below %g\n\n%-*s %10s %8s %8s %17s %9s %10s\n",
            heading.text, terrain->goal, terrain->goal_loss, rule_width, "rule", "last loss", "x",
            "y", text_format("steps to %s", terrain->goal).text, "distance", "reversals");
    if (out->csv) fputs("rule,options,step,x,y,loss,status\n", out->csv->out);

    descent *runs = cli_allocate(options->contender_count, sizeof *runs);
    size_t done = 0;
    for (; done < options->contender_count && !interrupt_is_asked(); done++) {
        runs[done] = descend(setup, &options->contenders[done].rule);
        print_row(out->table, rule_width, &options->contenders[done].rule, &runs[done], terrain);
        if (out->csv) write_rows(out->csv, &runs[done]);
    }
    if (out->figure && done > 0) draw(out->figure, options, runs, done, heading.text);
    for (size_t i = 0; i < done; i++) free(runs[i].path);
    free(runs);
    return done;
}
