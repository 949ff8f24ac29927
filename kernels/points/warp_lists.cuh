// Exact keys on a GPU, eight lanes to a pair of rows, and the lists that take them.
#pragma once

#include "points/rows.h"

DEVICE double combined(u32 norm, double a, double b) { return norm == LARGEST ? fmax(a, b) : __dadd_rn(a, b); }

// It gives what `coordinate_of` does, without a division for each value. A product with the reciprocal,
// corrected by its remainder, is rounded as the quotient is (Brisebarre, Muller and Raina 2004).
struct RowReader {
    Row row;
    RowScale scale = {0, 0, 1};
    double reciprocal = 1;

    DEVICE RowReader(const Rows& rows, u32 number) : row(row_of(rows, number)) {
        if (row.scale) scale = *row.scale, reciprocal = __drcp_rn(scale.length);
    }

    DEVICE double at(u32 precision, u32 axis, bool is_scaled, bool is_centred = true) const {
        const double stored = stored_value(row.values, precision, axis);
        if (!is_scaled) return stored;
        const double value = is_centred ? stored - scale.mean - scale.rest : stored, rough = exact_product(value, reciprocal);
        return fma(fma(-rough, scale.length, value), reciprocal, rough);
    }
};

// Each lane has one of the partial sums. The precisions are constants in each of its uses but one.
template <u32 UNROLLED_AXES>
DEVICE double key_by_lanes(u32 norm, u32 dimensions, const RowReader& own, u32 own_precision, const RowReader& other, u32 other_precision, bool are_scaled, bool are_centred) {
    double sum = 0;
    const auto gap = [&](u32 axis) { return fabs(own.at(own_precision, axis, are_scaled, are_centred) - other.at(other_precision, axis, are_scaled, are_centred)); };
    if (norm == LARGEST) {
        ROLLED for (u32 axis = lane() % 8; axis < dimensions; axis += 8) sum = fmax(sum, gap(axis));
    } else {
#pragma unroll UNROLLED_AXES
        for (u32 axis = lane() % 8; axis < dimensions; axis += 8) sum = __dadd_rn(sum, term(norm, gap(axis)));
    }
    for (u32 distance = 1; distance < 8; distance *= 2) sum = combined(norm, sum, __shfl_xor_sync(ALL_LANES, sum, distance));
    return sum;
}

// The whole warp calls it. The rows `are_scaled` if either has scales. A kernel with registers to spare has more loads under way.
template <u32 UNROLLED_AXES>
DEVICE double key_by_lanes(const Rows& own_rows, u32 own_row, const Rows& other_rows, u32 other_row, bool are_scaled) {
    // Otherwise each few loads of a long row would wait for memory in turn.
    for (u32 byte = lane() % 8 * 128; byte < other_rows.row_bytes && other_rows.row_bytes > 512; byte += 8 * 128) {
        asm volatile("prefetch.global.L1 [%0];" ::"l"(static_cast<const char*>(row_of(other_rows, other_row).values) + byte));
    }
    const RowReader own(own_rows, own_row), other(other_rows, other_row);
    const u32 norm = are_scaled ? SQUARES : own_rows.norm, dimensions = own_rows.dimensions;
#define KEY_IF(of, in_norm, scaled, centred) \
    if (own_rows.precision == of && other_rows.precision == of && norm == in_norm) return key_by_lanes<UNROLLED_AXES>(in_norm, dimensions, own, of, other, of, scaled, centred)
    if (!are_scaled) {
        KEY_IF(SINGLE, SQUARES, false, false);
        KEY_IF(SINGLE, norm, false, false);
        KEY_IF(DOUBLE, norm, false, false);
        KEY_IF(HALF, norm, false, false);
    } else if (!any_lane(own.scale.mean != 0 || own.scale.rest != 0 || other.scale.mean != 0 || other.scale.rest != 0)) {
        KEY_IF(SINGLE, SQUARES, true, false);
        KEY_IF(HALF, SQUARES, true, false);
        KEY_IF(BRAIN_HALF, SQUARES, true, false);
    } else {
        KEY_IF(SINGLE, SQUARES, true, true);
    }
#undef KEY_IF
    return key_by_lanes<UNROLLED_AXES>(norm, dimensions, own, own_rows.precision, other, other_rows.precision, are_scaled, true);
}

// One query's list, which a whole warp keeps.
struct WarpList {
    double* keys;
    u32* ids;
    u32 k;
    double last_key;
    u32 last_id;

    DEVICE void insert(double key, u32 id) {
        for (int top = k - 1; top >= 0; top -= WARP) {
            const int place = top - int(lane());
            const bool is_passed = place >= 0 && is_nearer(key, id, keys[place], ids[place]);
            const bool shifts = place > 0 && is_nearer(key, id, keys[place - 1], ids[place - 1]);
            const double new_key = shifts ? keys[place - 1] : key;
            const u32 new_id = shifts ? ids[place - 1] : id;
            const bool goes_on = __all_sync(ALL_LANES, shifts);
            if (is_passed) keys[place] = new_key, ids[place] = new_id;
            if (!goes_on) break;
        }
        __syncwarp();
        last_key = keys[k - 1];
        last_id = ids[k - 1];
    }

    // Takes the key and the id of each lane that `offers` them.
    DEVICE void offer(bool offers, double key, u32 id) {
        for (u32 near = __ballot_sync(ALL_LANES, offers && is_nearer(key, id, last_key, last_id)); near != 0; near &= near - 1) {
            const double near_key = __shfl_sync(ALL_LANES, key, __ffs(near) - 1);
            const u32 near_id = __shfl_sync(ALL_LANES, id, __ffs(near) - 1);
            if (is_nearer(near_key, near_id, last_key, last_id)) insert(near_key, near_id);
        }
    }
};
