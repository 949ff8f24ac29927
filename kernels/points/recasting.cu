// Rewriting points so that a plain norm gives their keys, bit for bit alike on every device.

#include "points/rows.h"

struct RecastArgs {
    struct Rows from;
    // Doubles, unless the step says otherwise.
    void* to;
    const u32* members;
    // The lowest row that cannot be recast.
    u32* fault;
    // Whether rows are centred first.
    u32 centres;
    int exponent;
    // For `pack_bits`: the rows that it makes, and what makes integers of the values, or 0 if nothing does.
    struct Rows packed;
    double scale;
};

STEP(pick_rows, RecastArgs) {
    const u64 words = a.from.row_bytes / 4;
    const u32* from = (const u32*)a.from.values + a.members[item] * words;
    for (u64 word = 0; word < words; word++) ((u32*)a.to)[item * words + word] = from[word];
}

DEVICE double value_of_item(const struct RecastArgs a, u64 item) { return coordinate_of(row_of(a.from, item / a.from.dimensions), item % a.from.dimensions); }

STEP(scale_values, RecastArgs) { ((double*)a.to)[item] = ldexp(value_of_item(a, item), a.exponent); }

STEP(widen_halves, RecastArgs) { ((float*)a.to)[item] = value_of_item(a, item); }

STEP(find_outside, RecastArgs) {
    for (u32 axis = 0; axis < a.from.dimensions; axis++) {
        const double value = value_at(row_at(a.from, item), axis), length = a.from.sides[axis].length;
        if (length < ENDLESS && (value < 0 || value > length)) atomic_lower(a.fault, item);
    }
}

STEP(wrap_values, RecastArgs) {
    const double length = a.from.sides[item % a.from.dimensions].length, value = value_of_item(a, item);
    // A value within the box stays as it is, whether or not others have to be moved.
    const double rest = value == length ? value : fmod(value, length);
    ((double*)a.to)[item] = rest < 0 && length < ENDLESS ? rest + length : rest;
}

// By a power of two, so that no square overflows or vanishes.
DEVICE void scale_near_one(double* row, u32 dimensions) {
    double largest = 0;
    for (u32 axis = 0; axis < dimensions; axis++) largest = higher_of(fabs(row[axis]), largest);
    int exponent;
    frexp(largest, &exponent);
    const double factor = ldexp(1.0, -exponent / 2), rest = ldexp(1.0, -exponent - -exponent / 2);
    for (u32 axis = 0; axis < dimensions; axis++) row[axis] = exact_product(exact_product(row[axis], factor), rest);
}

// A row of zeros or, if rows are centred, a constant one.
STEP(find_without_direction, RecastArgs) {
    const struct Row row = row_of(a.from, item);
    const double first = a.centres ? coordinate_of(row, 0) : 0;
    for (u32 axis = 0; axis < a.from.dimensions; axis++) {
        if (coordinate_of(row, axis) != first) return;
    }
    atomic_lower(a.fault, item);
}

// The mean is taken twice, since the first one of values with a large offset is rounded.
DEVICE struct RowScale scale_of(const struct Row row, u32 dimensions, bool centres) {
    struct RowScale scale = {0, 0, 0};
    for (u32 pass = centres ? 0 : 2; pass < 3; pass++) {
        double sum = 0, values[WIDENED_AXES];
        for (u32 first = 0; first < dimensions; first += WIDENED_AXES) {
            const u32 count = lower_of(dimensions - first, (u32)WIDENED_AXES);
            widen(row, first, count, values);
            for (u32 axis = 0; axis < count; axis++) {
                const double value = values[axis] - scale.mean - scale.rest;
                sum = exact_sum(sum, pass == 2 ? exact_product(value, value) : value);
            }
        }
        if (pass == 0) scale.mean = sum / dimensions;
        if (pass == 1) scale.rest = sum / dimensions;
        if (pass == 2) scale.length = sqrt(sum);
    }
    return scale;
}

// To a `RowScale` for each row. The rows are not doubles, so no square overflows or vanishes.
VECTOR_STEP(measure_scales, RecastArgs) { ((struct RowScale*)a.to)[item] = scale_of(row_of(a.from, item), a.from.dimensions, a.centres); }

STEP(to_unit_length, RecastArgs) {
    const u32 dimensions = a.from.dimensions;
    double* row = (double*)a.to + item * dimensions;
    widen(row_of(a.from, item), 0, dimensions, row);
    scale_near_one(row, dimensions);
    const struct Row near_one = {row, 0, DOUBLE};
    const struct RowScale scale = scale_of(near_one, dimensions, a.centres);
    for (u32 axis = 0; axis < dimensions; axis++) row[axis] = scaled_value(scale, row[axis]);
}

// An item is 32 columns of a row. The rows start as zeros.
VECTOR_STEP(pack_bits, RecastArgs) {
    const u32 groups = (a.from.dimensions + 31) / 32, group = item % groups, columns = lower_of(a.from.dimensions - 32 * group, 32);
    const struct Row from = row_of(a.from, item / groups);
    u32 *row = (u32*)a.to + item / groups * (a.packed.row_bytes / 4), *words = row + word_of_group(a.packed.layers, group);
    u32 codes[2][32] = {{0}}, marked = 0;
    for (u32 column = 0; column < columns; column++) {
        const double value = stored_value(from.values, from.precision, 32 * group + column);
        const bool is_marked = a.packed.layers == 1 ? value != 0 : value == value;
        const u64 code = !is_marked ? 0 : a.scale > 0 ? (u64)(i64)(value * a.scale) : double_bits(value + 0.0);
        codes[0][column] = code, codes[1][column] = code >> 32, marked |= (u32)is_marked << column;
    }
    for (u32 plane = 0; plane + 1 < a.packed.layers; plane++) {
        u32 word = 0;
        for (u32 column = 0; column < 32; column++) word |= (codes[plane / 32][column] >> plane % 32 & 1) << column;
        words[BLOCK_GROUPS * plane] = word;
    }
    words[BLOCK_GROUPS * (a.packed.layers - 1)] = marked;
    const u32 tally = a.packed.norm == SETS ? count_ones(marked) : a.packed.layers == 1 ? 0 : columns - count_ones(marked);
    if (tally > 0) atomic_add(row, tally);
}
