/* How m and v are stored.
 *
 * An int8 code is a float cut to three mantissa bits, counted from its tile's scale: eight codes to
 * an octave, and a decode of shifts and adds. The scale follows the tile's largest value.
 *
 *   v  256 codes span 32 octaves. Anything smaller is raised to the lowest code, never zeroed, so
 *      an element that its neighbours dwarf takes smaller steps, not exploding ones.
 *   m  a sign and 128 codes, over the 16 octaves that the root of v spans. They code |m| + scale,
 *      which makes the lowest ones linear and the first exactly zero. For a rule that steps by
 *      the sign, code 1 holds a sign alone, and only zero itself gets code 0.
 *
 * Zero bytes decode to zero in every format. Exported states hold these layouts, so they stay. */
#ifndef GRADSTEP_LOOPS_MOMENTS_H
#define GRADSTEP_LOOPS_MOMENTS_H

#include "loops/noise.h"

enum {
    INT8_DROPPED_BITS = 20,
    CODE_STEP = 1 << INT8_DROPPED_BITS,
    SMALLEST_NORMAL_BITS = 0x00800000,
    LARGEST_INT8_BITS = 0x7f700000,
    LARGEST_BF16_BITS = 0x7f7f0000,
    TILE_VECTORS = TILE / LANES
};

/* A whole tile of one moment, which int8 needs before it can choose a scale. */
typedef struct {
    vec at[TILE_VECTORS];
    ivec signs[TILE_VECTORS / 4]; /* of m, a byte each, once `at` holds its magnitudes */
    uint32_t scale;
} moment_tile;

#define FOR_EACH_FOUR(first)                                                                       \
    _Pragma("GCC unroll 4") for (size_t first = 0; (first) < TILE_VECTORS; (first) += 4)

/* Under it, the highest code is the first above the tile's largest magnitude. Also sets m's signs
 * aside. */
INLINE void choose_scale(moment which, moment_tile *values) {
    ivec largest = ivec_splat(0);
    FOR_EACH_FOUR(first) {
        ivec bits[4];
        FOR_EACH_OF(i, 4) {
            bits[i] = vec_bits(values->at[first + i]);
            if (which != MOMENT_V) values->at[first + i] = vec_abs(values->at[first + i]);
            ivec magnitude = vec_bits(values->at[first + i]);
            largest = first + i == 0 ? magnitude : ivec_max(largest, magnitude);
        }
        if (which != MOMENT_V) values->signs[first / 4] = ivec_pack_int8(bits);
    }
    uint32_t top = (ivec_largest(largest) / CODE_STEP + 1) * CODE_STEP;
    if (top > LARGEST_INT8_BITS) top = LARGEST_INT8_BITS;
    /* Adding m's scale can carry it one code further, and a subnormal one would count as zero. */
    uint32_t span = (which != MOMENT_V ? INT8_MAX - 1 : INT8_MAX) * CODE_STEP;
    uint32_t lowest = which != MOMENT_V ? SMALLEST_NORMAL_BITS : 0;
    values->scale = top > lowest + span ? top - span : lowest;
}

/* The magnitude that code 1 of an m stands for. */
INLINE vec lowest_magnitude(uint32_t scale) {
    return vec_sub(vec_from_bits(ivec_splat(scale + CODE_STEP)), vec_from_bits(ivec_splat(scale)));
}

/* Moves magnitudes from just above zero up to code 2 into the range from code 1 to code 2. */
INLINE vec raise_above_zero(vec magnitude, uint32_t scale) {
    vec raised = vec_fma(vec_splat(0.5F), magnitude, lowest_magnitude(scale));
    raised = vec_zero_unless(ivec_less_signed(ivec_splat(0), vec_bits(magnitude)), raised);
    return vec_from_bits(ivec_max(vec_bits(magnitude), vec_bits(raised)));
}

/* Its inverse. Code 1 becomes so small that any gradient outweighs it. */
INLINE vec lower_toward_zero(vec magnitude, uint32_t scale) {
    vec lowered = vec_fms(vec_splat(2), magnitude, vec_mul(vec_splat(2), lowest_magnitude(scale)));
    ivec at_least_tiny = ivec_max(vec_bits(lowered), vec_bits(vec_splat(0x1p-100F)));
    return vec_from_bits(ivec_min(vec_bits(magnitude), at_least_tiny));
}

/* Of a magnitude. The code is in the upper half. */
INLINE ivec int8_encode(moment which, vec a, uint32_t scale, rounding how, size_t in_tile) {
    if (which == MOMENT_M_KEEPING_SIGN) a = raise_above_zero(a, scale);
    vec coded = which != MOMENT_V ? vec_add(a, vec_from_bits(ivec_splat(scale))) : a;
    /* The noise has 16 bits, so the four below those are rounded to nearest. */
    enum { EXCESS_BITS = INT8_DROPPED_BITS - 16 };
    ivec above_scale = ivec_sub(vec_bits(coded), ivec_splat(scale - (1U << EXCESS_BITS) / 2));
    return add_noise(ivec_shift_right_signed(above_scale, EXCESS_BITS), how, in_tile);
}

INLINE vec int8_decode(moment which, ivec code, uint32_t scale) {
    ivec steps = which != MOMENT_V ? ivec_and(code, ivec_splat(INT8_MAX)) : code;
    vec coded =
        vec_from_bits(ivec_add(ivec_shift_left(steps, INT8_DROPPED_BITS), ivec_splat(scale)));
    if (which == MOMENT_V) return coded;
    vec magnitude = vec_sub(coded, vec_from_bits(ivec_splat(scale)));
    if (which == MOMENT_M_KEEPING_SIGN) magnitude = lower_toward_zero(magnitude, scale);
    return vec_with_sign(magnitude, vec_from_bits(code));
}

/* Where a strip lies: `count` values, from element `in_tile` of the tile that starts at `tile`. */
typedef struct {
    size_t tile, in_tile, count;
} strip_position;

INLINE void moment_load(strip *to, moment which, const void *array, gradstep_format format,
                        strip_position where) {
    if (format != GRADSTEP_FORMAT_INT8) {
        strip_load(to, array, format, where.tile + where.in_tile, where.count);
        return;
    }
    const int8_tile *from = (const int8_tile *)array + where.tile / TILE;
    FOR_EACH_VECTOR(i) {
        ivec code = ivec_load_int8(from->codes + where.in_tile + i * LANES);
        to->at[i] = int8_decode(which, code, from->scale);
    }
}

/* For int8 the strip only joins `pending`, until store_codes. */
INLINE void moment_store(moment which, void *array, gradstep_format format, strip_position where,
                         const strip *from, rounding how, moment_tile *pending) {
    strip rounded;
    FOR_EACH_VECTOR(i) {
        ivec bits = vec_bits(from->at[i]);
        if (format == GRADSTEP_FORMAT_BF16) {
            /* Only v gets large enough to round up to infinity. */
            if (which == MOMENT_V) bits = ivec_min(bits, ivec_splat(LARGEST_BF16_BITS));
            bits = add_noise(bits, how, where.in_tile + i * LANES);
        }
        rounded.at[i] = vec_from_bits(bits);
        if (format == GRADSTEP_FORMAT_INT8) pending->at[where.in_tile / LANES + i] = from->at[i];
    }
    if (format != GRADSTEP_FORMAT_INT8)
        strip_store(array, format, where.tile + where.in_tile, where.count, &rounded);
}

INLINE void store_codes(moment which, void *array, size_t tile, const moment_tile *pending,
                        rounding how) {
    int8_tile *to = (int8_tile *)array + tile / TILE;
    uint32_t scale = pending->scale;
    to->scale = scale;
    FOR_EACH_FOUR(first) {
        ivec codes[4];
        FOR_EACH_OF(i, 4)
            codes[i] = int8_encode(which, pending->at[first + i], scale, how, (first + i) * LANES);
        ivec bytes = ivec_pack_int8(codes);
        if (which != MOMENT_V)
            bytes = ivec_or(bytes, ivec_and(pending->signs[first / 4], ivec_splat(0x80808080)));
        memcpy(to->codes + first * LANES, &bytes, sizeof bytes);
    }
}

static void ISA_NAME(convert_moment)(moment which, void *to, gradstep_format to_format,
                                     const void *from, gradstep_format from_format, size_t count) {
    const rounding nearest = {.nearest = true};
    for (size_t tile = 0; tile < count; tile += TILE) {
        moment_tile pending = {0};
        for (size_t in_tile = 0; in_tile < TILE; in_tile += STRIP) {
            strip_position where = {tile, in_tile, count_within(count, tile + in_tile, STRIP)};
            strip values;
            moment_load(&values, which, from, from_format, where);
            moment_store(which, to, to_format, where, &values, nearest, &pending);
        }
        if (to_format != GRADSTEP_FORMAT_INT8) continue;
        choose_scale(which, &pending);
        store_codes(which, to, tile, &pending, nearest);
    }
}

#endif
