// What the forest kernels share.
#pragma once

#include "common/grid.cuh"
#include "common/keys.h"

constexpr u32 BLOCK = 512;
constexpr u32 BLOCKS_PER_SM = 3;
// Loads that a thread keeps in flight.
constexpr u32 ITEMS = 2;
// Weights sampled for the light threshold and the scale of summaries.
constexpr u32 SAMPLES = 1024;
// Parents that a thread follows between two barriers.
constexpr u32 LONGEST_WALK = 16;

// Components at least halve in a round, so each of the two passes needs fewer than 32.
constexpr u32 ROUND_SLOTS = 64;
constexpr u32 FIRST_HEAVY_ROUND = 32;

// A link is a component's parent in this round or, with RENUMBERED, its number in the next.
// FINISHED marks a number among the components that have no edge left.
constexpr u32 RENUMBERED = 1u << 31;
constexpr u32 FINISHED = 1u << 30;
constexpr u32 NUMBER = FINISHED - 1;

// A bid is an edge's summary above its position, so the least bid is the lightest, earliest edge.
constexpr u64 NO_BID = ~0ull;

// `summary` orders as the weight does, but two 64-bit weights may share one.
struct __align__(16) Edge {
    u32 u, v, summary, id;
};

// Counters and sampled values; zero at the start of a solve.
struct Counters {
    u64 threshold_key;
    u64 least_key;
    u32 threshold_id;
    u32 summary_shift;
    u32 finished;
    u32 unused;
    u32 live[ROUND_SLOTS];
    u32 unresolved[ROUND_SLOTS];
};

// Vertices below `boundary` keep their number and pick no edge; `bids` and `links` skip them.
// `list` is cut into segments that are compacted in place, so positions keep the input's order.
struct BoruvkaArgs {
    // Only `flag_leftover` writes the ends.
    u32* u;
    u32* v;
    const void* weights;
    Edge* list;
    u32* segment_sizes;
    u64* bids;
    u32* links;
    u32* chosen;
    // Flags the edges that are left between boundary vertices.
    u32* leftover;
    Counters* counters;
    u32 vertex_count;
    u32 edge_count;
    u32 boundary;
    u32 segment_length;
    u32 segment_count;
    // The rank among the samples of the heaviest light edge.
    u32 light_rank;
    u32 weight_type;
    u32 maximum;
};

DEVICE u64 make_bid(u32 summary, u32 position) { return u64(summary) << 32 | position; }

DEVICE u32 live_components(const BoruvkaArgs& p, u32 round) {
    return round == 0 ? p.vertex_count - p.boundary : p.counters->live[round];
}

// An integer that is less for the preferred weight.
template <bool WIDE>
DEVICE u64 order_key(const BoruvkaArgs& p, u32 id) {
    if (!WIDE) return __ldcs(static_cast<const u32*>(p.weights) + id) ^ (p.maximum ? ~0u : 0u);
    const u64 key = key_of_wide(__ldcs(static_cast<const u64*>(p.weights) + id), p.weight_type);
    return p.maximum ? ~key : key;
}

// Spends the 32 bits of a summary on the range of keys that the sample saw.
template <bool WIDE>
struct Summariser {
    u64 least;
    u32 shift;

    DEVICE explicit Summariser(const BoruvkaArgs& p)
        : least(WIDE ? p.counters->least_key : 0), shift(WIDE ? p.counters->summary_shift : 0) {}

    DEVICE u32 operator()(u64 key) const {
        if (!WIDE) return u32(key);
        return key < least ? 0 : u32(min((key - least) >> shift, 0xffffffffull));
    }
};
