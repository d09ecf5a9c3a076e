/* Against what PyTorch, optax, pandas and SciPy computed. The reference is held to the same. */
#include "model.h"

enum { WIDTH = 7, STEPS = 8, LINE_BYTES = 1024 };

/* A row of the golden files: [spec, source,] step, values. */
typedef struct {
    char line[LINE_BYTES];
    const char *spec;
    uint64_t step;
    double values[WIDTH];
} golden_row;

static FILE *open_golden(const char *path) {
    FILE *file = fopen(path, "r");
    char header[LINE_BYTES];
    REQUIRE(file && fgets(header, sizeof header, file), "can't read %s", path);
    return file;
}

static bool read_row(FILE *file, golden_row *row) {
    if (!fgets(row->line, sizeof row->line, file)) return false;
    char *rest = row->line;
    row->spec = "";
    if (*rest < '0' || *rest > '9') {
        bool quoted = *rest == '"';
        rest += quoted;
        row->spec = strsep(&rest, quoted ? "\"" : ",");
        rest = strchr(rest + quoted, ',') + 1;
    }
    row->step = strtoull(rest, &rest, 10);
    for (size_t i = 0; i < WIDTH; i++)
        row->values[i] = *rest == ',' ? strtod(rest + 1, &rest) : NAN;
    return true;
}

/* Row 0 holds the weights, and the others each step's gradients. */
static golden_row inputs[1 + STEPS];

static void for_each_trajectory(void (*check)(const golden_row *row)) {
    FILE *file = open_golden(TEST_DATA "/golden/inputs.csv");
    for (size_t i = 0; i <= STEPS; i++) assert_true(read_row(file, &inputs[i]));
    (void)fclose(file);

    file = open_golden(TEST_DATA "/golden/trajectories.csv");
    size_t rows = 0;
    for (golden_row row; read_row(file, &row); rows++) check(&row);
    (void)fclose(file);
    assert_int_equal(rows, 87);
}

static void expect_golden(const golden_row *row, size_t i, double weight, double tolerance) {
    double expected = row->values[i % WIDTH];
    REQUIRE(fabs(weight - expected) <= tolerance * fmax(1, fabs(expected)),
            "%s, step %d: weight %zu is %.12g, not %.12g", row->spec, (int)row->step, i, weight,
            expected);
}

static void check_repeated(const golden_row *row, gradstep_variant variant, size_t repeats) {
    gradstep_config config = config_from(row->spec);
    config.variant = variant;
    config.clip_norm *= sqrt((double)repeats);
    size_t count = WIDTH * repeats;
    model *m = model_open(&config, &count, 1);
    float *weights = m->tensors->weights, *grads = m->tensors->grads;
    for (size_t i = 0; i < count; i++) weights[i] = (float)inputs[0].values[i % WIDTH];
    for (size_t step = 1; step <= row->step; step++) {
        for (size_t i = 0; i < count; i++) grads[i] = (float)inputs[step].values[i % WIDTH];
        ASSERT_OK(gradstep_step(m->optimizer));
    }
    for (size_t i = 0; i < count; i++) expect_golden(row, i, weights[i], 1e-6);
    model_close(m);
}

static void check_library(const golden_row *row) {
    FOR_EACH_VARIANT(variant) {
        check_repeated(row, variant, 1);
        check_repeated(row, variant, 169); /* every loop, and more than one block of the norm */
    }
}

static void check_reference(const golden_row *row) {
    gradstep_config config = config_from(row->spec);
    for (size_t i = 0; i < WIDTH; i++) {
        reference_element x = {.w = inputs[0].values[i]};
        for (uint64_t t = 1; t <= row->step; t++) {
            double norm = 0;
            for (size_t j = 0; j < WIDTH; j++)
                norm = hypot(norm, config.grad_scale * inputs[t].values[j]);
            reference_step step = {t, reference_lr(&config, t), reference_clip(&config, norm)};
            reference_update(&config, &step, inputs[t].values[i], &x);
        }
        /* PyTorch adds 1e-6 to the norm that it clips by. */
        expect_golden(row, i, x.w, config.clip_norm != 0 ? 1e-6 : 1e-11);
    }
}

TEST(every_variant_follows_the_golden_trajectories) { for_each_trajectory(check_library); }

TEST(the_reference_follows_the_golden_trajectories) { for_each_trajectory(check_reference); }

/* With w = 0 and g = -1, a step of sgd leaves its rate in the weight. */
static void expect_rate(const char *spec, uint64_t step, double lr) {
    gradstep_config config = config_from(spec);
    ASSERT_NEAR(gradstep_config_lr(&config, step), lr, 1e-12);
    ASSERT_NEAR(reference_lr(&config, step), lr, 1e-12);
    FOR_EACH_VARIANT(variant) {
        config.variant = variant;
        model *m = model_open(&config, &(size_t){1}, 1);
        model_fill_grads(m, -1);
        for (uint64_t t = 1; t <= step; t++) {
            model_fill_weights(m, 0);
            ASSERT_OK(gradstep_step(m->optimizer));
        }
        ASSERT_NEAR(model_weight(m, 0, 0), lr, 1e-7 * lr + 1e-12);
        ASSERT_NEAR(model_info(m).lr, lr, 1e-12);
        model_close(m);
    }
}

TEST(steps_use_the_golden_schedules) {
    FILE *file = open_golden(TEST_DATA "/golden/schedules.csv");
    size_t rows = 0;
    for (golden_row row; read_row(file, &row); rows++)
        expect_rate(row.spec, row.step, row.values[0]);
    (void)fclose(file);
    assert_int_equal(rows, 48);
}

TEST(the_inverse_schedules_fall_by_epoch) {
    for (uint64_t step = 1; step <= 8; step++) {
        uint64_t epoch = (step + 1) / 2;
        expect_rate("sgd:lr=0.2,schedule=inverse_time,decay_rate=1,decay_steps=2", step,
                    0.2 / (1 + (double)epoch));
        expect_rate("sgd:lr=0.2,schedule=inverse_sqrt,decay_steps=2,warmup_steps=3", 3 + step,
                    0.2 / sqrt((double)epoch));
    }
}

int run_golden(void) {
    const struct CMUnitTest golden[] = {
        cmocka_unit_test(every_variant_follows_the_golden_trajectories),
        cmocka_unit_test(the_reference_follows_the_golden_trajectories),
        cmocka_unit_test(steps_use_the_golden_schedules),
        cmocka_unit_test(the_inverse_schedules_fall_by_epoch),
    };
    return cmocka_run_group_tests(golden, NULL, NULL);
}
