// The order of vertices, as src/color/order.rs and predict.rs have it.
#pragma once

#include "common/steps.h"

enum { EXACT_BINS = 32, DEGREE_BINS = 256 };

// Exact for small degrees, then eight bins an octave.
DEVICE u32 degree_bin(u32 degree) {
    if (degree < EXACT_BINS) return degree;
    const u32 octave = highest_one(degree);
    return 8 * (octave - 2) + (degree >> (octave - 3));
}

// A bijection, so no two vertices tie.
DEVICE u32 tie_break(u32 salt, u32 vertex) {
    u32 x = (vertex ^ salt) * 0x9E3779B1u;
    x = (x ^ x >> 15) * 0x85EBCA6Bu;
    return x ^ x >> 13;
}
