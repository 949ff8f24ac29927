// Putting points in the order of a Hilbert curve: codes, and a stable radix sort of them.
// `Sorting` mirrors src/points/cuda/curve.rs.
#pragma once

#include "common/scan.cuh"

constexpr u32 SORT_BLOCK = 512;
constexpr u32 SORT_ITEMS = 8;
constexpr u32 DIGITS = 256;
// Each axis is cut at this many quantiles, plus its ends, so that outliers cost no resolution.
constexpr u32 INTERVALS = 64;

// An entry is a code above a point's index.
struct Sorting {
    const void* coordinates;
    const double* knots;
    u64* from;
    u64* to;
    // For each digit, a count for each block, and after all those each digit's total.
    u32* counts;
    u32 count;
    u32 dimensions;
    u32 is_f64;
    u32 index_bits;
    u32 axis_bits;
    u32 shift;
};

DEVICE u32 cell_on_axis(const Sorting& p, u32 point, u32 axis) {
    const u64 index = u64(point) * p.dimensions + axis;
    const double value = p.is_f64 ? static_cast<const double*>(p.coordinates)[index] : static_cast<const float*>(p.coordinates)[index];
    const double* const knots = p.knots + axis * (INTERVALS + 1);
    u32 interval = 0;
    for (u32 step = INTERVALS / 2; step > 0; step /= 2) interval += knots[interval + step] <= value ? step : 0;
    const double within = fmin(fmax((value - knots[interval]) / (knots[interval + 1] - knots[interval]), 0.0), 0.999999999);
    return (interval + within) / INTERVALS * double(1ull << p.axis_bits);
}

// Skilling's method ("Programming the Hilbert curve", 2004).
template <u32 D>
DEVICE u64 hilbert_code(const Sorting& p, u32 point) {
    u32 cell[D];
#pragma unroll
    for (u32 axis = 0; axis < D; axis++) cell[axis] = cell_on_axis(p, point, axis);
    u64 gray = 0;
    for (int level = p.axis_bits - 1; level >= 0; level--) {
        const u32 below = (1u << level) - 1;
#pragma unroll
        for (u32 axis = 0; axis < D; axis++) {
            const u32 bit = cell[axis] >> level & 1;
            const u32 swapped = bit ? 0 : (cell[0] ^ cell[axis]) & below;
            gray = gray << 1 | bit;
            cell[0] ^= bit ? below : swapped;
            cell[axis] ^= swapped;
        }
    }
    for (u32 shift = 1; shift < 64; shift *= 2) gray ^= gray >> shift;
    return gray;
}

KERNEL encode_points(const Sorting p) {
    const u32 point = grid_thread();
    if (point >= p.count) return;
    const u64 code = p.dimensions == 1 ? cell_on_axis(p, point, 0)
                   : p.dimensions == 2 ? hilbert_code<2>(p, point)
                   : p.dimensions == 3 ? hilbert_code<3>(p, point)
                                       : hilbert_code<4>(p, point);
    p.from[point] = code << p.index_bits | point;
}

DEVICE u32 sort_blocks(const Sorting& p) { return (p.count + SORT_BLOCK * SORT_ITEMS - 1) / (SORT_BLOCK * SORT_ITEMS); }

// A warp's entries are consecutive.
DEVICE u32 sort_position(u32 item) { return (grid_warp() * SORT_ITEMS + item) * WARP + lane(); }

KERNEL __launch_bounds__(SORT_BLOCK) count_digits(const Sorting p) {
    __shared__ u32 counts[DIGITS];
    if (threadIdx.x < DIGITS) counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < SORT_ITEMS; i++) {
        if (sort_position(i) < p.count) atomicAdd(&counts[(__ldg(&p.from[sort_position(i)]) >> p.shift) % DIGITS], 1);
    }
    __syncthreads();
    if (threadIdx.x < DIGITS) p.counts[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

// Replaces `length` counts by the sums of those before each, and returns the total. For one warp.
DEVICE u32 warp_scan(const u32* counts, u32* starts, u32 length) {
    u32 before = 0;
#pragma unroll 4
    for (u32 first = 0; first < length; first += WARP) {
        const u32 count = first + lane() < length ? counts[first + lane()] : 0, through = before + warp_inclusive_sum(count);
        if (first + lane() < length) starts[first + lane()] = through - count;
        before = __shfl_sync(ALL_LANES, through, WARP - 1);
    }
    return before;
}

// A warp to a digit.
KERNEL scan_digits(const Sorting p) {
    u32* const counts = p.counts + grid_warp() * sort_blocks(p);
    const u32 total = warp_scan(counts, counts, sort_blocks(p));
    if (lane() == 0) p.counts[DIGITS * sort_blocks(p) + grid_warp()] = total;
}

KERNEL __launch_bounds__(SORT_BLOCK) scatter_by_digit(const Sorting p) {
    __shared__ u32 in_warp[SORT_BLOCK / WARP][DIGITS], digit_starts[DIGITS];
    u32* const own = in_warp[threadIdx.x / WARP];
    for (u32 digit = lane(); digit < DIGITS; digit += WARP) own[digit] = 0;
    if (threadIdx.x < WARP) warp_scan(p.counts + DIGITS * gridDim.x, digit_starts, DIGITS);
    u64 entries[SORT_ITEMS];
    u32 ranks[SORT_ITEMS];
#pragma unroll
    for (u32 i = 0; i < SORT_ITEMS; i++) entries[i] = sort_position(i) < p.count ? p.from[sort_position(i)] : ~0ull;
#pragma unroll
    for (u32 i = 0; i < SORT_ITEMS; i++) {
        const u32 digit = (entries[i] >> p.shift) % DIGITS;
        u32 alike = ALL_LANES;
#pragma unroll
        for (u32 bit = 1; bit < DIGITS; bit *= 2) alike &= __ballot_sync(ALL_LANES, digit & bit) ^ (digit & bit ? 0 : ALL_LANES);
        __syncwarp();
        ranks[i] = own[digit] + rank_in(alike);
        __syncwarp();
        if (rank_in(alike) == 0) own[digit] += __popc(alike);
    }
    __syncthreads();
    if (threadIdx.x < DIGITS) {
        u32 start = digit_starts[threadIdx.x] + p.counts[threadIdx.x * gridDim.x + blockIdx.x];
        for (auto& counts : in_warp) {
            const u32 count = counts[threadIdx.x];
            counts[threadIdx.x] = start;
            start += count;
        }
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < SORT_ITEMS; i++) {
        if (sort_position(i) < p.count) p.to[own[(entries[i] >> p.shift) % DIGITS] + ranks[i]] = entries[i];
    }
}
