// The steps of a round that go over components: hooking, renumbering and finding roots.
#pragma once

#include "common/scan.cuh"
#include "mst/problem.cuh"

// Gives the warp's flagged items consecutive numbers from `counter`, as links with `marks`.
DEVICE void renumber(const BoruvkaArgs& p, u32* counter, const bool (&flagged)[ITEMS], u32 marks, u32 (&links)[ITEMS]) {
    u32 ballots[ITEMS], count = 0;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        ballots[i] = __ballot_sync(ALL_LANES, flagged[i]);
        count += __popc(ballots[i]);
    }
    u32 next = p.boundary + reserve_for_block(counter, count);
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        if (flagged[i]) links[i] = marks | (next + rank_in(ballots[i]));
        next += __popc(ballots[i]);
    }
}

// Links each component to the other end of its lightest edge, which joins the forest. Of two that
// pick each other, the lower is a root and gets a number for the next round. One without an edge
// is finished, and gets a number only with `number_finished`.
template <class Edges>
DEVICE void hook_components(const BoruvkaArgs& p, u32 round, u32* links, bool number_finished) {
    const u32 live = live_components(p, round);
    for (u32 tile = blockIdx.x * BLOCK * ITEMS; tile < live; tile += grid_threads() * ITEMS) {
        const u32 first = tile + threadIdx.x / WARP * WARP * ITEMS + lane();
        u64 bids[ITEMS];
        u32 parents[ITEMS], ids[ITEMS];
        bool is_root[ITEMS], is_finished[ITEMS];
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const u32 index = first + i * WARP;
            bids[i] = index < live ? p.bids[index] : NO_BID;
            is_finished[i] = index < live && bids[i] == NO_BID;
        }
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const Edge edge = bids[i] != NO_BID ? Edges::at(p, u32(bids[i])) : Edge{};
            parents[i] = edge.u ^ edge.v ^ (first + i * WARP + p.boundary);
            ids[i] = edge.id;
        }
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const bool is_lower = bids[i] != NO_BID && parents[i] > first + i * WARP + p.boundary;
            is_root[i] = is_lower && p.bids[parents[i] - p.boundary] == bids[i];
        }
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            if (bids[i] == NO_BID) {
                parents[i] = RENUMBERED | FINISHED;
            } else if (!is_root[i]) {
                atomicOr(&p.chosen[ids[i] / 32], 1u << ids[i] % 32);
                if (parents[i] < p.boundary) parents[i] |= RENUMBERED | FINISHED;
            }
        }
        renumber(p, &p.counters->live[round + 1], is_root, RENUMBERED, parents);
        if (number_finished) renumber(p, &p.counters->finished, is_finished, RENUMBERED | FINISHED, parents);
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            if (first + i * WARP < live) links[first + i * WARP] = parents[i];
        }
    }
}

DEVICE void clear_bids(const BoruvkaArgs& p, u32 count) {
    for (u32 index = grid_thread(); index < count; index += grid_threads()) p.bids[index] = NO_BID;
}

// Pointer jumping, until every link is its root's. Racing readers see an ancestor either way.
// Walks are short and repeated, so that a chain of any length takes few passes.
DEVICE void find_roots(const BoruvkaArgs& p, u32 round, u32* links) {
    const u32 live = live_components(p, round);
    clear_bids(p, live_components(p, round + 1));
    for (u32 pass = 1;; pass++) {
        for (u32 first = grid_warp() * WARP * ITEMS + lane(); first < live; first += grid_threads() * ITEMS) {
            u32 found[ITEMS], all = RENUMBERED;
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                found[i] = first + i * WARP < live ? links[first + i * WARP] : RENUMBERED;
                all &= found[i];
            }
            if (all) continue;
            for (u32 step = 0; step < LONGEST_WALK && !all; step++) {
                all = RENUMBERED;
#pragma unroll
                for (u32 i = 0; i < ITEMS; i++) {
                    if (!(found[i] & RENUMBERED)) found[i] = links[found[i] - p.boundary];
                    all &= found[i];
                }
            }
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                if (first + i * WARP < live) links[first + i * WARP] = found[i];
            }
            if (!all) p.counters->unresolved[round] = pass;
        }
        grid_barrier();
        if (p.counters->unresolved[round] < pass) return;
    }
}

// Carries finished numbers down the stacked links of `rounds` rounds, which end at `links`. The
// lowest level then gives each vertex its component.
DEVICE void label_vertices(const BoruvkaArgs& p, u32 rounds, u32* links) {
    if (rounds == 0) return;
    links -= live_components(p, rounds - 1);
    for (u32 round = rounds - 1; round > 0; round--) {
        const u32* above = links;
        const u32 live = live_components(p, round - 1);
        links -= live;
        for (u32 first = grid_warp() * WARP * ITEMS + lane(); first < live; first += grid_threads() * ITEMS) {
            u32 found[ITEMS];
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) found[i] = first + i * WARP < live ? links[first + i * WARP] : FINISHED;
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                if (!(found[i] & FINISHED)) found[i] = above[(found[i] & NUMBER) - p.boundary];
            }
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                if (first + i * WARP < live) links[first + i * WARP] = found[i];
            }
        }
        if (round > 1) grid_barrier();
    }
}
