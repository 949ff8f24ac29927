// Rewriting points so that a plain norm gives their keys, bit for bit alike on every device.

#include "points/distance.h"

struct RecastArgs {
    struct Rows from;
    // Doubles, but for `pick_rows` and `pack_bits`.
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

DEVICE double value_of_item(const struct RecastArgs a, u64 item) { return value_at(row_at(a.from, item / a.from.dimensions), item % a.from.dimensions); }

STEP(scale_values, RecastArgs) { ((double*)a.to)[item] = ldexp(value_of_item(a, item), a.exponent); }

STEP(find_outside, RecastArgs) {
    for (u32 axis = 0; axis < a.from.dimensions; axis++) {
        const double value = value_at(row_at(a.from, item), axis), length = a.from.sides[axis].length;
        if (length < ENDLESS && (value < 0 || value > length)) atomic_lower(a.fault, item);
    }
}

STEP(wrap_values, RecastArgs) {
    const double length = a.from.sides[item % a.from.dimensions].length, rest = fmod(value_of_item(a, item), length);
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

STEP(to_unit_length, RecastArgs) {
    const u32 dimensions = a.from.dimensions;
    double* row = (double*)a.to + item * dimensions;
    bool varies = false;
    for (u32 axis = 0; axis < dimensions; axis++) {
        row[axis] = value_at(row_at(a.from, item), axis);
        varies |= row[axis] != (a.centres ? row[0] : 0);
    }
    if (!varies) {
        atomic_lower(a.fault, item);
        return;
    }
    if (a.centres) scale_near_one(row, dimensions);
    // Twice, since the first mean of values with a large offset is rounded.
    for (u32 pass = 0; pass < 2 * a.centres; pass++) {
        double sum = 0;
        for (u32 axis = 0; axis < dimensions; axis++) sum += row[axis];
        const double mean = sum / dimensions;
        for (u32 axis = 0; axis < dimensions; axis++) row[axis] -= mean;
    }
    scale_near_one(row, dimensions);
    double squares = 0;
    for (u32 axis = 0; axis < dimensions; axis++) squares = exact_sum(squares, exact_product(row[axis], row[axis]));
    const double length = sqrt(squares);
    for (u32 axis = 0; axis < dimensions; axis++) row[axis] /= length;
}

// An item is 32 columns of a row. The rows start as zeros.
VECTOR_STEP(pack_bits, RecastArgs) {
    const u32 groups = (a.from.dimensions + 31) / 32, group = item % groups, columns = lower_of(a.from.dimensions - 32 * group, 32);
    const struct Strided from = row_at(a.from, item / groups);
    u32 *row = (u32*)a.to + item / groups * (a.packed.row_bytes / 4), *words = row + word_of_group(a.packed.layers, group);
    u32 codes[2][32] = {{0}}, marked = 0;
    for (u32 column = 0; column < columns; column++) {
        const double value = value_at(from, 32 * group + column);
        const bool is_marked = a.packed.norm == SETS ? value != 0 : value == value;
        const u64 code = !is_marked ? 0 : a.scale > 0 ? (u64)(i64)(value * a.scale) : double_bits(value + 0.0);
        codes[0][column] = code, codes[1][column] = code >> 32, marked |= (u32)is_marked << column;
    }
    for (u32 plane = 0; plane + 1 < a.packed.layers; plane++) {
        u32 word = 0;
        for (u32 column = 0; column < 32; column++) word |= (codes[plane / 32][column] >> plane % 32 & 1) << column;
        words[BLOCK_GROUPS * plane] = word;
    }
    words[BLOCK_GROUPS * (a.packed.layers - 1)] = marked;
    const u32 tally = a.packed.norm == SETS ? count_ones(marked) : columns - count_ones(marked);
    if (tally > 0) atomic_add(row, tally);
}
