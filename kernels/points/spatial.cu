// A k-d tree for points in few dimensions: its order, its boxes, and searches in it.

#include "points/rows.h"

enum { AXIS_SAMPLES = 32, MEDIAN_SAMPLES = 7 };

// Where and along what one run of points is divided.
struct Split {
    double middle;
    double scale;
    u64 axis;
};

// An entry is, from the top, perhaps its run's number, a key, and a point.
struct KdOrderArgs {
    struct Rows rows;
    u64* entries;
    struct Split* splits;
    u32* order;
    u64 count;
    u64 run;
    u64 point_bits;
    u64 key_bits;
    u64 numbers_runs;
};

DEVICE u32 point_of_entry(const struct KdOrderArgs a, u64 position) { return a.entries[position] & ((1ull << a.point_bits) - 1); }

STEP(start_entries, KdOrderArgs) { a.entries[item] = item; }

// The axis along which a sample of the run varies most. Any split would give the same neighbours.
STEP(choose_splits, KdOrderArgs) {
    const u64 first = item * a.run, len = lower_of(a.run, a.count - first);
    const u32 samples = lower_of(len, (u64)AXIS_SAMPLES), apart = len / samples;
    u32 points[AXIS_SAMPLES];
    for (u32 sample = 0; sample < samples; sample++) points[sample] = point_of_entry(a, first + (u64)sample * apart);
    struct Split split = {0, 1, 0};
    double most = 0;
    for (u32 axis = 0; axis < a.rows.dimensions; axis++) {
        const double origin = value_at(row_at(a.rows, points[0]), axis);
        double sum = 0, squares = 0;
        for (u32 sample = 1; sample < samples; sample++) {
            const double offset = value_at(row_at(a.rows, points[sample]), axis) - origin;
            sum += offset, squares += offset * offset;
        }
        const double variation = squares - sum * sum / samples;
        if (variation > most) most = variation, split.axis = axis;
    }
    if (most > 0) split.scale = 1 / sqrt(most);
    else split.axis = scramble(first ^ a.run) % a.rows.dimensions;

    double values[MEDIAN_SAMPLES];
    for (u32 i = 0; i < MEDIAN_SAMPLES; i++) values[i] = value_at(row_at(a.rows, points[i * samples / MEDIAN_SAMPLES]), split.axis);
    for (u32 i = 0; i < MEDIAN_SAMPLES; i++) {
        u32 below = 0;
        for (u32 j = 0; j < MEDIAN_SAMPLES; j++) below += is_nearer(values[j], j, values[i], i);
        if (below == MEDIAN_SAMPLES / 2) split.middle = values[i];
    }
    a.splits[item] = split;
}

// A float's leading bits are finest near 0, which is where the run will be divided.
DEVICE u32 key_along(const struct Rows rows, const struct Split split, u32 point) {
    const u32 bits = float_bits((float)((value_at(row_at(rows, point), split.axis) - split.middle) * split.scale));
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

STEP(key_entries, KdOrderArgs) {
    const u64 run = a.run < a.count ? (u32)item / (u32)a.run : 0;
    const u32 point = point_of_entry(a, item);
    const u64 key = key_along(a.rows, a.splits[run], point) >> (32 - a.key_bits);
    a.entries[item] = ((a.numbers_runs ? run << a.key_bits : 0) | key) << a.point_bits | point;
}

STEP(finish_order, KdOrderArgs) { a.order[item] = point_of_entry(a, item); }

enum { LEAF = 16, FAN = 8, MOST_LEVELS = 10 };

#if ON_GPU
#include "points/short_runs.cuh"
#endif

// A leaf has its points' coordinates axis by axis. A node has the boxes of its FAN branches: for each
// axis their lows, then their highs. Node 0 is the root, and branch b leads to node b + 1 or, from
// `first_leaf` on, to a leaf. An empty branch has an inverted box, and NONE as its lowest id.
struct TreeView {
    const void* leaves;
    const u32* ids;
    const void* boxes;
    const u32* lowest_ids;
    const struct BoxSide* sides;
    u64 count;
    u64 dimensions;
    u64 norm;
    u64 first_leaf;
};

// A filter for each position and each branch. Cores are quick keys, and a branch has its least.
// A branch whose points are of several groups has NONE.
struct TreeLabels {
    const u32* groups;
    const u32* cores;
    const u32* branch_groups;
    const u32* branch_cores;
};

struct FillLeavesArgs {
    struct Rows rows;
    const u32* ids;
    u64 ids_length;
    void* leaves;
};

// The tree does not have its boxes and lowest ids yet.
struct BoundBranchesArgs {
    struct TreeView tree;
    void* boxes;
    u32* lowest_ids;
    u64 first_branch;
    // Only so many of the level's branches are not empty.
    u64 filled;
};

// Rows of the tree's type that are not its own, and the leaf of each.
struct FindLeavesArgs {
    struct TreeView tree;
    struct Rows rows;
    u64* leaves;
};

// These steps make the tree's labels from a filter.
struct LabelTreeArgs {
    struct TreeView tree;
    struct Filter filter;
    u32* groups;
    u32* cores;
    u32* branch_groups;
    u32* branch_cores;
    u64 first_branch;
    u64 filled;
};

STEP(label_branches, LabelTreeArgs) {
    const u32 branch = a.first_branch + item;
    const bool is_leaf = branch >= a.tree.first_leaf;
    const u32 members = item >= a.filled ? 0 : is_leaf ? LEAF : FAN, first = is_leaf ? item * LEAF : FAN * (branch + 1);
    const u32 *groups = is_leaf ? a.groups : a.branch_groups, *cores = is_leaf ? a.cores : a.branch_cores;
    u32 group = members ? groups[first] : NONE, core = NONE;
    for (u32 member = first; member < first + members; member++) {
        if (groups[member] != group && cores[member] != NONE) group = NONE;
        core = lower_of(core, cores[member]);
    }
    a.branch_groups[branch] = group, a.branch_cores[branch] = core;
}

// The query at each of `positions` gets `k` places, nearest first. An empty place has a floor under the
// keys that were left out. A query that would enter more than `most_branches` branches gets keys of -1.
struct WalkArgs {
    struct TreeView tree;
    struct Filter filter;
    struct TreeLabels labels;
    const void* query_leaves;
    struct Filter query_filter;
    const u32* positions;
    // For each query, the greatest key that is wanted; may be null.
    const double* bounds;
    double* keys;
    u32* others;
    u64 query_count;
    u64 k;
    u64 most_branches;
    // A query has 2^spread items, all but the first of them idle, so that fewer queries share a warp.
    u64 spread;
    // A long walk is launched in slices, and this one starts with this item.
    u64 first_item;
};

// Longer lists are not kept in a GPU's shared memory.
enum { LONGEST_SHARED = 64 };

// The first bins of a search for a core span this factor in the key. A walk stops short once it has
// counted so many points for each that it wants.
enum { CORE_BINS = 32, CORE_BINS_SPAN = 256, MOST_COUNTED_FOR_EACH = 8 };

// A quick key is the leading 32 bits of a key in the coordinates' own precision. Two that differ by
// more than this order as the exact keys do: each is off by at most 6 more than its dimensions, and
// the last three bits may hold a branch's number.
enum { SLACK = 2 * (MOST_TREE_DIMENSIONS + 6) + FAN + 4 };

#include "points/radius.h"

#define real float
#define magnitude fabsf
#define most_of(side) (side).most
#define rest_of(side) (side).rest
#define TYPED(name) name##_f32
#define quick_key(value) float_bits((float)(value))
#define key_of_quick(quick) ((double)float_of(quick))
#include "points/tree.h"

#define real double
#define magnitude fabs
#define most_of(side) (side).length
#define rest_of(side) 0
#define TYPED(name) name##_f64
#define quick_key(value) ((u32)(double_bits(value) >> 32))
#define key_of_quick(quick) double_of((u64)(quick) << 32)
#include "points/tree.h"
