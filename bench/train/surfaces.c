#include "surfaces.h"

#include <math.h>

#include "cli.h"
#include "parameters.h"
#include "random.h"

/* Fifty times as curved across as along, so plain descent diverges at rates above 2/50. */
static double ravine(point at, point *gradient) {
    *gradient = (point){at.x, 50 * at.y};
    return (at.x * at.x + 50 * at.y * at.y) / 2;
}

/* A saddle at the origin that is all but flat along x, between minima at x = -3 and 3. */
static double saddle(point at, point *gradient) {
    double u = at.x * at.x / 9, height = 1 - 0.05 * u - 0.95 * u * u;
    *gradient = (point){-2 * height * (0.05 + 1.9 * u) * 2 * at.x / 9, at.y};
    return height * height + at.y * at.y / 2;
}

/* A bowl with a dimple near every point of whole coordinates; the deepest is at the origin. */
static double minima(point at, point *gradient) {
    const double turn = 2 * M_PI, bowl = 0.2, depth = 0.3;
    *gradient = (point){2 * bowl * at.x + depth * turn * sin(turn * at.x),
                        2 * bowl * at.y + depth * turn * sin(turn * at.y)};
    return bowl * (at.x * at.x + at.y * at.y) + depth * (2 - cos(turn * at.x) - cos(turn * at.y));
}

/* Rates are for sgd, momentum, heavy_ball, rmsprop, adagrad, adam, adamw and lion. */
const surface surfaces[SURFACE_COUNT] = {
    {.name = "ravine",
     .description = "a narrow ravine",
     .loss = ravine,
     .start = {-9, 1.5},
     .steps = 60,
     .goal = "floor",
     .goal_loss = 0.5,
     .view_low = {-10, -2},
     .view_high = {2, 2},
     .contour_step = 1.25,
     .rates = {0.039, 0.039, 0.01, 0.2, 1, 0.3, 0.3, 0.17},
     .rules = {"sgd", "momentum:beta1=0.7", "rmsprop"}},
    {.name = "saddle",
     .description = "a saddle with a long plateau",
     .loss = saddle,
     .start = {0.05, 1.5},
     .steps = 1500,
     .goal = "escape",
     .goal_loss = 0.5,
     .view_low = {-1, -1},
     .view_high = {3.75, 1.75},
     .contour_step = 0.11,
     .rates = {0.1, 0.1, 0.1, 0.02, 0.1, 0.02, 0.02, 0.02},
     .rules = {"sgd", "heavy_ball", "rmsprop", "adam"}},
    {.name = "minima",
     .description = "a bowl with many local minima",
     .loss = minima,
     .start = {-3.45, 2.45},
     .steps = 200,
     .goal = "deepest",
     .goal_loss = 0.1,
     .view_low = {-4, -1.5},
     .view_high = {2, 3},
     .contour_step = 0.2,
     .rates = {0.05, 0.5, 0.05, 0.3, 1, 0.5, 0.5, 0.05},
     .rules = {"sgd", "heavy_ball", "adam"}},
};

spec surface_spec(const surface *terrain, const char *text) {
    spec rule = spec_parse(text, "");
    return spec_with_rate(&rule, terrain->rates[rule.config.rule]);
}

static waypoint waypoint_at(const surface *terrain, const float *weights) {
    point at = {weights[0], weights[1]}, gradient;
    return (waypoint){at, terrain->loss(at, &gradient)};
}

descent descend(const descent_setup *setup, const spec *rule) {
    const surface *terrain = setup->terrain;
    descent run = {.config = spec_fit(rule, 1, setup->steps),
                   .path = cli_allocate(setup->steps + 1, sizeof(waypoint))};
    tensor_layout layout = {0};
    layout_append(&layout, 2);
    parameters model = parameters_create(&run.config, &layout,
                                         (float[]){(float)setup->start.x, (float)setup->start.y});
    random_stream random = random_start(setup->seed, 0);
    run.path[0] = waypoint_at(terrain, model.weights);

    /* From a start near the bottom, noise alone would pass for divergence. */
    point gradient;
    double high_loss = fmax(run.path[0].loss, terrain->loss(terrain->start, &gradient));
    while (run.steps < setup->steps && !run.diverged) {
        terrain->loss((point){model.weights[0], model.weights[1]}, &gradient);
        model.grads[0] = (float)(gradient.x + setup->noise * random_bell(&random));
        model.grads[1] = (float)(gradient.y + setup->noise * random_bell(&random));
        bool stepped = parameters_step(&model);
        run.path[++run.steps] = waypoint_at(terrain, parameters_result(&model));
        run.diverged = !stepped || !(run.path[run.steps].loss < 1e6 * high_loss);
    }
    run.diverged |= run.path[run.steps].loss > 2 * high_loss;
    parameters_destroy(&model);
    return run;
}

size_t descent_steps_to_goal(const descent *run, const surface *terrain) {
    for (size_t step = 0; step <= run->steps; step++)
        if (run->path[step].loss < terrain->goal_loss) return step;
    return SIZE_MAX;
}

static point move_at(const descent *run, size_t step) {
    point from = run->path[step - 1].at, to = run->path[step].at;
    return (point){to.x - from.x, to.y - from.y};
}

double descent_length(const descent *run) {
    double length = 0;
    for (size_t step = 1; step <= run->steps; step++)
        length += hypot(move_at(run, step).x, move_at(run, step).y);
    return length;
}

size_t descent_reversals(const descent *run) {
    const double visible = 1e-3;
    size_t reversals = 0;
    for (size_t step = 2; step <= run->steps; step++) {
        point before = move_at(run, step - 1), after = move_at(run, step);
        reversals += before.x * after.x + before.y * after.y < -visible * visible;
    }
    return reversals;
}
