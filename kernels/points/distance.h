// The keys that decide between neighbours, bit for bit as src/points/distance.rs has them: f64, no
// fused multiply-add, and dimension i in partial sum i % 8, with those added in pairs.
#pragma once

#include "common/steps.h"

enum { SQUARES, ABSOLUTE };

// Points, row after row.
struct Rows {
    const void* values;
    u64 dimensions;
    u64 is_f64;
    u64 norm;
};

// For each point; either may be null. Only points of different groups count for each other, and a key
// is at least both points' cores.
struct Filter {
    const u32* groups;
    const double* cores;
};

// A point's coordinates, `stride` values apart.
struct Strided {
    const void* values;
    u32 stride;
    bool is_f64;
};

DEVICE double value_at(const struct Strided point, u32 axis) {
    return point.is_f64 ? ((const double*)point.values)[axis * point.stride] : ((const float*)point.values)[axis * point.stride];
}

DEVICE struct Strided row_at(const struct Rows rows, u64 row) {
    const struct Strided point = {(const char*)rows.values + row * rows.dimensions * (rows.is_f64 ? 8 : 4), 1, rows.is_f64 != 0};
    return point;
}

DEVICE double term(u32 norm, double a, double b) { return norm == ABSOLUTE ? fabs(a - b) : exact_product(a - b, a - b); }

DEVICE double exact_key(u32 norm, u32 dimensions, const struct Strided a, const struct Strided b) {
#define TERM(axis) term(norm, value_at(a, axis), value_at(b, axis))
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
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
#undef TERM
}

// The order of one point's neighbours.
DEVICE bool is_nearer(double key, u32 id, double other_key, u32 other_id) {
    return key < other_key || (key == other_key && id < other_id);
}

// Keys are not negative, so their bits order as they do.
DEVICE double just_above(double key) { return key < ENDLESS ? double_of(double_bits(key) + 1) : key; }
