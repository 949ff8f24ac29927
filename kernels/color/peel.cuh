// Priority allocation: peeling the graph in rounds, as src/color/peel.rs does, in one kernel.
//
// A round scans every vertex only when it must. Otherwise it scans a list of the vertices whose
// remaining degree is within a horizon, which the decrements keep complete.
#pragma once

#include "color/problem.cuh"
#include "common/scan.cuh"

// A removed vertex's state, which stays above `NO_DEGREE` however often it is decremented.
constexpr u32 REMOVED = 0xC0000000u;
constexpr u32 NO_DEGREE = 0x7fffffffu;

// The bumping controller decides every BUMP_EVERY rounds. Theta rises if the end is more than SLOW_WINDOWS
// decisions away at the latest pace, and falls back if it is fewer than FAST_WINDOWS away. Its cap grows
// with the least degree, from LEAST_CAP: on roads and meshes, more than that costs colours.
constexpr u32 BUMP_EVERY = 4;
constexpr u32 SLOW_WINDOWS = 64;
constexpr u32 FAST_WINDOWS = 16;
constexpr u32 LEAST_CAP = 2;
constexpr u32 HIGHEST_CAP = 63;
constexpr u32 LEVELS_PER_CAP = 8;
constexpr u32 HIGHEST_RANK = 0x7fffffffu;

constexpr u32 ARCS_IN_FLIGHT = 4;
constexpr u32 SLICE = WARP * ARCS_IN_FLIGHT;
// When a round removes or lists this share of all vertices, scanning them all again is cheaper.
constexpr u32 BULK_SHARE = 128;
// A list shorter than this share of the threads is scanned at a vertex a thread.
constexpr u32 SHORT_LIST_SHARE = 16;
constexpr u32 STAGED = 4096;

// What a block gathers during one step, so that the round's counters take one atomic from it.
struct BlockCounters {
    u32 least, listed, first_listed;
    u32 vertices[STAGED];
};

struct Round {
    BlockCounters* block;
    RoundCounters* counters;
    u32 least, threshold, horizon, first_rank;
    u32 small_before, large_before;
    u32* next_list;
    u32* arc_starts;
};

// Ends a step: reports the least of the threads' degrees, and lists what the block has staged.
DEVICE void finish_step(const Round& round, u32* inverted_least, u32 degree) {
    BlockCounters& block = *round.block;
    degree = warp_min(degree);
    if (lane() == 0 && degree < NO_DEGREE) atomicMin(&block.least, degree);
    __syncthreads();
    if (threadIdx.x < WARP) {
        const u32 staged = min(block.listed, STAGED);
        if (lane() == 0 && block.least < NO_DEGREE) atomicMax(inverted_least, ~block.least);
        if (lane() == 0 && staged > 0) block.first_listed = atomicAdd(&round.counters->listed, staged);
        __syncwarp();
        for (u32 index = lane(); index < staged; index += WARP) round.next_list[block.first_listed + index] = block.vertices[index];
        __syncwarp();
        if (lane() == 0) block.least = NO_DEGREE, block.listed = 0;
    }
    grid_barrier();
}

DEVICE void list_vertex(const Round& round, u32 vertex) {
    const u32 place = atomicAdd(&round.block->listed, 1);
    (place < STAGED ? round.block->vertices[place] : round.next_list[atomicAdd(&round.counters->listed, 1)]) = vertex;
}

DEVICE u32 scan_least_degree(const ColoringArgs& p) {
    u32 least = NO_DEGREE;
#pragma unroll 8
    for (u32 vertex = grid_thread(); vertex < p.vertex_count; vertex += grid_threads()) {
        least = min(least, p.states[vertex]);
    }
    return least;
}

DEVICE void remove_large(const ColoringArgs& p, const Round& round, u32 vertex, u32 degree) {
    // One atomic for both, so that arc starts ascend with the vertices' places.
    const u64 before = atomicAdd(&round.counters->large, 1ull << 32 | degree);
    large_slot(p, round.large_before + u32(before >> 32)) = vertex;
    round.arc_starts[before >> 32] = u32(before);
    if (degree > SLICE) atomicMax(&round.counters->widest, degree);
}

// Ranks and removes the vertices up to the threshold, and lists the others up to the horizon.
// `list` is null for all vertices. Returns the least degree that stays.
template <u32 ITEMS>
DEVICE u32 select_lowest(const ColoringArgs& p, const Round& round, const u32* list, u32 count) {
    u32 least_left = NO_DEGREE;
    for (u32 first = (list ? spread_thread() / WARP : grid_warp()) * WARP * ITEMS; first < count; first += grid_threads() * ITEMS) {
        u32 vertices[ITEMS], left[ITEMS], least = NO_DEGREE;
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const u32 index = first + i * WARP + lane();
            vertices[i] = list && index < count ? list[index] : index;
            left[i] = index < count ? p.states[vertices[i]] : REMOVED;
            least = min(least, left[i]);
            if (left[i] > round.threshold) least_left = min(least_left, left[i]);
        }
        if (!__any_sync(ALL_LANES, least <= round.horizon)) continue;

        u32 degrees[ITEMS], small_count = 0, listed_count = 0;
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) degrees[i] = left[i] <= round.threshold ? degree_of(p, vertices[i]) : NO_DEGREE;
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            small_count += __popc(__ballot_sync(ALL_LANES, degrees[i] < LARGE_DEGREE));
            listed_count += __popc(__ballot_sync(ALL_LANES, left[i] > round.threshold && left[i] <= round.horizon));
        }
        const u32 wanted = lane() == 0 ? small_count : lane() == 1 ? listed_count : 0;
        const u32 start = wanted ? atomicAdd(lane() == 0 ? &round.counters->small : &round.counters->listed, wanted) : 0;
        u32 next_small = round.small_before + __shfl_sync(ALL_LANES, start, 0);
        u32 next_listed = __shfl_sync(ALL_LANES, start, 1);
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const bool is_removed = left[i] <= round.threshold, is_small = degrees[i] < LARGE_DEGREE;
            const bool is_listed = !is_removed && left[i] <= round.horizon;
            const u32 small = __ballot_sync(ALL_LANES, is_small), listed = __ballot_sync(ALL_LANES, is_listed);
            if (is_removed) {
                p.states[vertices[i]] = REMOVED;
                p.ranks[vertices[i]] = round.first_rank + (left[i] - round.least);
                if (is_small) p.order[next_small + rank_in(small)] = vertices[i];
                if (!is_small) remove_large(p, round, vertices[i], degrees[i]);
            }
            if (is_listed) round.next_list[next_listed + rank_in(listed)] = vertices[i];
            next_small += __popc(small);
            next_listed += __popc(listed);
        }
    }
    return least_left;
}

// Decrements the far ends of the arcs `first`, `first + stride` and so on, and returns the least
// degree that it leaves. Exactly one decrement brings a vertex to the horizon, and lists it.
DEVICE u32 decrement_arcs(const ColoringArgs& p, const Round& round, u32 first, u32 stop, u32 stride) {
    u32 least = NO_DEGREE;
    for (; first < stop; first += stride * ARCS_IN_FLIGHT) {
        u32 ends[ARCS_IN_FLIGHT], left[ARCS_IN_FLIGHT];
#pragma unroll
        for (u32 i = 0; i < ARCS_IN_FLIGHT; i++) ends[i] = first + i * stride < stop ? p.neighbours[first + i * stride] : 0;
#pragma unroll
        for (u32 i = 0; i < ARCS_IN_FLIGHT; i++) {
            left[i] = first + i * stride < stop ? atomicSub(&p.states[ends[i]], 1) : REMOVED;
        }
#pragma unroll
        for (u32 i = 0; i < ARCS_IN_FLIGHT; i++) {
            least = min(least, left[i] - 1);
            if (round.next_list && left[i] - 1 == round.horizon) list_vertex(round, ends[i]);
        }
    }
    return least;
}

// `lanes` threads to a vertex.
template <class VertexAt>
DEVICE u32 decrement_by_vertex(const ColoringArgs& p, const Round& round, u32 count, u32 lanes, VertexAt vertex_at) {
    u32 least = NO_DEGREE;
    for (u32 index = spread_thread() / lanes; index < count; index += grid_threads() / lanes) {
        const u32 vertex = vertex_at(index);
        least = min(least, decrement_arcs(p, round, p.offsets[vertex] + lane() % lanes, p.offsets[vertex + 1], lanes));
    }
    return least;
}

// All blocks share the large vertices' arcs evenly, in slices.
DEVICE u32 decrement_by_slice(const ColoringArgs& p, const Round& round, u32 count, u32 arcs) {
    u32 least = NO_DEGREE;
    for (u32 slice = spread_thread() / WARP; slice < (arcs + SLICE - 1) / SLICE; slice += grid_warps()) {
        const u32 first = slice * SLICE, stop = min(first + SLICE, arcs);
        // The last vertex that starts at or before `first`, by a 32-way search.
        u32 index = 0;
        for (u32 span = count; span > 1;) {
            const u32 step = (span + WARP - 1) / WARP, probe = index + lane() * step;
            index += (__popc(__ballot_sync(ALL_LANES, probe < count && round.arc_starts[probe] <= first)) - 1) * step;
            span = step;
        }
        for (u32 done = first; done < stop; index++) {
            const u32 vertex = large_slot(p, round.large_before + index);
            const u32 from = p.offsets[vertex] + (done - round.arc_starts[index]);
            const u32 length = min(p.offsets[vertex + 1] - from, stop - done);
            least = min(least, decrement_arcs(p, round, from + lane(), from + length, WARP));
            done += length;
        }
    }
    return least;
}

// Adaptive workload-balanced decrement: the dispatch follows the size of the round's work. Without
// `adaptive`, every vertex gets a warp.
DEVICE u32 decrement_neighbours(const ColoringArgs& p, const Round& round, u32 small, u32 large, u32 large_arcs, u32 widest) {
    const u32 lanes = !p.adaptive ? WARP : small > grid_threads() / 8 ? 1 : 8;
    u32 least = decrement_by_vertex(p, round, small, lanes, [&](u32 index) { return p.order[round.small_before + index]; });
    const bool is_uneven = widest > 2 * SLICE + 2 * (large_arcs / grid_warps());
    if (p.adaptive && is_uneven) {
        least = min(least, decrement_by_slice(p, round, large, large_arcs));
    } else {
        const auto vertex_at = [&](u32 index) { return large_slot(p, round.large_before + index); };
        least = min(least, decrement_by_vertex(p, round, large, WARP, vertex_at));
    }
    return least;
}

// Online bumping: theta rises while the end is far at the pace of the last few rounds, and returns
// as it nears, because the last vertices decide the count of colours.
DEVICE u32 bumped(const ColoringArgs& p, u32 theta, u32 level, u32 rounds, u32 removed, u32 remaining) {
    const u32 cap = max(p.theta, min(max(level / LEVELS_PER_CAP, LEAST_CAP) + rounds / p.rounds_a_raise, HIGHEST_CAP));
    if (u64(removed) * SLOW_WINDOWS < remaining) return min(theta + 1, cap);
    if (u64(removed) * FAST_WINDOWS > remaining) return max(theta / 2, p.theta);
    return theta;
}

// Every thread follows the same course, from the same tallies.
DEVICE void peel(const ColoringArgs& p) {
    u32* const scratch = reinterpret_cast<u32*>(p.queues);
    __shared__ BlockCounters block;
    if (threadIdx.x == 0) block.least = NO_DEGREE, block.listed = 0;
    __syncthreads();
    Round round = {&block};
    round.arc_starts = scratch + 2 * u64(p.vertex_count);
    u32 theta = p.theta, highest_theta = theta, level = 0, rounds = 0, listed = 0, recent = 0, rescanned = 0;
    u32 remaining = p.vertex_count, remaining_at_bump = remaining;
    bool knows_least = false, has_list = false;
    for (; remaining > 0; rounds++) {
        round.counters = &p.counters->slots[rounds % 3];
        if (grid_thread() == 0) p.counters->slots[(rounds + 1) % 3] = {};
        if (!knows_least) {
            finish_step(round, &round.counters->least_scanned, scan_least_degree(p));
            round.least = ~round.counters->least_scanned;
        }
        level = max(level, round.least);
        round.threshold = round.least + theta;
        round.first_rank = min(rounds, HIGHEST_RANK >> p.class_shift) << p.class_shift;
        round.next_list = scratch + rounds % 2 * u64(p.vertex_count);
        const bool scans_all = !has_list || round.threshold > round.horizon || listed > p.vertex_count / BULK_SHARE;
        const u32* const list = scratch + (rounds + 1) % 2 * u64(p.vertex_count);
        if (!has_list || round.threshold > round.horizon) round.horizon = round.threshold + round.threshold / 8;
        // Once the list has cost as much as a full scan, it sheds the vertices that no recent threshold reached.
        recent = max(recent, round.threshold), rescanned += listed;
        if (rescanned > p.vertex_count) round.horizon = min(round.horizon, recent), recent = 0, rescanned = 0;
        const bool is_short = !scans_all && listed <= grid_threads() / SHORT_LIST_SHARE;
        const u32 least_kept = is_short ? select_lowest<1>(p, round, list, listed)
                                        : select_lowest<8>(p, round, scans_all ? nullptr : list, scans_all ? p.vertex_count : listed);
        grid_barrier();

        const u64 large = round.counters->large;
        const u32 small = round.counters->small, removed = small + u32(large >> 32);
        has_list = removed <= p.vertex_count / BULK_SHARE;
        if (!has_list) round.next_list = nullptr;
        const u32 least_touched = decrement_neighbours(p, round, small, large >> 32, u32(large), round.counters->widest);
        finish_step(round, &round.counters->least_left, min(least_kept, least_touched));

        // A vertex that was neither scanned nor decremented is beyond the horizon.
        round.least = ~round.counters->least_left;
        knows_least = scans_all || round.least <= round.horizon + 1;
        listed = round.counters->listed;
        round.small_before += small;
        round.large_before += large >> 32;
        remaining -= removed;
        if (p.bumping && rounds % BUMP_EVERY == BUMP_EVERY - 1) {
            theta = bumped(p, theta, level, rounds + 1, remaining_at_bump - remaining, remaining);
            highest_theta = max(highest_theta, theta);
            remaining_at_bump = remaining;
        }
    }
    if (grid_thread() == 0) {
        p.counters->rounds = rounds;
        p.counters->highest_theta = highest_theta;
    }
}
