// Sums and minima across a warp, and handing out consecutive positions.
#pragma once

#include "common/grid.cuh"

// How many lower lanes are in the ballot.
DEVICE u32 rank_in(u32 ballot) { return __popc(ballot & ((1u << lane()) - 1)); }

DEVICE u32 warp_inclusive_sum(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const u32 below = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane() >= distance) value += below;
    }
    return value;
}

template <class T>
DEVICE T warp_min(T value) {
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

// Takes `count` positions for each warp from `counter`, with one atomic a block, and returns the
// warp's first. Every thread of the block calls it; `count` is the same across a warp.
DEVICE u32 reserve_for_block(u32* counter, u32 count) {
    __shared__ u32 of_warp[WARP];
    const u32 warp = threadIdx.x / WARP;
    __syncwarp();
    if (lane() == 0) of_warp[warp] = count;
    __syncthreads();
    if (warp == 0) {
        const u32 wanted = lane() < blockDim.x / WARP ? of_warp[lane()] : 0;
        const u32 through = warp_inclusive_sum(wanted);
        u32 first = 0;
        if (lane() == WARP - 1 && through > 0) first = atomicAdd(counter, through);
        of_warp[lane()] = __shfl_sync(ALL_LANES, first, WARP - 1) + through - wanted;
    }
    __syncthreads();
    return of_warp[warp];
}

// Takes a position from `counter` for each lane that wants one. The whole warp calls it.
DEVICE u32 reserve_for_lanes(u32* counter, bool wanted) {
    const u32 ballot = __ballot_sync(ALL_LANES, wanted);
    u32 first = 0;
    if (lane() == 0 && ballot != 0) first = atomicAdd(counter, __popc(ballot));
    return __shfl_sync(ALL_LANES, first, 0) + rank_in(ballot);
}
