// Colouring a graph that one GPU holds whole. docs/coloring.md describes the method.

#include "color/first_fit.cuh"
#include "color/peel.cuh"

constexpr u32 PEEL_BLOCK = 1024;

// Sets every rank and state to the degree, as peeling or ranking by degree begins, and counts the
// degrees into bins.
KERNEL __launch_bounds__(FIT_BLOCK) measure_degrees(const ColoringArgs p) {
    __shared__ u32 in_bin[DEGREE_BINS];
    const bool by_degree = p.ranking == BY_DEGREE;
    if (threadIdx.x < DEGREE_BINS) in_bin[threadIdx.x] = 0;
    __syncthreads();
    u32 highest = 0;
#pragma unroll 4
    for (u32 vertex = grid_thread(); vertex < p.vertex_count; vertex += grid_threads()) {
        const u32 degree = __ldg(&p.offsets[vertex + 1]) - __ldg(&p.offsets[vertex]);
        p.states[vertex] = by_degree ? open_state(degree) : degree;
        if (by_degree) p.ranks[vertex] = degree;
        if (!by_degree || degree >= LARGE_DEGREE) atomicAdd(&in_bin[degree_bin(degree)], 1);
        highest = max(highest, degree);
    }
    highest = ~warp_min(~highest);
    if (lane() == 0 && highest > p.counters->highest_degree) atomicMax(&p.counters->highest_degree, highest);
    __syncthreads();
    if (threadIdx.x < DEGREE_BINS && in_bin[threadIdx.x] > 0) atomicAdd(&p.bins[threadIdx.x], in_bin[threadIdx.x]);
}

// A counting sort of the large vertices by their degree's bin.
KERNEL __launch_bounds__(FIT_BLOCK) order_by_degree(const ColoringArgs p) {
    __shared__ u32 starts[DEGREE_BINS];
    if (threadIdx.x < WARP) {
        for (u32 bin = lane(), before = 0; bin < DEGREE_BINS; bin += WARP) {
            const u32 count = p.bins[bin], through = before + warp_inclusive_sum(count);
            starts[bin] = through - count;
            before = __shfl_sync(ALL_LANES, through, WARP - 1);
        }
    }
    __syncthreads();
    for (u32 vertex = grid_thread(); vertex < p.vertex_count; vertex += grid_threads()) {
        const u32 bin = degree_bin(p.ranks[vertex]);
        if (bin >= LARGE_DEGREE) large_slot(p, starts[bin] + atomicAdd(&p.bins[DEGREE_BINS + bin], 1)) = vertex;
    }
}

// Lists the vertices for ranks that were given. `counters` starts as zeros.
KERNEL __launch_bounds__(FIT_BLOCK) order_by_size(const ColoringArgs p) {
    for (u32 first = grid_thread() - lane(); first < p.vertex_count; first += grid_threads()) {
        const u32 vertex = first + lane();
        const bool is_there = vertex < p.vertex_count, is_large = is_there && degree_of(p, vertex) >= LARGE_DEGREE;
        const u32 small = reserve_for_lanes(&p.counters->slots[0].small, is_there && !is_large);
        const u32 large = reserve_for_lanes(&p.counters->slots[0].listed, is_large);
        if (is_there) (is_large ? large_slot(p, large) : p.order[small]) = vertex;
    }
}

// Cooperative.
KERNEL __launch_bounds__(PEEL_BLOCK, 1) allocate_priorities(const ColoringArgs p) { peel(p); }

KERNEL __launch_bounds__(FIT_BLOCK) open_states(const ColoringArgs p) {
#pragma unroll 4
    for (u32 vertex = grid_thread(); vertex < p.vertex_count; vertex += grid_threads()) {
        p.states[vertex] = open_state(__ldg(&p.ranks[vertex]));
    }
}

// Cooperative.
KERNEL __launch_bounds__(FIT_BLOCK, FIT_BLOCKS_PER_SM) allocate_colors(const ColoringArgs p) { first_fit(p); }
