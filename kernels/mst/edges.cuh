// The steps of a round that go over edges: bidding, and contraction.
#pragma once

#include "common/scan.cuh"
#include "mst/problem.cuh"

// Where the edges of a round lie: the input in the first round of a sparse graph, else the list.
struct InputEdges {
    static DEVICE Edge at(const BoruvkaArgs& p, u32 position) {
        return {p.u[position], p.v[position], 0, position};
    }
};

struct ListedEdges {
    static DEVICE Edge at(const BoruvkaArgs& p, u32 position) { return p.list[position]; }
};

// Offers a warp's edges to both their ends. An edge with equal ends is not offered. A stale look at
// the standing bid only costs an atomic, and looking first spares hubs most of theirs.
DEVICE void propose_lightest(const BoruvkaArgs& p, const Edge (&edges)[ITEMS], const u32 (&positions)[ITEMS]) {
    u64 at_u[ITEMS], at_v[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const Edge& edge = edges[i];
        at_u[i] = edge.u != edge.v && edge.u >= p.boundary ? p.bids[edge.u - p.boundary] : 0;
        at_v[i] = edge.u != edge.v && edge.v >= p.boundary ? p.bids[edge.v - p.boundary] : 0;
    }
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const u64 bid = make_bid(edges[i].summary, positions[i]);
        if (bid < at_u[i]) atomicMin(&p.bids[edges[i].u - p.boundary], bid);
        if (bid < at_v[i]) atomicMin(&p.bids[edges[i].v - p.boundary], bid);
    }
}

// Replaces a standing bid that has this edge's summary but a worse full weight. Bids of one
// summary replace each other only, so the summary of a standing bid never changes here.
template <class Edges>
DEVICE void settle_tie(const BoruvkaArgs& p, u32 component, u64 standing, u64 bid, u32 id) {
    if (standing >> 32 != bid >> 32 || standing == bid) return;
    const u64 key = order_key<true>(p, id);
    while (true) {
        const u64 rival = order_key<true>(p, Edges::at(p, u32(standing)).id);
        if (rival < key || (rival == key && standing < bid)) return;
        const u64 seen = atomicCAS(&p.bids[component - p.boundary], standing, bid);
        if (seen == standing) return;
        standing = seen;
    }
}

template <class Edges>
DEVICE void settle_ties(const BoruvkaArgs& p, const Edge (&edges)[ITEMS], const u32 (&positions)[ITEMS]) {
    u64 at_u[ITEMS], at_v[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const Edge& edge = edges[i];
        const u64 own = make_bid(edge.summary, positions[i]);
        at_u[i] = edge.u != edge.v && edge.u >= p.boundary ? p.bids[edge.u - p.boundary] : own;
        at_v[i] = edge.u != edge.v && edge.v >= p.boundary ? p.bids[edge.v - p.boundary] : own;
    }
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const u64 bid = make_bid(edges[i].summary, positions[i]);
        settle_tie<Edges>(p, edges[i].u, at_u[i], bid, edges[i].id);
        settle_tie<Edges>(p, edges[i].v, at_v[i], bid, edges[i].id);
    }
}

// Calls `step` on the whole input, a warp's worth at a time.
template <bool WIDE, class Step>
DEVICE void for_input_edges(const BoruvkaArgs& p, Step step) {
    const Summariser<WIDE> summarise(p);
    for (u32 first = grid_warp() * WARP * ITEMS; first < p.edge_count; first += grid_threads() * ITEMS) {
        Edge edges[ITEMS] = {};
        u32 ids[ITEMS];
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const u32 id = ids[i] = first + i * WARP + lane();
            if (id >= p.edge_count) continue;
            edges[i] = {__ldcs(&p.u[id]), __ldcs(&p.v[id]), summarise(order_key<WIDE>(p, id)), id};
        }
        step(edges, ids);
    }
}

DEVICE u32 next_number(const BoruvkaArgs& p, const u32* links, u32 component) {
    return component < p.boundary ? component : links[component - p.boundary] & NUMBER;
}

DEVICE void relabel(const BoruvkaArgs& p, const u32* links, Edge (&edges)[ITEMS]) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        if (edges[i].u == edges[i].v) continue;
        edges[i].u = next_number(p, links, edges[i].u);
        edges[i].v = next_number(p, links, edges[i].v);
    }
}

// Lists, from `end` on, a warp's edges that join two components, and offers them for the next
// round. Returns the new end.
DEVICE u32 keep_and_propose(const BoruvkaArgs& p, const Edge (&edges)[ITEMS], u32 end) {
    u32 positions[ITEMS];
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const bool kept = edges[i].u != edges[i].v;
        const u32 ballot = __ballot_sync(ALL_LANES, kept);
        positions[i] = end + rank_in(ballot);
        if (kept) p.list[positions[i]] = edges[i];
        end += __popc(ballot);
    }
    propose_lightest(p, edges, positions);
    return end;
}

// Fills each segment of the list from the same range of the input. `load` gives the edges with
// these ids, with equal ends for those that it leaves out.
template <class Load>
DEVICE void fill_list(const BoruvkaArgs& p, Load load) {
    for (u32 segment = grid_warp(); segment < p.segment_count; segment += grid_warps()) {
        const u32 start = segment * p.segment_length;
        const u32 stop = min(start + p.segment_length, p.edge_count);
        u32 end = start;
        for (u32 first = start; first < stop; first += WARP * ITEMS) {
            Edge edges[ITEMS] = {};
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) edges[i].id = first + i * WARP + lane();
            load(edges, stop);
            end = keep_and_propose(p, edges, end);
        }
        if (lane() == 0) p.segment_sizes[segment] = end - start;
    }
}

// Contraction: renames the ends of every listed edge and drops those inside a component. Segments
// stand `stride` apart; with `join`, each takes in the next, so that shrinking ones still fill a
// warp. Writes never pass reads, and one warp owns a segment.
DEVICE void contract_edges(const BoruvkaArgs& p, const u32* links, u32 stride, bool join) {
    const u32 step = join ? 2 * stride : stride;
    for (u32 segment = grid_warp() * step; segment < p.segment_count; segment += grid_warps() * step) {
        const u32 start = segment * p.segment_length;
        const u32 own = p.segment_sizes[segment];
        const bool has_next = join && segment + stride < p.segment_count;
        const u32 size = own + (has_next ? p.segment_sizes[segment + stride] : 0);
        const u32 gap = stride * p.segment_length - own;
        u32 end = start;
        for (u32 first = 0; first < size; first += WARP * ITEMS) {
            Edge edges[ITEMS] = {};
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                const u32 index = first + i * WARP + lane();
                if (index < size) edges[i] = p.list[start + index + (index < own ? 0 : gap)];
            }
            relabel(p, links, edges);
            end = keep_and_propose(p, edges, end);
        }
        if (lane() == 0) p.segment_sizes[segment] = end - start;
    }
}

// Calls `step` on the whole list, a warp's worth at a time.
template <class Step>
DEVICE void for_listed_edges(const BoruvkaArgs& p, u32 stride, Step step) {
    for (u32 segment = grid_warp() * stride; segment < p.segment_count; segment += grid_warps() * stride) {
        const u32 start = segment * p.segment_length, stop = start + p.segment_sizes[segment];
        for (u32 first = start; first < stop; first += WARP * ITEMS) {
            Edge edges[ITEMS] = {};
            u32 positions[ITEMS];
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++) {
                positions[i] = first + i * WARP + lane();
                if (positions[i] < stop) edges[i] = p.list[positions[i]];
            }
            step(edges, positions);
        }
    }
}
