// Rows of any precision, with their scales.
#pragma once

#include "points/sparse.h"

struct Row {
    const void* values;
    // Null if the values stand as they are.
    const struct RowScale* scale;
    u32 precision;
};

DEVICE struct Row row_of(const struct Rows rows, u64 row) {
    const struct Row found = {(const char*)rows.values + row * rows.row_bytes, rows.scales ? rows.scales + row : 0, (u32)rows.precision};
    return found;
}

DEVICE double stored_value(const void* values, u32 precision, u32 axis) {
    if (precision == DOUBLE) return ((const double*)values)[axis];
    if (precision == SINGLE) return ((const float*)values)[axis];
    const u32 bits = ((const unsigned short*)values)[axis];
    return precision == HALF ? from_half(bits) : float_of(bits << 16);
}

DEVICE double scaled_value(const struct RowScale scale, double value) { return (value - scale.mean - scale.rest) / scale.length; }

DEVICE double coordinate_of(const struct Row row, u32 axis) {
    const double value = stored_value(row.values, row.precision, axis);
    return row.scale ? scaled_value(*row.scale, value) : value;
}

// A GPU's threads share one cache for all their arrays.
#define WIDENED_AXES (ON_GPU ? 8 : 64)

// So many coordinates from `first` on, in loops that the CPU's vectors can take.
DEVICE void widen(const struct Row row, u32 first, u32 count, double* __restrict__ to) {
    const char* from = (const char*)row.values + (u64)first * (row.precision == DOUBLE ? 8 : row.precision == SINGLE ? 4 : 2);
#define WIDEN_IF(of) \
    for (u32 axis = 0; axis < (row.precision == of ? count : 0); axis++) to[axis] = stored_value(from, of, axis)
    WIDEN_IF(SINGLE);
    WIDEN_IF(DOUBLE);
    WIDEN_IF(HALF);
    WIDEN_IF(BRAIN_HALF);
#undef WIDEN_IF
    if (!row.scale) return;
    const struct RowScale scale = *row.scale;
    for (u32 axis = 0; axis < count; axis++) to[axis] = scaled_value(scale, to[axis]);
}

// The same as `exact_key` without a box. Sums only grow, so it stops once it is past `bound`.
DEVICE double key_of_floats(u32 norm, u32 dimensions, const struct Row a, const struct Row b, double bound) {
    double sums[8] = {0}, total = 0;
    for (u32 first = 0; first < dimensions && total <= bound; first += WIDENED_AXES) {
        const u32 count = lower_of(dimensions - first, (u32)WIDENED_AXES);
        double own[WIDENED_AXES], other[WIDENED_AXES];
        widen(a, first, count, own);
        widen(b, first, count, other);
        for (u32 axis = count; axis % 8 != 0; axis++) own[axis] = other[axis] = 0;
#define ADD_IF(of, sum)                                                 \
    for (u64 axis = 0; axis < (norm == of ? count : 0); axis += 8) {    \
        UNROLLED for (u64 part = 0; part < 8; part++) {                 \
            const double gap = own[axis + part] - other[axis + part];   \
            sums[part] = sum;                                           \
        }                                                               \
    }
        ADD_IF(SQUARES, exact_sum(sums[part], exact_product(gap, gap)))
        ADD_IF(ABSOLUTE, exact_sum(sums[part], fabs(gap)))
        ADD_IF(LARGEST, higher_of(fabs(gap), sums[part]))
#undef ADD_IF
        for (u32 part = 0; part < 8 && norm == LARGEST; part++) total = higher_of(total, sums[part]);
        if (norm != LARGEST) total = sum_of_parts(sums);
    }
    return total;
}

#if ON_CPU
WITH_AVX2 static double key_of_floats_avx2(u32 norm, u32 dimensions, const struct Row* a, const struct Row* b, double bound) {
    return key_of_floats(norm, dimensions, *a, *b, bound);
}

double mst_cluster_key_of_floats(u32 norm, u32 dimensions, const struct Row* a, const struct Row* b, double bound, bool has_avx2) {
    return has_avx2 ? key_of_floats_avx2(norm, dimensions, a, b, bound) : key_of_floats(norm, dimensions, *a, *b, bound);
}

WITH_AVX2 static void widen_avx2(const struct Row* row, u32 dimensions, double* to) { widen(*row, 0, dimensions, to); }

void mst_cluster_widen(const struct Row* row, u32 dimensions, double* to, bool has_avx2) {
    has_avx2 ? widen_avx2(row, dimensions, to) : widen(*row, 0, dimensions, to);
}
#endif

// An order of points that does not depend on that of their rows, unless they are equal.
DEVICE bool has_lower_values(const struct Rows rows, u32 id, u32 other_id) {
    if (!rows.values) return id < other_id;
    if (rows.precision == SPARSE) {
        const int order = order_of_sparse(rows.norm, sparse_row(rows, id), sparse_row(rows, other_id));
        return order != 0 ? order < 0 : id < other_id;
    }
    const struct Row one = row_of(rows, id), other = row_of(rows, other_id);
    for (u32 place = 0; place < (rows.layers ? rows.row_bytes / 4 : rows.dimensions); place++) {
        const double own = rows.layers ? ((const u32*)one.values)[place] : coordinate_of(one, place);
        const double theirs = rows.layers ? ((const u32*)other.values)[place] : coordinate_of(other, place);
        if (own != theirs) return own < theirs;
    }
    return id < other_id;
}
