// Borůvka's algorithm on the complete graph of a tree's points. `TreeProblem` mirrors
// src/points/cuda/problem.rs. Points go by their position on the curve, and a component by its root's.
//
// Each point remembers its nearest point in another component or, once that has joined its own, a
// floor under the next one's key. It searches again only if that floor could beat its component's best.
#pragma once

#include "common/scan.cuh"
#include "points/tree.cuh"

constexpr u32 SEARCH_BLOCK = 128;
constexpr u32 SEARCH_BLOCKS_PER_SM = 12;
constexpr u32 LONGEST_WALK = 16;
// A search reaches this far past its component's best key, so that its result lasts more rounds.
constexpr double REACH = 2;

constexpr u64 NO_BID = ~0ull;

struct Counts {
    u32 searchers, joins, unresolved, unused;
};

// A root that joins another leaves its edge in its own `least_keys` and `least_pairs` for good.
struct TreeProblem {
    Tree tree;
    u32* nearest;
    double* keys;
    u64* least_keys;
    u64* least_pairs;
    u32* parents;
    u32* searchers;
    Counts* counts;
};

// Keys are not negative, so their bits order as they do.
DEVICE u64 bits_of(double key) { return __double_as_longlong(key); }

DEVICE void offer(u64* least, u64 bid) {
    if (bid < *least) atomicMin(least, bid);
}

DEVICE u64 pair_of(const TreeProblem& p, u32 point) {
    const u32 own = p.tree.ids[point], other = p.tree.ids[p.nearest[point]];
    return u64(min(own, other)) << 32 | max(own, other);
}

DEVICE bool holds_least_key(const TreeProblem& p, u32 point) {
    return point < p.tree.count && p.nearest[point] != NONE && bits_of(p.keys[point]) == p.least_keys[p.tree.components[point]];
}

KERNEL start_tree(const TreeProblem p) {
    const u32 point = grid_thread();
    if (point >= p.tree.count) return;
    p.tree.components[point] = p.parents[point] = point;
    p.nearest[point] = NONE;
    p.keys[point] = 0;
    p.least_keys[point] = p.least_pairs[point] = NO_BID;
}

// Bounds each component's best key, by remembered neighbours and by its neighbours on the curve.
KERNEL propose_known(const TreeProblem p) {
    const u32 point = grid_thread();
    if (point >= p.tree.count) return;
    const u32 component = p.tree.components[point], nearest = p.nearest[point];
    if (nearest != NONE && p.tree.components[nearest] == component) {
        p.nearest[point] = NONE;
    } else if (nearest != NONE) {
        offer(&p.least_keys[component], bits_of(p.keys[point]));
    }
    if (point == 0 || p.tree.components[point - 1] == component) return;
    with_shape(p.tree, [&](auto shape) {
        double key = shape.key(p.tree.norm, shape.point(p.tree, point), shape.point(p.tree, point - 1));
        if (p.tree.cores) key = fmax(key, fmax(p.tree.cores[point], p.tree.cores[point - 1]));
        offer(&p.least_keys[component], bits_of(key));
        offer(&p.least_keys[p.tree.components[point - 1]], bits_of(key));
    });
}

KERNEL __launch_bounds__(1024) list_searchers(const TreeProblem p) {
    const u32 point = grid_thread();
    const bool searches = point < p.tree.count && p.nearest[point] == NONE && bits_of(p.keys[point]) <= p.least_keys[p.tree.components[point]];
    const u32 ballot = __ballot_sync(ALL_LANES, searches);
    const u32 first = reserve_for_block(&p.counts->searchers, __popc(ballot));
    if (searches) p.searchers[first + rank_in(ballot)] = point;
}

struct NearestOne {
    double key, floor;
    u32 id, position;

    DEVICE void add(double new_key, u32 new_id, u32 new_position) { key = new_key, id = new_id, position = new_position; }
    DEVICE void pass(double bound) { floor = bound < floor ? bound : floor; }
};

// Other searches lower the component's best meanwhile; any value read is a valid bound.
KERNEL __launch_bounds__(SEARCH_BLOCK, SEARCH_BLOCKS_PER_SM) search_nearest(const TreeProblem p) {
    if (grid_thread() >= p.counts->searchers) return;
    const u32 point = p.searchers[grid_thread()], component = p.tree.components[point];
    const double best = __longlong_as_double(load_fresh(&p.least_keys[component]));
    if (p.keys[point] > best) return;
    NearestOne found = {best * REACH, infinity(), NONE, NONE};
    with_shape(p.tree, [&](auto shape) {
        const double core = p.tree.cores ? p.tree.cores[point] : 0;
        Search<decltype(shape), NearestOne> search = {p.tree, found, shape.point(p.tree, point), component, core};
        search.run(p.tree.leaves + point / LEAF, p.tree.leaves - 1);
    });
    p.nearest[point] = found.position;
    p.keys[point] = found.position == NONE ? found.floor : found.key;
    if (found.position != NONE && found.key < best) atomicMin(&p.least_keys[component], bits_of(found.key));
}

// Among a component's edges of least key, the lowest pair of ids wins.
KERNEL break_ties(const TreeProblem p) {
    const u32 point = grid_thread();
    if (holds_least_key(p, point)) offer(&p.least_pairs[p.tree.components[point]], pair_of(p, point));
}

// Of two components that pick each other, the lower stays a root.
KERNEL __launch_bounds__(1024) hook_components(const TreeProblem p) {
    const u32 point = grid_thread();
    bool joins = false;
    if (holds_least_key(p, point)) {
        const u32 own = p.tree.components[point], other = p.tree.components[p.nearest[point]];
        const u64 pair = pair_of(p, point);
        joins = p.least_pairs[own] == pair && (p.least_pairs[other] != pair || other < own);
        if (joins) p.parents[own] = other;
    }
    const u32 count = __syncthreads_count(joins);
    if (threadIdx.x == 0 && count > 0) atomicAdd(&p.counts->joins, count);
}

// Cooperative. Pointer jumping in short, repeated walks; racing readers see an ancestor either way.
KERNEL __launch_bounds__(1024) relabel_points(const TreeProblem p) {
    for (u32 pass = 1;; pass++) {
        for (u32 point = grid_thread(); point < p.tree.count; point += grid_threads()) {
            const u32 before = p.tree.components[point];
            u32 root = before, parent = p.parents[root];
            for (u32 step = 0; step < LONGEST_WALK && parent != root; step++) root = parent, parent = p.parents[root];
            if (parent != root) p.counts->unresolved = pass;
            if (root != before) p.tree.components[point] = root;
            if (root != before && (before == point || pass > 1)) p.parents[point] = root;
            if (root == point) p.least_keys[point] = p.least_pairs[point] = NO_BID;
        }
        grid_barrier();
        if (p.counts->unresolved < pass) return;
    }
}
