// The keys that decide between neighbours, bit for bit alike on every device: f64, no
// fused multiply-add, and dimension i in partial sum i % 8, with those added in pairs.
#pragma once

#include "common/steps.h"

// How gaps make a key: the sum of their squares, their sum, or the largest. MISMATCHES is Hamming's count
// and SETS is Jaccard's share, both of rows of bits.
enum Norm { SQUARES, ABSOLUTE, LARGEST, MISMATCHES, SETS };

// Points in more dimensions have no k-d tree, and no box around them.
enum { MOST_TREE_DIMENSIONS = 16 };

// Of a periodic box. The two floats add up to the length, and neither is negative.
struct BoxSide {
    double length;
    float most;
    float rest;
};

// How a value is stored. Only points in many dimensions have halves. SPARSE rows are those of sparse.h.
enum Precision { SINGLE, DOUBLE, HALF, BRAIN_HALF, SPARSE };

// What makes a unit vector of a row: its mean is taken off, then what rounding left of that, and it is
// divided by its length.
struct RowScale {
    double mean;
    double rest;
    double length;
};

// Points, row after row. With `sides`, they lie within those. Only points in many dimensions have `scales`.
struct Rows {
    const void* values;
    const struct RowScale* scales;
    const struct BoxSide* sides;
    const u32* entries;
    u64 dimensions;
    u64 row_bytes;
    u64 precision;
    u64 norm;
    u64 layers;
};

// Which pairs count. Each array has a value for each position, or is null. Only points of different groups
// count for each other, and a key is at least both points' cores. There are cores only beside groups.
struct Filter {
    const u32* groups;
    const double* cores;
};

// The coordinates of a point in few dimensions, `stride` values apart.
struct Strided {
    const void* values;
    u32 stride;
    bool is_f64;
};

DEVICE double value_at(const struct Strided point, u32 axis) {
    return point.is_f64 ? ((const double*)point.values)[axis * point.stride] : ((const float*)point.values)[axis * point.stride];
}

DEVICE struct Strided row_at(const struct Rows rows, u64 row) {
    const struct Strided point = {(const char*)rows.values + row * rows.row_bytes, 1, rows.precision == DOUBLE};
    return point;
}

DEVICE double gap_between(const struct BoxSide* sides, u32 axis, double a, double b) {
    if (!sides) return fabs(a - b);
    const double around = sides[axis].length - higher_of(a, b) + lower_of(a, b);
    return lower_of(fabs(a - b), around);
}

DEVICE double term(u32 norm, double gap) { return norm == SQUARES ? exact_product(gap, gap) : gap; }

DEVICE double sum_of_parts(const double* sums) { return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7])); }

DEVICE double exact_key(u32 norm, const struct BoxSide* sides, u32 dimensions, const struct Strided a, const struct Strided b) {
#define TERM(axis) term(norm, gap_between(sides, axis, value_at(a, axis), value_at(b, axis)))
    if (norm == LARGEST) {
        double largest = 0;
        for (u32 axis = 0; axis < dimensions; axis++) largest = fmax(largest, TERM(axis));
        return largest;
    }
    // Adding the zeros would change nothing.
    if (dimensions <= 4) {
        const double pair = dimensions > 1 ? exact_sum(TERM(0), TERM(1)) : TERM(0);
        return dimensions <= 2 ? pair : exact_sum(pair, dimensions > 3 ? exact_sum(TERM(2), TERM(3)) : TERM(2));
    }
    double sums[8] = {0};
    for (u32 first = 0; first < dimensions; first += 8) {
        for (u32 part = 0; part < 8; part++) {
            if (first + part < dimensions) sums[part] = exact_sum(sums[part], TERM(first + part));
        }
    }
    return sum_of_parts(sums);
#undef TERM
}

// A row of bits has a word for each group of 32 columns in each of its layers. The last layer marks the
// columns that have a value, or a set's members, and the others have the bits of the values. A block of
// groups lies together, layer by layer. Before the blocks, the row has a tally of its missing values, or
// of its members. Rows of only zeros and ones have a single layer, with a tally of 0 unless they are sets.
enum { BLOCK_GROUPS = 8 };

DEVICE u32 word_of_group(u32 layers, u32 group) { return BLOCK_GROUPS * (1 + group / BLOCK_GROUPS * layers) + group % BLOCK_GROUPS; }

// It grows with the count.
DEVICE double key_of_count(u32 norm, u32 count, u32 tallies) { return norm == SETS && count > 0 ? 2.0 * count / (tallies + count) : count; }

// It may stop once it is past `bound`.
DEVICE double key_of_bits(const struct Rows rows, const u32* a, const u32* b, double bound) {
    const u32 last = BLOCK_GROUPS * (rows.layers - 1);
    u32 count = 0;
    for (u32 first = BLOCK_GROUPS; first < rows.row_bytes / 4 && (rows.norm == SETS || count <= bound); first += last + BLOCK_GROUPS) {
        u32 unequal[BLOCK_GROUPS] = {0};
        for (u64 word = first; word < first + last; word += BLOCK_GROUPS) {
            for (u64 group = 0; group < BLOCK_GROUPS; group++) unequal[group] |= a[word + group] ^ b[word + group];
        }
        const u32 *own = a + first + last, *other = b + first + last;
        const u32 of_sets = -(u32)(rows.layers == 1);
        UNROLLED for (u32 group = 0; group < BLOCK_GROUPS; group++) {
            unequal[group] = (unequal[group] & own[group] & other[group]) | ((own[group] ^ other[group]) & of_sets);
        }
        for (u32 group = 0; group < BLOCK_GROUPS; group += 2) count += count_ones((u64)unequal[group + 1] << 32 | unequal[group]);
    }
    return key_of_count(rows.norm, count, a[0] + b[0]);
}

// Rows that share no column have no link, which a count above the number of columns stands for. Only rows
// without a mismatch, which together lack that many values, can be such.
DEVICE double linked_key(const struct Rows rows, const u32* a, const u32* b, double key) {
    if (key > 0 || rows.norm != MISMATCHES || (u64)a[0] + b[0] < rows.dimensions) return key;
    for (u32 group = 0; 32 * group < rows.dimensions; group++) {
        const u32 marks = word_of_group(rows.layers, group) + BLOCK_GROUPS * (rows.layers - 1);
        if (a[marks] & b[marks]) return 0;
    }
    return rows.dimensions + 1;
}

// The order of one point's neighbours.
DEVICE bool is_nearer(double key, u32 id, double other_key, u32 other_id) {
    return key < other_key || (key == other_key && id < other_id);
}

// Keys are not negative, so their bits order as they do.
DEVICE double just_above(double key) { return key < ENDLESS ? double_of(double_bits(key) + 1) : key; }
