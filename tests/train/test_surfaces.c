#include <stdlib.h>

#include "check.h"
#include "random.h"
#include "surfaces.h"

static void surface_gradients_match_finite_differences(void **state) {
    (void)state;
    random_stream random = random_start(1, 0);
    const double nudge = 1e-6;
    for (int i = 0; i < 100 * SURFACE_COUNT; i++) {
        double (*loss)(point, point *) = surfaces[i % SURFACE_COUNT].loss;
        double x = random_between(&random, -4, 4), y = random_between(&random, -4, 4);
        point gradient, unused;
        loss((point){x, y}, &gradient);
        assert_near(loss((point){x + nudge, y}, &unused) - loss((point){x - nudge, y}, &unused),
                    2 * nudge * gradient.x, 1e-11);
        assert_near(loss((point){x, y + nudge}, &unused) - loss((point){x, y - nudge}, &unused),
                    2 * nudge * gradient.y, 1e-11);
    }
}

enum { RAVINE, SADDLE, MINIMA };

typedef struct {
    bool diverged;
    size_t steps_to_goal, reversals;
    double length, last_loss;
} lesson;

static lesson descend_by(size_t which, const char *text, double noise) {
    const surface *terrain = &surfaces[which];
    spec rule = surface_spec(terrain, text);
    descent run =
        descend(&(descent_setup){terrain, terrain->start, terrain->steps, noise, 1}, &rule);
    lesson result = {run.diverged, descent_steps_to_goal(&run, terrain), descent_reversals(&run),
                     descent_length(&run), run.path[run.steps].loss};
    free(run.path);
    return result;
}

static void momentum_and_rmsprop_damp_the_zig_zag(void **state) {
    (void)state;
    const char *const *rules = surfaces[RAVINE].rules;
    for (int noise = 0; noise <= 5; noise += 5) {
        lesson plain = descend_by(RAVINE, rules[0], noise);
        assert_true(!plain.diverged && plain.reversals > 45);
        for (size_t i = 1; rules[i]; i++) {
            lesson damped = descend_by(RAVINE, rules[i], noise);
            assert_true(damped.length < plain.length / 3 && damped.last_loss < plain.last_loss);
        }
    }
    assert_true(descend_by(RAVINE, "sgd:lr=0.041", 0).diverged);
    assert_true(descend_by(RAVINE, "sgd:lr=0.2", 0).diverged);
    assert_false(descend_by(RAVINE, "rmsprop:lr=0.2", 0).diverged);
}

static void plain_descent_lingers_on_plateaus_and_in_local_minima(void **state) {
    (void)state;
    const char *const *rules = surfaces[SADDLE].rules;
    size_t plain_steps = descend_by(SADDLE, rules[0], 0).steps_to_goal;
    assert_in_range(plain_steps, 500, surfaces[SADDLE].steps);
    for (size_t i = 1; rules[i]; i++)
        assert_in_range(descend_by(SADDLE, rules[i], 0).steps_to_goal, 1, plain_steps / 4);

    rules = surfaces[MINIMA].rules;
    assert_true(descend_by(MINIMA, rules[0], 0).last_loss > 2);
    for (size_t i = 1; rules[i]; i++) assert_true(descend_by(MINIMA, rules[i], 0).last_loss < 0.5);
}

static void every_bare_rule_gets_a_rate_that_suits_the_surface(void **state) {
    (void)state;
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        if (rule == GRADSTEP_EMA) continue;
        const char *name = gradstep_rule_name(rule);
        assert_in_range(descend_by(RAVINE, name, 0).steps_to_goal, 1, surfaces[RAVINE].steps);
        assert_in_range(descend_by(SADDLE, name, 0).steps_to_goal, 1, surfaces[SADDLE].steps);
        assert_true(descend_by(MINIMA, name, 0).last_loss < (rule == GRADSTEP_SGD ? 2.6 : 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(surface_gradients_match_finite_differences),
        cmocka_unit_test(every_bare_rule_gets_a_rate_that_suits_the_surface),
        cmocka_unit_test(momentum_and_rmsprop_damp_the_zig_zag),
        cmocka_unit_test(plain_descent_lingers_on_plateaus_and_in_local_minima),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
