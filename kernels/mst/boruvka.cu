// Borůvka's algorithm with graph contraction. docs/architecture.md gives the order of launches.

#include "mst/components.cuh"
#include "mst/edges.cuh"

#define ROUND_KERNEL KERNEL __launch_bounds__(BLOCK, BLOCKS_PER_SM)

DEVICE u32 sampled_id(const BoruvkaArgs& p, u32 sample) {
    const u64 scattered = (sample + 1) * 0x9E3779B97F4A7C15ull >> 32;
    return ((u64(sample) << 32 | scattered) / SAMPLES * p.edge_count) >> 32;
}

// A warp ranks one sample, and the one of `light_rank` becomes the threshold. Neither it nor the
// scale of summaries can change the answer.
ROUND_KERNEL sample_weights(const BoruvkaArgs p) {
    __shared__ u64 keys[SAMPLES];
    for (u32 sample = threadIdx.x; sample < SAMPLES; sample += BLOCK) {
        const u32 id = sampled_id(p, sample);
        keys[sample] = p.weight_type == U32 ? order_key<false>(p, id) : order_key<true>(p, id);
    }
    __syncthreads();
    for (u32 sample = grid_warp(); sample < SAMPLES; sample += grid_warps()) {
        const u64 key = keys[sample];
        u32 rank = 0;
        for (u32 other = lane(); other < SAMPLES; other += WARP) {
            rank += __popc(__ballot_sync(ALL_LANES, keys[other] < key || (keys[other] == key && other < sample)));
        }
        if (lane() == 0 && rank == p.light_rank) {
            p.counters->threshold_key = key;
            p.counters->threshold_id = sampled_id(p, sample);
        }
        if (rank != 0 || p.weight_type == U32) continue;
        u64 span = 0;
        for (u32 other = lane(); other < SAMPLES; other += WARP) span = max(span, keys[other] - key);
        // Room for as much again below and above, where the edges that were not sampled lie.
        u32 bits = 64 - __clzll(span);
        for (u32 distance = 1; distance < WARP; distance *= 2) bits = max(bits, __shfl_xor_sync(ALL_LANES, bits, distance));
        const u32 shift = bits > 30 ? min(bits - 30, 32u) : 0;
        if (lane() == 0) {
            p.counters->least_key = key - min(key, 1ull << (30 + shift));
            p.counters->summary_shift = shift;
        }
    }
}

// The first round of a sparse graph reads the input where it lies; these four kernels make it.
ROUND_KERNEL propose_input(const BoruvkaArgs p) {
    const auto propose = [&](const Edge (&edges)[ITEMS], const u32 (&ids)[ITEMS]) { propose_lightest(p, edges, ids); };
    p.weight_type == U32 ? for_input_edges<false>(p, propose) : for_input_edges<true>(p, propose);
}

ROUND_KERNEL settle_input_ties(const BoruvkaArgs p) {
    for_input_edges<true>(p, [&](const Edge (&edges)[ITEMS], const u32 (&ids)[ITEMS]) {
        settle_ties<InputEdges>(p, edges, ids);
    });
}

ROUND_KERNEL hook_input(const BoruvkaArgs p) { hook_components<InputEdges>(p, 0, p.links, false); }

// Cooperative.
ROUND_KERNEL find_input_roots(const BoruvkaArgs p) { find_roots(p, 0, p.links); }

template <bool WIDE>
DEVICE void list_light(const BoruvkaArgs& p) {
    const Summariser<WIDE> summarise(p);
    const u64 threshold_key = p.counters->threshold_key;
    const u32 threshold_id = p.counters->threshold_id;
    fill_list(p, [&](Edge (&edges)[ITEMS], u32 stop) {
        u64 keys[ITEMS];
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) keys[i] = edges[i].id < stop ? order_key<WIDE>(p, edges[i].id) : 0;
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const u32 id = edges[i].id;
            const bool is_light = keys[i] < threshold_key || (keys[i] == threshold_key && id <= threshold_id);
            if (id < stop && is_light) edges[i] = {__ldcs(&p.u[id]), __ldcs(&p.v[id]), summarise(keys[i]), id};
        }
    });
}

// Lists the edges up to the threshold, and offers them.
ROUND_KERNEL list_light_edges(const BoruvkaArgs p) { p.weight_type == U32 ? list_light<false>(p) : list_light<true>(p); }

template <bool WIDE>
DEVICE void list_crossing(const BoruvkaArgs& p) {
    const Summariser<WIDE> summarise(p);
    fill_list(p, [&](Edge (&edges)[ITEMS], u32 stop) {
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            if (edges[i].id >= stop) continue;
            edges[i].u = __ldcs(&p.u[edges[i].id]);
            edges[i].v = __ldcs(&p.v[edges[i].id]);
        }
        relabel(p, p.links, edges);
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            if (edges[i].u != edges[i].v) edges[i].summary = summarise(order_key<WIDE>(p, edges[i].id));
        }
    });
}

// Lists the input edges that join two of the components that `links` gives, and offers them.
ROUND_KERNEL list_crossing_edges(const BoruvkaArgs p) { p.weight_type == U32 ? list_crossing<false>(p) : list_crossing<true>(p); }

// Flags the edges that are left between boundary vertices, and gives them those ends in the input.
DEVICE void flag_leftover(const BoruvkaArgs& p, u32 stride) {
    for_listed_edges(p, stride, [&](const Edge (&edges)[ITEMS], const u32 (&)[ITEMS]) {
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++) {
            const Edge& edge = edges[i];
            if (edge.u == edge.v) continue;
            p.u[edge.id] = edge.u;
            p.v[edge.id] = edge.v;
            atomicOr(&p.leftover[edge.id / 32], 1u << edge.id % 32);
        }
    });
}

// Runs rounds on the list until no component can pick an edge. The light pass stacks the links of
// its rounds and ends by labelling the vertices.
template <bool LIGHT>
DEVICE void run_rounds(const BoruvkaArgs& p, u32 round) {
    u32* links = p.links;
    u32 stride = 1;
    for (u32 live; (live = live_components(p, round)) > 0; round++) {
        if (p.weight_type != U32) {
            for_listed_edges(p, stride, [&](const Edge (&edges)[ITEMS], const u32 (&positions)[ITEMS]) {
                settle_ties<ListedEdges>(p, edges, positions);
            });
            grid_barrier();
        }
        hook_components<ListedEdges>(p, round, links, LIGHT);
        grid_barrier();
        find_roots(p, round, links);
        const bool join = p.segment_count > stride * grid_warps();
        contract_edges(p, links, stride, join);
        grid_barrier();
        if (join) stride *= 2;
        if (LIGHT) links += live;
    }
    if (LIGHT) {
        const u32 finished = p.counters->finished;
        if (grid_thread() == 0) p.counters->live[FIRST_HEAVY_ROUND] = finished;
        clear_bids(p, finished);
        label_vertices(p, round, links);
    } else if (p.boundary > 0) {
        flag_leftover(p, stride);
    }
}

// All three are cooperative.
ROUND_KERNEL run_light_rounds(const BoruvkaArgs p) { run_rounds<true>(p, 0); }
ROUND_KERNEL run_heavy_rounds(const BoruvkaArgs p) { run_rounds<false>(p, FIRST_HEAVY_ROUND); }
ROUND_KERNEL run_later_rounds(const BoruvkaArgs p) { run_rounds<false>(p, 1); }
