// What the colouring kernels share.
#pragma once

#include "color/order.h"

// A vertex below this degree is small: one thread handles it, with its neighbours and its possible
// colours as bit masks. A warp handles a large one.
constexpr u32 LARGE_DEGREE = 32;
static_assert(LARGE_DEGREE == EXACT_BINS, "a bin tells small from large");

enum RankOrder { BY_DEGREE, IN_ORDER, UNSORTED };

// What one round of peeling counts; zero before it.
struct RoundCounters {
    // The large vertices removed, above their arcs.
    u64 large;
    u32 small;
    u32 listed;
    u32 widest;
    // Minima are kept inverted.
    u32 least_scanned;
    u32 least_left;
    u32 unused;
};

struct Counters {
    RoundCounters slots[3];
    u32 rounds;
    u32 highest_theta;
    u32 highest_degree;
    // The class of the vertices that were coloured last.
    u32 front;
};

// A vertex that waits for higher-ranked neighbours. For a small one, `pending` flags them among its
// arcs and `taken` flags its neighbours' colours; for a large one, they are their count and its degree.
struct __align__(16) Waiting {
    u32 vertex, first_arc, pending, taken;
};

// `order` lists the small vertices from its start and the large ones from its end, lowest class
// first. A class is a range of ranks that is in no particular order. While peeling, `states` has
// the remaining degrees, and `queues` serves as three arrays of a word a vertex.
struct ColoringArgs {
    const u32* offsets;
    const u32* neighbours;
    u32* ranks;
    u32* states;
    u32* order;
    Waiting* queues;
    u32* awaited;
    u32* bitmaps;
    // How many degrees fall in each bin, then how many of those are placed in the order.
    u32* bins;
    Counters* counters;
    u32 vertex_count;
    u32 large_count;
    u32 ranking;
    u32 class_shift;
    u32 salt;
    u32 theta;
    u32 bumping;
    u32 adaptive;
    u32 rounds_a_raise;
};

DEVICE u32 degree_of(const ColoringArgs& p, u32 vertex) { return p.offsets[vertex + 1] - p.offsets[vertex]; }

DEVICE u32& large_slot(const ColoringArgs& p, u32 index) { return p.order[p.vertex_count - 1 - index]; }
