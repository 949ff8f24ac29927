// How far points are from the faces of a domain. A box has a low and a high for each of its `axes`, which
// are the rows' dimensions or none. Both are infinite on an axis that no cut has crossed.
#pragma once

#include "points/distance.h"

struct FaceArgs {
    struct Rows rows;
    const double* faces;
    u64 axes;
    const u32* order;
    u64 order_length;
    double* borders;
    const double* cores;
    // Lists of `k` keys, for these positions or, if that is null, for all.
    const double* keys;
    const u32* listed;
    u64 k;
    u64 run;
    double reach;
    // Points that stay in any case, or null.
    const u64* settled;
};

// A floor under the key to any point of another domain. Such a point lies beyond a face of the box, and the
// way around a periodic box passes the opposite face. Rounding is monotone.
DEVICE double key_to_border(const struct FaceArgs a, u64 position) {
    const struct Strided point = row_at(a.rows, a.order[position]);
    double gap = a.axes ? ENDLESS : 0;
    for (u32 axis = 0; axis < a.axes; axis++) {
        const double low = a.faces[2 * axis], high = a.faces[2 * axis + 1], at = value_at(point, axis);
        gap = lower_of(gap, lower_of(at - low, high - at));
    }
    return term(a.rows.norm, fabs(gap));
}

STEP(measure_borders, FaceArgs) {
    const double key = key_to_border(a, item);
    a.borders[item] = a.cores ? higher_of(key, a.cores[item]) : key;
}

// Whether a point's ball leaves its domain. That goes through the last of its `k` keys or, without keys, has the `reach`.
FLAG_STEP(flag_leavers, FaceArgs) {
    return !(a.settled && has_flag(a.settled, item)) && key_to_border(a, a.listed ? a.listed[item] : item) <= (a.keys ? a.keys[(item + 1) * a.k - 1] : a.reach);
}

// Whether the ball through a point's `k`-th nearest could leave, without a search. The ball is no larger than
// that around a `run` of more than `k` positions, which an index has put close together.
FLAG_STEP(flag_possible_leavers, FaceArgs) {
    const double border = key_to_border(a, item);
    if (border == 0 || a.order_length < a.run) return true;
    const u64 first = lower_of(item & ~(a.run - 1), a.order_length - a.run);
    const struct Strided point = row_at(a.rows, a.order[item]);
    for (u64 other = first; other < first + a.run; other++) {
        if (exact_key(a.rows.norm, a.rows.sides, a.rows.dimensions, point, row_at(a.rows, a.order[other])) >= border) return true;
    }
    return false;
}

// Rounding is monotone, so no point in the box has a lower key than the box.
DEVICE double key_to_box(const struct Rows rows, u64 row, const double* faces) {
    const struct Strided point = row_at(rows, row);
    double nearest[MOST_TREE_DIMENSIONS];
    nearest[0] = 0;
    for (u32 axis = 0; axis < rows.dimensions; axis++) {
        const double low = faces[2 * axis], high = faces[2 * axis + 1], at = value_at(point, axis), far = at < low ? high : low;
        nearest[axis] = lower_of(higher_of(at, low), high);
        if (rows.sides && nearest[axis] != at && gap_between(rows.sides, axis, at, far) < gap_between(rows.sides, axis, at, nearest[axis])) nearest[axis] = far;
    }
    const struct Strided corner = {nearest, 1, true};
    return exact_key(rows.norm, rows.sides, rows.dimensions, point, corner);
}

FLAG_STEP(flag_halo, FaceArgs) { return key_to_box(a.rows, item, a.faces) <= a.reach; }
