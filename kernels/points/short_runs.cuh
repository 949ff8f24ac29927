// The last levels of the k-d order on a GPU. A block divides SHORT_RUN points down to their leaves, so
// that their rows come from memory once. This is a part of spatial.cu.

constexpr u32 SHORT_RUN = 256;

DEVICE double sum_of_warp(double value) {
    UNROLLED for (u32 apart = WARP / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(ALL_LANES, value, apart);
    return value;
}

// The axis along which the lanes' samples vary most. Every warp of a run has the same samples.
DEVICE Split split_of_samples(const Rows rows, u32 sample) {
    Split split = {0, 1, 0};
    double most = -1;
    for (u32 axis = 0; axis < rows.dimensions; axis++) {
        const double value = value_at(row_at(rows, sample), axis), middle = __shfl_sync(ALL_LANES, value, WARP / 2);
        const double offset = value - middle, sum = sum_of_warp(offset), variation = sum_of_warp(offset * offset) - sum * sum / WARP;
        if (variation > most) most = variation, split.middle = middle, split.axis = axis;
    }
    if (most > 0) split.scale = rsqrt(most);
    return split;
}

// The entries are in subtrees of `run` points, which is LEAF times a power of two and at most SHORT_RUN.
// A key ends in its thread's number, so no two are equal, and counting the lower ones gives its place.
KERNEL __launch_bounds__(SHORT_RUN) order_short_runs(const KdOrderArgs p) {
    __shared__ u32 points[SHORT_RUN];
    __shared__ __align__(16) u32 keys[SHORT_RUN];
    const u64 position = u64(blockIdx.x) * SHORT_RUN + threadIdx.x;
    const u32 own = threadIdx.x, len = lower_of(u64(SHORT_RUN), p.count - (position - own));
    points[own] = point_of_entry(p, lower_of(position, p.count - 1));
    __syncthreads();
    for (u32 run = p.run; run > LEAF; run /= 2) {
        const u32 first = own & ~(run - 1), point = points[own];
        const Split split = split_of_samples(p.rows, points[first + lane() * (run / WARP)]);
        const u32 key = (own < len ? key_along(p.rows, split, point) & ~(SHORT_RUN - 1) : ~(SHORT_RUN - 1)) | own;
        keys[own] = key;
        __syncthreads();
        u32 place = first;
#pragma unroll 8
        for (u32 other = first; other < first + run; other += 4) {
            const uint4 four = *reinterpret_cast<const uint4*>(&keys[other]);
            place += (four.x < key) + (four.y < key) + (four.z < key) + (four.w < key);
        }
        points[place] = point;
        __syncthreads();
    }
    if (own < len) p.order[position] = points[own];
}
