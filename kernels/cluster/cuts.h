// A forest's weights as heights, and the groups that a cut leaves.
#pragma once

#include "common/steps.h"
#include "common/keys.h"

struct CutArgs {
    struct EdgeColumns edges;
    u64* keys;
    double* heights;
    u64 edge_count;
    double height;
    u32 weight_type;
    u32 maximum;
};

DEVICE double height_of(const struct CutArgs a, u64 edge) {
    if (a.weight_type == U32) return a.edges.narrow[edge];
    return a.weight_type == I64 ? (double)(i64)a.edges.wide[edge] : double_of(a.edges.wide[edge]);
}

DEVICE u64 key_of_edge(const struct CutArgs a, u64 edge) {
    return a.weight_type == U32 ? a.edges.narrow[edge] : key_of_wide(a.edges.wide[edge], a.weight_type);
}

// The merges after the edges join separate trees.
STEP(weigh_merges, CutArgs) {
    if (item >= a.edge_count) {
        a.keys[item] = ~0ull, a.heights[item] = a.maximum ? -ENDLESS : ENDLESS;
        return;
    }
    const u64 key = key_of_edge(a, item);
    a.keys[item] = a.maximum ? ~key : key, a.heights[item] = height_of(a, item);
}

FLAG_STEP(flag_made_merges, CutArgs) { return a.maximum ? height_of(a, item) >= a.height : height_of(a, item) <= a.height; }

struct LabelGroupsArgs {
    const u32* groups;
    u32* sizes;
    // Without flags, every group is kept.
    struct Ranked kept;
    i64* labels;
    u64 least;
};

// Counting stops at `least`, so that a large group's members do not all wait for one counter.
STEP(count_members, LabelGroupsArgs) {
    u32* size = &a.sizes[a.groups[item]];
    if (atomic_load(size) < a.least) atomic_add(size, 1);
}

FLAG_STEP(flag_large_groups, LabelGroupsArgs) { return a.sizes[item] >= a.least; }

STEP(label_members, LabelGroupsArgs) {
    const u32 group = a.groups[item];
    a.labels[item] = !a.kept.flags ? (i64)group : has_flag(a.kept.flags, group) ? (i64)rank_of(a.kept, group) : -1;
}
