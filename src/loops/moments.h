/* How m and v are stored.
 *
 * An int8 code is a float cut to three mantissa bits, counted from its tile's scale: eight codes to
 * an octave, and a decode of shifts and adds. The scale follows the tile's largest value.
 *
 *   v  256 codes span 32 octaves. Anything smaller is raised to the lowest code, never zeroed, so
 *      an element that its neighbours dwarf takes smaller steps, not exploding ones.
 *   m  a sign and 128 codes, over the 16 octaves that the root of v spans. They code |m| + scale,
 *      which makes the lowest ones linear and the first exactly zero.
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
    LARGEST_BF16_BITS = 0x7f7f0000
};

/* The scale under which the largest of `magnitudes`, rounded up, has the code `top_code`. */
INLINE uint32_t int8_scale(const tile *magnitudes, uint32_t top_code, uint32_t lowest_scale) {
    ivec largest = vec_bits(magnitudes->at[0]);
    FOR_EACH_VECTOR(i)
        if (i > 0) largest = ivec_max(largest, vec_bits(magnitudes->at[i]));
    uint32_t top = (ivec_largest(largest) + CODE_STEP - 1) / CODE_STEP * CODE_STEP;
    if (top > LARGEST_INT8_BITS) top = LARGEST_INT8_BITS;
    uint32_t span = top_code * CODE_STEP;
    return top > lowest_scale + span ? top - span : lowest_scale;
}

INLINE ivec int8_code(vec a, uint32_t scale, rounding how, size_t i) {
    ivec above_scale = ivec_sub(vec_bits(a), ivec_splat(scale));
    return ivec_shift_right_signed(add_noise(above_scale, how, i, INT8_DROPPED_BITS),
                                   INT8_DROPPED_BITS);
}

INLINE void int8_write(int8_tile *to, uint32_t scale, const ivec codes[TILE_VECTORS]) {
    to->scale = scale;
    FOR_EACH_VECTOR(i)
        if (i % 4 == 0) ivec_store_int8(to->codes + i * LANES, codes + i);
}

INLINE void int8_store_v(int8_tile *to, const tile *v, rounding how) {
    uint32_t scale = int8_scale(v, INT8_MAX, 0);
    ivec codes[TILE_VECTORS];
    FOR_EACH_VECTOR(i) codes[i] = int8_code(v->at[i], scale, how, i);
    int8_write(to, scale, codes);
}

INLINE void int8_load_v(tile *v, const int8_tile *from) {
    FOR_EACH_VECTOR(i) {
        ivec steps = ivec_shift_left(ivec_load_int8(from->codes + i * LANES), INT8_DROPPED_BITS);
        v->at[i] = vec_from_bits(ivec_add(steps, ivec_splat(from->scale)));
    }
}

INLINE void int8_store_m(int8_tile *to, const tile *m, rounding how) {
    tile magnitudes;
    FOR_EACH_VECTOR(i) magnitudes.at[i] = vec_abs(m->at[i]);
    /* Adding the scale can carry the largest value one code further. */
    uint32_t scale = int8_scale(&magnitudes, INT8_MAX - 1, SMALLEST_NORMAL_BITS);
    ivec codes[TILE_VECTORS];
    FOR_EACH_VECTOR(i) {
        vec raised = vec_add(magnitudes.at[i], vec_from_bits(ivec_splat(scale)));
        ivec sign = ivec_and(ivec_shift_right_signed(vec_bits(m->at[i]), 31), ivec_splat(~0x7fU));
        codes[i] = ivec_or(int8_code(raised, scale, how, i), sign);
    }
    int8_write(to, scale, codes);
}

INLINE void int8_load_m(tile *m, const int8_tile *from) {
    ivec scale = ivec_splat(from->scale);
    FOR_EACH_VECTOR(i) {
        ivec code = ivec_load_int8(from->codes + i * LANES);
        ivec steps = ivec_shift_left(ivec_and(code, ivec_splat(0x7f)), INT8_DROPPED_BITS);
        vec magnitude = vec_sub(vec_from_bits(ivec_add(steps, scale)), vec_from_bits(scale));
        m->at[i] = vec_with_sign(magnitude, vec_from_bits(code));
    }
}

INLINE void moment_load(tile *to, moment which, const void *array, gradstep_format format,
                        size_t at, size_t count) {
    if (format == GRADSTEP_FORMAT_F32)
        tile_load(to, array, GRADSTEP_FORMAT_F32, at, count);
    else if (format == GRADSTEP_FORMAT_BF16)
        tile_load(to, array, GRADSTEP_FORMAT_BF16, at, count);
    else if (which == MOMENT_M)
        int8_load_m(to, (const int8_tile *)array + at / TILE);
    else
        int8_load_v(to, (const int8_tile *)array + at / TILE);
}

INLINE void moment_store(moment which, void *array, gradstep_format format, size_t at, size_t count,
                         const tile *from, rounding how) {
    if (format == GRADSTEP_FORMAT_F32) {
        tile_store(array, GRADSTEP_FORMAT_F32, at, count, from);
    } else if (format == GRADSTEP_FORMAT_BF16) {
        tile rounded;
        FOR_EACH_VECTOR(i) {
            ivec bits = vec_bits(from->at[i]);
            /* Only v gets large enough to round up to infinity. */
            if (which == MOMENT_V) bits = ivec_min(bits, ivec_splat(LARGEST_BF16_BITS));
            rounded.at[i] = vec_from_bits(add_noise(bits, how, i, BF16_DROPPED_BITS));
        }
        tile_store(array, GRADSTEP_FORMAT_BF16, at, count, &rounded);
    } else if (which == MOMENT_M) {
        int8_store_m((int8_tile *)array + at / TILE, from, how);
    } else {
        int8_store_v((int8_tile *)array + at / TILE, from, how);
    }
}

static void ISA_NAME(convert_moment)(moment which, void *to, gradstep_format to_format,
                                     const void *from, gradstep_format from_format, size_t count) {
    for (size_t at = 0; at < count; at += TILE) {
        size_t here = smaller(count - at, TILE);
        tile values;
        moment_load(&values, which, from, from_format, at, here);
        moment_store(which, to, to_format, at, here, &values, (rounding){.nearest = true});
    }
}

#endif
