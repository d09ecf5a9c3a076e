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
    CODE_STEP = 1 << INT8_DROPPED_BITS,
    SMALLEST_NORMAL_BITS = 0x00800000,
    LARGEST_INT8_BITS = 0x7f700000,
    LARGEST_BF16_BITS = 0x7f7f0000,
    TILE_VECTORS = TILE / LANES
};

/* A whole tile of one moment, which int8 needs before it can choose a scale. */
typedef struct {
    vec at[TILE_VECTORS];
} moment_tile;

/* The same, ready to be encoded. */
typedef struct {
    vec magnitudes[TILE_VECTORS];
    ivec signs[TILE_VECTORS / 4]; /* of m, in the top bit of a byte each */
} magnitude_tile;

#define FOR_EACH_FOUR(first)                                                                       \
    _Pragma("GCC unroll 4") for (size_t first = 0; (first) < TILE_VECTORS; (first) += 4)

/* Returns the largest magnitude in each lane. */
INLINE ivec take_magnitudes(moment which, magnitude_tile *to, const moment_tile *from) {
    ivec largest = ivec_splat(0);
    FOR_EACH_FOUR(first) {
        ivec bits[4];
        FOR_EACH_OF(i, 4) {
            vec a = from->at[first + i];
            bits[i] = vec_bits(a);
            a = to->magnitudes[first + i] = which != MOMENT_V ? vec_abs(a) : a;
            largest = first + i == 0 ? vec_bits(a) : ivec_max(largest, vec_bits(a));
        }
        if (which != MOMENT_V) to->signs[first / 4] = ivec_pack_signs(bits);
    }
    return largest;
}

/* Under it, the highest code is the first above the largest magnitude. */
INLINE uint32_t scale_for(moment which, uint32_t largest) {
    /* Adding m's scale can carry it one code further, and a subnormal one would count as zero. */
    int32_t span = (which != MOMENT_V ? INT8_MAX - 1 : INT8_MAX) * CODE_STEP;
    int32_t lowest = which != MOMENT_V ? SMALLEST_NORMAL_BITS : 0,
            highest = LARGEST_INT8_BITS - span;
    int32_t scale = (int32_t)((largest / CODE_STEP + 1) * CODE_STEP - (uint32_t)span);
    /* In this form gcc makes no branch, which tiles of zeros would make hard to predict. */
    scale = scale > lowest ? scale : lowest;
    return (uint32_t)(scale < highest ? scale : highest);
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

/* Of a magnitude. Above the dropped bits is the code, not yet counted from the scale. */
INLINE ivec int8_encode(moment which, vec a, uint32_t scale, rounding how, size_t in_tile) {
    if (which == MOMENT_M_KEEPING_SIGN) a = raise_above_zero(a, scale);
    vec coded = which != MOMENT_V ? vec_add(a, vec_from_bits(ivec_splat(scale))) : a;
    return add_wide_noise(vec_bits(coded), how, in_tile);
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

/* Where a strip lies: `count` values, from element `in_tile` of tile number `tile`. */
typedef struct {
    size_t tile, in_tile, count;
} strip_position;

INLINE size_t first_of(strip_position where) { return where.tile * TILE + where.in_tile; }

/* Decodes the strip that starts at element `in_tile`. */
INLINE void load_codes(moment which, moment_tile *to, const void *array, size_t tile,
                       size_t in_tile) {
    const int8_tile *from = (const int8_tile *)array + tile;
    FOR_EACH_VECTOR(i) {
        ivec code = ivec_load_int8(from->codes + in_tile + i * LANES);
        to->at[in_tile / LANES + i] = int8_decode(which, code, from->scale);
    }
}

/* For int8 the strip comes from `decoded`, where load_codes has put it. */
INLINE void moment_load(strip *to, const void *array, gradstep_format format, strip_position where,
                        const moment_tile *decoded) {
    if (format != GRADSTEP_FORMAT_INT8) {
        strip_load(to, array, format, first_of(where), where.count);
        return;
    }
    FOR_EACH_VECTOR(i) to->at[i] = decoded->at[where.in_tile / LANES + i];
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
        strip_store(array, format, first_of(where), where.count, &rounded);
}

INLINE void store_codes(moment which, void *array, size_t tile, const magnitude_tile *from,
                        uint32_t scale, rounding how) {
    int8_tile *to = (int8_tile *)array + tile;
    to->scale = scale;
    FOR_EACH_FOUR(first) {
        ivec codes[4];
        FOR_EACH_OF(i, 4)
            codes[i] =
                int8_encode(which, from->magnitudes[first + i], scale, how, (first + i) * LANES);
        ivec bytes = ivec_pack_int8(codes, scale);
        if (which != MOMENT_V)
            bytes = ivec_or(bytes, ivec_and(from->signs[first / 4], ivec_splat(0x80808080)));
        ivec_store_int8(to->codes + first * LANES, bytes);
    }
}

static void ISA_NAME(convert_moment)(moment which, void *to, gradstep_format to_format,
                                     const void *from, gradstep_format from_format, size_t count) {
    const rounding nearest = {.nearest = true};
    for (size_t tile = 0; tile * TILE < count; tile++) {
        moment_tile whole = {0};
        for (size_t in_tile = 0; in_tile < TILE; in_tile += STRIP) {
            strip_position where = {tile, in_tile,
                                    count_within(count, tile * TILE + in_tile, STRIP)};
            strip values;
            if (from_format == GRADSTEP_FORMAT_INT8) load_codes(which, &whole, from, tile, in_tile);
            moment_load(&values, from, from_format, where, &whole);
            moment_store(which, to, to_format, where, &values, nearest, &whole);
        }
        if (to_format != GRADSTEP_FORMAT_INT8) continue;
        magnitude_tile ready = {0};
        uint32_t largest = ivec_largest_halves(take_magnitudes(which, &ready, &whole));
        store_codes(which, to, tile, &ready, scale_for(which, largest), nearest);
    }
}

#endif
