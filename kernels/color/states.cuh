// One word a vertex tells its neighbours all that they need: its colour or, until it has one,
// OPEN, its rank up to COARSE_CAP, and in the low half the colours that it may still take. Those
// only ever narrow, so a stale word is safe to act on.
#pragma once

#include "color/problem.cuh"

constexpr u32 OPEN = 1u << 31;
constexpr u32 COARSE_CAP = 0x7fff;

// With AT_LEAST, the low half is a lower bound. Without, it is a mask of the colours below
// MASK_COLORS, and one more bit for the rest of those below 32.
constexpr u32 AT_LEAST = 1u << 15;
constexpr u32 MASK_COLORS = 14;

DEVICE u32 open_state(u32 rank) { return OPEN | min(rank, COARSE_CAP) << 16 | AT_LEAST; }

DEVICE u32 poll_state(const ColoringArgs& p, u32 vertex) { return static_cast<volatile u32*>(p.states)[vertex]; }

DEVICE void publish_color(const ColoringArgs& p, u32 vertex, u32 color) { static_cast<volatile u32*>(p.states)[vertex] = color; }

DEVICE void publish_low_half(const ColoringArgs& p, u32 vertex, u32 half) {
    reinterpret_cast<volatile unsigned short*>(p.states + vertex)[0] = half;
}

DEVICE void publish_possible(const ColoringArgs& p, u32 vertex, u32 colors) {
    publish_low_half(p, vertex, colors % (1u << MASK_COLORS) | u32(colors >> MASK_COLORS != 0) << MASK_COLORS);
}

DEVICE void publish_bound(const ColoringArgs& p, u32 vertex, u32 color) {
    publish_low_half(p, vertex, AT_LEAST | min(color, AT_LEAST - 1));
}

// The colours below 32 that an open vertex may take.
DEVICE u32 possible_colors(u32 state) {
    const u32 low = state % AT_LEAST;
    if (state & AT_LEAST) return low < 32 ? ~0u << low : 0;
    return low >> MASK_COLORS ? low | ~0u << MASK_COLORS : low;
}

DEVICE bool outranks(const ColoringArgs& p, u32 other, u32 other_state, u32 vertex, u32 rank) {
    u32 other_rank = other_state >> 16 & COARSE_CAP;
    if (other_rank == COARSE_CAP && rank >= COARSE_CAP) other_rank = p.ranks[other];
    return other_rank != rank ? other_rank > rank : tie_break(p.salt, other) > tie_break(p.salt, vertex);
}
