// Stable sorts of 64-bit entries, by one digit at a time.

#include "common/scan.cuh"

constexpr u32 SORT_BLOCK = 512;
constexpr u32 SORT_ITEMS = 8;
constexpr u32 DIGITS = 256;

struct SortArgs {
    const u64* from;
    u64* to;
    // Values that move with their entries. They may be null.
    const u32* values;
    u32* moved_values;
    // For each digit, a count for each block, and after all those each digit's total.
    u32* counts;
    u64 count;
    u32 shift;
};

DEVICE u32 sort_blocks(const SortArgs& p) { return (p.count + SORT_BLOCK * SORT_ITEMS - 1) / (SORT_BLOCK * SORT_ITEMS); }

// A warp's entries are consecutive.
DEVICE u32 sort_position(u32 item) { return (grid_warp() * SORT_ITEMS + item) * WARP + lane(); }

KERNEL __launch_bounds__(SORT_BLOCK) count_digits(const SortArgs p) {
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
KERNEL __launch_bounds__(64) scan_digits(const SortArgs p) {
    u32* const counts = p.counts + grid_warp() * sort_blocks(p);
    const u32 total = warp_scan(counts, counts, sort_blocks(p));
    if (lane() == 0) p.counts[DIGITS * sort_blocks(p) + grid_warp()] = total;
}

KERNEL __launch_bounds__(SORT_BLOCK) scatter_by_digit(const SortArgs p) {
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
        if (sort_position(i) >= p.count) continue;
        const u32 place = own[(entries[i] >> p.shift) % DIGITS] + ranks[i];
        p.to[place] = entries[i];
        if (p.values) p.moved_values[place] = p.values[sort_position(i)];
    }
}
