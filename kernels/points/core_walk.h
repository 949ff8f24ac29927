// A point's key to its k-th nearest other, in each of the variants of walk.h, without a list of that length.
// Walks count the points in bins of quick keys, and each divides the bin in which the last one found the
// k-th. A final walk takes exact keys of the few points in that bin.

#ifndef CORE_WALK_TYPES
#define CORE_WALK_TYPES

// The quick keys from `low` to `top`, in bins that are 2^shift wide. `total` includes those `below`.
struct Histogram {
    u32 low, top, shift;
    u32 below, total;
};

DEVICE u32 top_bin(const struct Histogram* counted) { return (counted->top - counted->low) >> counted->shift; }

DEVICE struct Histogram histogram_of(u32 low, u32 top) {
    const struct Histogram empty = {low, top, top - low < CORE_BINS ? 0u : highest_one((top - low) / CORE_BINS) + 1u, 0, 0};
    return empty;
}

// Counts a key among the distinct ones, which are kept ascending. A further one drops the greatest.
DEVICE void count_exact_key(double key, double* keys, u32* counts, u32 stride) {
    u32 place = 0;
    while (place < CORE_BINS && counts[place * stride] > 0 && keys[place] < key) place++;
    if (place == CORE_BINS) return;
    if (counts[place * stride] > 0 && keys[place] != key) {
        u32 last = place;
        while (last + 1 < CORE_BINS && counts[last * stride] > 0) last++;
        for (; last > place; last--) keys[last] = keys[last - 1], counts[last * stride] = counts[(last - 1) * stride];
        counts[place * stride] = 0;
    }
    keys[place] = key, counts[place * stride]++;
}
#endif

// The key is -1 if so many points tie with the k-th that a list finds it sooner. As in `walk_tree`, a
// warp's queries share each walk.
TYPED_VECTOR_STEP(VARIANT(select_core), WalkArgs) {
    item += a.first_item;
    const u32 own = lower_of(item, a.tree.count - 1), wanted = a.k + 1;
    const real* query = TYPED(point_in)(a.tree.leaves, a.tree.dimensions, own);
    const struct VARIANT(ExactQuery) exact = {a.tree, query, 0, 0, 0};
#if ON_GPU
    extern __shared__ u64 shared_heaps[];
    u32* const bins = (u32*)shared_heaps + threadIdx.x;
    const u32 stride = blockDim.x;
#else
    u32 bins[CORE_BINS];
    const u32 stride = 1;
#endif
    double exact_keys[CORE_BINS], core = -1;
    // At first every key is below the bins, so that the first points to be met give a bound.
    struct Histogram counted = histogram_of(quick_key(ENDLESS) + 1, quick_key(ENDLESS) + 1);
    bool is_open = item == own, is_final = false;
    while (any_lane(is_open)) {
        for (u32 bin = 0; bin < CORE_BINS; bin++) bins[bin * stride] = 0;
        u32 trail[MOST_LEVELS * FAN], point_keys[LEAF], *keys = trail, node = 0, highest_below = 0, floor = 0;
        bool is_walking = is_open, is_cut_short = false;
        VARIANT(measure_branches)(a, query, NONE, node, keys);
        for (;;) {
            u32 best = NONE;
            UNROLLED for (u32 i = 0; i < FAN; i++) best = lower_of(best, keys[i]);
            const bool wants_more = is_walking && best <= counted.top + SLACK;
            if (!any_lane(wants_more)) {
                if (node == 0) break;
                node = (node - 1) / FAN, keys -= FAN;
                continue;
            }
            const u32 choice = of_first_lane(wants_more, best % FAN), branch = FAN * node + choice;
            keys[choice] = NONE;
            if (a.tree.lowest_ids[branch] == NONE) continue;
            if (branch < a.tree.first_leaf) {
                node = branch + 1, keys += FAN;
                VARIANT(measure_branches)(a, query, NONE, node, keys);
                continue;
            }
            const u32 first = (branch - a.tree.first_leaf) * LEAF, filled = lower_of(a.tree.count - first, (u64)LEAF);
            const u32 near = VARIANT(measure_points)(a, query, NONE, first, counted.top, point_keys, &floor) & ((1u << filled) - 1);
            if (!is_walking || near == 0) continue;
            u32 below = 0;
            UNROLLED for (u32 i = 0; i < LEAF; i++) {
                const u32 is_below = point_keys[i] < counted.low, key = point_keys[i] & -is_below;
                below |= is_below << i, highest_below = higher_of(highest_below, key);
            }
            counted.below += count_ones(near & below), counted.total += count_ones(near);
            if (is_final) {
                for (u32 rest = near & ~below; rest != 0; rest &= rest - 1) {
                    count_exact_key(VARIANT(key_of_position)(&exact, first + lowest_one(rest)), exact_keys, bins, stride);
                }
            } else if (near & ~below) {
                UNROLLED for (u32 i = 0; i < LEAF; i++) {
                    if ((near & ~below) >> i & 1) bins[((point_keys[i] - counted.low) >> counted.shift) * stride]++;
                }
            }
            is_walking = counted.below < wanted;
            while (is_walking && !is_final && counted.total - bins[top_bin(&counted) * stride] >= wanted) {
                counted.total -= bins[top_bin(&counted) * stride];
                counted.top = counted.low + (top_bin(&counted) << counted.shift) - 1;
            }
            if (counted.total / MOST_COUNTED_FOR_EACH > wanted) is_cut_short = true, is_walking = false;
        }
        if (!is_open) continue;

        if (is_final) {
            for (u32 bin = 0; bin < CORE_BINS && counted.below < wanted && !is_cut_short; bin++) {
                counted.below += bins[bin * stride];
                if (counted.below >= wanted) core = exact_keys[bin];
            }
            is_open = false;
        } else if (counted.below >= wanted) {
            const u32 span = quick_key((double)CORE_BINS_SPAN) - quick_key(1.0) - 1;
            counted = histogram_of(highest_below - lower_of(highest_below, span), highest_below);
        } else {
            const u32 low = counted.low + (top_bin(&counted) << counted.shift);
            const bool is_narrow = counted.top - low < SLACK;
            is_open = !(is_cut_short && is_narrow);
            is_final = !is_cut_short && (is_narrow || bins[top_bin(&counted) * stride] <= CORE_BINS / 2);
            // Only a point within SLACK of this bin can change places with one in it.
            const u32 margin = is_final ? 2 * SLACK : 0;
            counted = histogram_of(low - lower_of(low, margin), counted.top + margin);
        }
    }
    if (item == own) a.keys[own] = core;
}

