#include "judge.h"

/* What a few f32 operations may lose, relative to their operands. */
static const double f32_error = 5e-7;

typedef struct {
    gradstep_state state; /* as f32 */
    float *weights, *grads;
} snapshot;

static snapshot take_snapshot(const model *m, size_t tensor) {
    size_t count = m->tensors[tensor].count;
    snapshot s = {model_export_f32(m, tensor), allocate(count * sizeof(float)),
                  allocate(count * sizeof(float))};
    for (size_t i = 0; i < count; i++) {
        s.weights[i] = model_weight(m, tensor, i);
        s.grads[i] = model_grad(m, tensor, i);
        if (model_config(m, tensor)->master != GRADSTEP_MASTER_SPLIT) continue;
        uint32_t bits = model_master_bits(m, tensor, &s.state, i);
        memcpy(&s.weights[i], &bits, sizeof bits);
    }
    return s;
}

static void snapshot_free(snapshot *s) {
    state_free(&s->state);
    free(s->weights);
    free(s->grads);
}

static double value_or_zero(const float *array, size_t i) { return array ? array[i] : 0; }

static reference_element element_of(const snapshot *s, size_t i) {
    return (reference_element){s->weights[i], value_or_zero(s->state.m, i),
                               value_or_zero(s->state.v, i), value_or_zero(s->state.average, i)};
}

/* The widest gap between a format's neighbouring values, relative to them. */
static double spacing(gradstep_format format) {
    return format == GRADSTEP_FORMAT_BF16 ? 0x1p-7 : format == GRADSTEP_FORMAT_INT8 ? 0x1p-3 : 0;
}

static double largest_of(const float *array, size_t count) {
    double largest = 0;
    for (size_t i = 0; array && i < count; i++)
        if (fabsf(array[i]) > largest) largest = fabsf(array[i]);
    return largest;
}

/* int8 spans a limited range below the largest value: 16 octaves of m, and 32 of v. */
static reference_element storage_floor(const gradstep_config *config, const gradstep_state *s) {
    if (config->state != GRADSTEP_FORMAT_INT8) return (reference_element){0};
    return (reference_element){.m = 0x1p-17 * largest_of(s->m, s->count),
                               .v = 0x1p-31 * largest_of(s->v, s->count)};
}

static double allowance(double before, double expected, gradstep_format format) {
    return f32_error * (fabs(before) + fabs(expected)) + spacing(format) * fabs(expected);
}

static bool agrees(reference_element a, reference_element b, reference_element tolerance) {
    return fabs(a.w - b.w) <= tolerance.w && fabs(a.m - b.m) <= tolerance.m &&
           fabs(a.v - b.v) <= tolerance.v && fabs(a.average - b.average) <= tolerance.average;
}

/* Where terms cancel, or Lion is near a tie, a rounding of the gradient is magnified. This adds
 * what the reference itself makes of such a rounding, either way. */
static void add_sensitivity(const gradstep_config *config, const reference_step *step, double grad,
                            reference_element before, reference_element want,
                            reference_element *tolerance) {
    double scale = fabs(config->grad_scale) * step->clip;
    double nudge = 2 * f32_error * (fabs(grad) + config->weight_decay * fabs(before.w) / scale);
    for (int side = -1; side <= 1; side += 2) {
        reference_element nudged = before;
        reference_update(config, step, grad + side * nudge, &nudged);
        tolerance->w += fabs(nudged.w - want.w);
        tolerance->m += fabs(nudged.m - want.m);
        tolerance->v += fabs(nudged.v - want.v);
        tolerance->average += fabs(nudged.average - want.average);
    }
}

static void judge_values(const gradstep_config *config, const reference_step *step,
                         const snapshot *before, const snapshot *after) {
    reference_element floor = storage_floor(config, &after->state);
    gradstep_format weights = config->master ? GRADSTEP_FORMAT_F32 : config->weights;
    for (size_t i = 0; i < after->state.count; i++) {
        reference_element old = element_of(before, i), got = element_of(after, i), want = old;
        reference_update(config, step, before->grads[i], &want);
        reference_element tolerance = {.w = allowance(old.w, want.w, weights),
                                       .m = allowance(old.m, want.m, config->state) + floor.m,
                                       .v = allowance(old.v, want.v, config->state) + floor.v};
        tolerance.average = allowance(old.average, want.average, GRADSTEP_FORMAT_F32) + tolerance.w;
        if (agrees(got, want, tolerance)) continue;
        if (!reference_is_bad(config, before->grads[i]))
            add_sensitivity(config, step, before->grads[i], old, want, &tolerance);
        REQUIRE(agrees(got, want, tolerance),
                "%s, step %llu, element %zu of %zu, gradient %.9g:\n"
                "w, m, v and average are %.9g %.9g %.9g %.9g\n"
                "and should be           %.9g %.9g %.9g %.9g",
                spec_of(config), (unsigned long long)step->t, i, after->state.count,
                before->grads[i], got.w, got.m, got.v, got.average, want.w, want.m, want.v,
                want.average);
    }
}

/* Returns whether the weight is finite, but too large for the format. */
static bool nearest_copy(gradstep_format format, float weight, uint16_t *nearest) {
    reference_write(format, nearest, 0, weight);
    if (!isfinite(weight) || isfinite(reference_read(format, nearest, 0))) return false;
    --*nearest; /* the largest number comes just before infinity */
    return true;
}

static bool a_copy_is_out_of_range(const model *m) {
    uint16_t nearest;
    for (size_t t = 0; t < m->tensor_count; t++)
        for (size_t i = 0; m->tensors[t].copy && !m->resting[t] && i < m->tensors[t].count; i++)
            if (nearest_copy(model_config(m, t)->copy, model_weight(m, t, i), &nearest))
                return true;
    return false;
}

static void judge_copy(const gradstep_config *config, const void *copy, const snapshot *after) {
    for (size_t i = 0; copy && i < after->state.count; i++) {
        uint16_t nearest;
        nearest_copy(config->copy, after->weights[i], &nearest);
        REQUIRE(((const uint16_t *)copy)[i] == nearest, "%s: copy[%zu] is not the nearest to %.9g",
                spec_of(config), i, after->weights[i]);
    }
}

static void judge_unchanged(const gradstep_config *config, const snapshot *before,
                            const snapshot *after) {
    for (size_t i = 0; i < after->state.count; i++)
        REQUIRE(agrees(element_of(before, i), element_of(after, i), (reference_element){0}),
                "%s: element %zu changed without a step", spec_of(config), i);
}

static void judge_grads(const gradstep_config *config, bool cleared, const snapshot *before,
                        const snapshot *after) {
    for (size_t i = 0; i < after->state.count; i++) {
        float got = after->grads[i], want = cleared ? 0 : before->grads[i];
        REQUIRE(got == want || (isnan(got) && isnan(want)), "%s: gradient %zu is left as %g",
                spec_of(config), i, got);
    }
}

static void judge_tensor(const model *m, size_t tensor, const snapshot *before, bool skipped,
                         double norm) {
    const gradstep_config *config = model_config(m, tensor);
    snapshot after = take_snapshot(m, tensor);
    bool stepped = !skipped && !m->resting[tensor];
    assert_int_equal(after.state.steps, before->state.steps + stepped);
    assert_int_equal(after.state.optimizer_steps, before->state.optimizer_steps + !skipped);
    if (stepped) {
        reference_step step = {after.state.steps, reference_lr(config, after.state.optimizer_steps),
                               reference_clip(config, norm)};
        judge_values(config, &step, before, &after);
        judge_copy(config, m->tensors[tensor].copy, &after);
    } else {
        judge_unchanged(config, before, &after);
    }
    judge_grads(config, config->zero_grads && !m->resting[tensor], before, &after);
    snapshot_free(&after);
}

double reference_norm(const model *m) {
    double squares = 0;
    for (size_t t = 0; t < m->tensor_count; t++) {
        const gradstep_config *config = model_config(m, t);
        for (size_t i = 0; !m->resting[t] && i < m->tensors[t].count; i++) {
            double grad = model_grad(m, t, i);
            if (reference_is_bad(config, grad)) return INFINITY;
            squares += grad * config->grad_scale * grad * config->grad_scale;
        }
    }
    return sqrt(squares);
}

gradstep_status judged_step(model *m) {
    const size_t count = m->tensor_count;
    snapshot *before = allocate(count * sizeof *before);
    for (size_t i = 0; i < count; i++) before[i] = take_snapshot(m, i);
    double norm = reference_norm(m);
    bool measures = m->configs->clip_norm != 0 || m->configs->skip_nonfinite;
    gradstep_status expected = isfinite(norm) ? GRADSTEP_OK
                               : measures     ? GRADSTEP_SKIPPED
                                              : GRADSTEP_NONFINITE;

    gradstep_status status = gradstep_step(m->optimizer);

    if (expected == GRADSTEP_OK && a_copy_is_out_of_range(m)) expected = GRADSTEP_NONFINITE;
    REQUIRE(status == expected, "%s: status %d, not %d", spec_of(m->configs), status, expected);
    double reported = model_info(m).grad_norm;
    REQUIRE(measures ? reported == norm || fabs(reported / norm - 1) <= 1e-6 : isnan(reported),
            "%s: the norm is %.9g, not %.9g", spec_of(m->configs), reported, norm);
    for (size_t i = 0; i < count; i++) {
        judge_tensor(m, i, &before[i], status == GRADSTEP_SKIPPED, norm);
        snapshot_free(&before[i]);
    }
    free(before);
    return status;
}
