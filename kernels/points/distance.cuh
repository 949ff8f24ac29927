// The keys that decide between neighbours, bit for bit as src/points/distance.rs has them: f64, no
// fused multiply-add, and dimension i in partial sum i % 8, with those added in pairs.
#pragma once

#include "common/grid.cuh"

constexpr u32 NONE = ~0u;

enum Norm : u32 { SQUARES, ABSOLUTE, MATRIX };

DEVICE double infinity() { return __longlong_as_double(0x7ff0000000000000ll); }

DEVICE double term(Norm norm, double a, double b) {
    const double difference = __dsub_rn(a, b);
    return norm == ABSOLUTE ? fabs(difference) : __dmul_rn(difference, difference);
}

// The order of one point's neighbours.
DEVICE bool is_nearer(double key, u32 id, double other_key, u32 other_id) {
    return key < other_key || (key == other_key && id < other_id);
}

// Points that look for neighbours, and the `k` best that each has so far, nearest first. An empty
// place has id NONE, and the key beyond which nothing is wanted. With `components`, only points of
// other components count. With `cores`, a key is at least both points' cores.
struct Queries {
    const void* coordinates;
    const u32* ids;
    const u32* components;
    const double* cores;
    double* best_keys;
    u32* best_ids;
    u32 count;
    u32 k;
};
