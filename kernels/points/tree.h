// The part of spatial.cu that is compiled for each `real` type of coordinates.

#ifndef TYPED_STEP
// These expand the name before a step pastes it.
#define TYPED_STEP(name, Arguments) STEP(name, Arguments)
#define TYPED_VECTOR_STEP(name, Arguments) VECTOR_STEP(name, Arguments)
#endif

DEVICE real* TYPED(point_in)(const void* leaves, u32 dimensions, u32 position) {
    return (real*)leaves + (u64)(position / LEAF) * dimensions * LEAF + position % LEAF;
}

DEVICE real* TYPED(box_in)(const void* boxes, u64 dimensions, u32 branch) {
    return (real*)boxes + (u64)(branch / FAN) * dimensions * 2 * FAN + branch % FAN;
}

DEVICE const real* TYPED(box_of)(const struct TreeView tree, u32 branch) { return TYPED(box_in)(tree.boxes, tree.dimensions, branch); }

// The last leaf is filled up with its last point.
TYPED_STEP(TYPED(fill_leaves), FillLeavesArgs) {
    const real* row = (const real*)a.rows.values + a.ids[lower_of(item, a.ids_length - 1)] * a.rows.dimensions;
    real* point = TYPED(point_in)(a.leaves, a.rows.dimensions, item);
    for (u32 axis = 0; axis < a.rows.dimensions; axis++) point[axis * LEAF] = row[axis];
}

TYPED_STEP(TYPED(bound_branches), BoundBranchesArgs) {
    const u32 branch = a.first_branch + item;
    const bool is_leaf = branch >= a.tree.first_leaf;
    const u32 members = item >= a.filled ? 0 : is_leaf ? LEAF : FAN;
    const real* below = is_leaf ? TYPED(point_in)(a.tree.leaves, a.tree.dimensions, item * LEAF) : TYPED(box_in)(a.boxes, a.tree.dimensions, FAN * (branch + 1));
    real* box = TYPED(box_in)(a.boxes, a.tree.dimensions, branch);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, below += is_leaf ? LEAF : 2 * FAN, box += 2 * FAN) {
        real low = ENDLESS, high = -ENDLESS;
        for (u32 i = 0; i < members; i++) {
            low = lower_of(low, below[i]);
            high = higher_of(high, below[is_leaf ? i : FAN + i]);
        }
        box[0] = low, box[FAN] = high;
    }
    u32 lowest_id = NONE;
    for (u32 i = 0; i < members; i++) {
        const u32 id = is_leaf ? a.tree.ids[lower_of(item * LEAF + i, a.tree.count - 1)] : a.lowest_ids[FAN * (branch + 1) + i];
        lowest_id = lower_of(lowest_id, id);
    }
    a.lowest_ids[branch] = lowest_id;
}

// Takes the nearest branch at each level. Rows that end in one leaf will have nearly the same walk.
TYPED_STEP(TYPED(find_leaves), FindLeavesArgs) {
    const real* row = (const real*)a.rows.values + item * a.tree.dimensions;
    for (u32 node = 0;;) {
        real sums[FAN] = {0};
        const real* boxes = TYPED(box_of)(a.tree, FAN * node);
        for (u32 axis = 0; axis < a.tree.dimensions; axis++, boxes += 2 * FAN) {
            const real at = row[axis];
            FETCHED(real, box, boxes, 2 * FAN);
            UNROLLED for (u32 i = 0; i < FAN; i++) sums[i] += higher_of(higher_of(box[i] - at, at - box[FAN + i]), (real)0);
        }
        // An empty branch is infinitely far, and the first is never empty.
        u32 branch = FAN * node;
        real least = sums[0];
        UNROLLED for (u32 i = 1; i < FAN; i++) {
            if (sums[i] < least) least = sums[i], branch = FAN * node + i;
        }
        if (branch >= a.tree.first_leaf) {
            a.leaves[item] = branch - a.tree.first_leaf;
            return;
        }
        node = branch + 1;
    }
}

TYPED_STEP(TYPED(label_points), LabelTreeArgs) {
    const u64 position = lower_of(item, a.tree.count - 1);
    a.groups[item] = a.filter.groups[position];
    a.cores[item] = a.filter.cores ? quick_key(a.filter.cores[position]) : 0;
}

#define IS_GENERAL false
#define VARIANT(name) TYPED(name)
#include "points/walk.h"

#define IS_GENERAL true
#define VARIANT(name) TYPED(name##_general)
#include "points/walk.h"

#define IS_GENERAL false
#define VARIANT(name) TYPED(name)
#include "points/radius_walk.h"

#define IS_GENERAL true
#define VARIANT(name) TYPED(name##_general)
#include "points/radius_walk.h"

#undef real
#undef TYPED
#undef quick_key
#undef key_of_quick
#undef magnitude
#undef most_of
#undef rest_of
