// One level of coarsening, which is a round of Boruvka's algorithm with another key. Each vertex
// chooses a neighbour, and the trees of choices become clusters.
#pragma once

#include "common/steps.h"

// Trees of choices become one cluster up to this depth.
enum { TREE_DEPTH = 4 };
// Light vertices without neighbours gather in runs of this many numbers.
enum { LONE_RUN = 16 };

struct CoarsenArgs {
    struct EdgeColumns edges;
    const u64* loads;
    const u32* sizes;
    // Each vertex's best rating above that neighbour; later, the load of the tree that it roots.
    u64* best;
    u32* parents;
    // A root, a run from `vertex_count` on, or a piece from `first_piece` on; in the end, the cluster's number.
    u32* clusters;
    // The numbers in `clusters` that are in use, and then their ranks.
    u64* marks;
    struct Ranked marked;
    u64* cluster_loads;
    u32* cluster_sizes;
    u64 vertex_count;
    u64 first_piece;
    u64 piece_count;
    u64 most_load;
};

// Heavy edges between light vertices go first, which keeps clusters compact and even. Noise keeps
// the trees shallow. Both ends rate an edge alike, so the only cycles are mutual pairs.
STEP(rate_edges, CoarsenArgs) {
    const u64 u = a.edges.u[item], v = a.edges.v[item], u_load = a.loads[u], v_load = a.loads[v];
    if (u == v) return;
    const u64 noise = 4096 + scramble((u << 32 | v) ^ a.vertex_count) % 1024;
    // Every device rounds a product and a quotient alike, and positive floats order as their bits do.
    const u64 rating = float_bits((float)(i64)(a.edges.wide[item] * noise) / ((float)(i64)u_load * (float)(i64)v_load));
    atomic_raise(&a.best[u], rating << 32 | v);
    atomic_raise(&a.best[v], rating << 32 | u);
}

// Of a mutual pair, the lower is the root. A vertex without a choice has no parent.
STEP(choose_parents, CoarsenArgs) {
    const u32 chosen = a.best[item];
    a.parents[item] = a.best[item] == 0 ? ~0u : (u32)a.best[chosen] == item && item < chosen ? item : chosen;
}

STEP(find_trees, CoarsenArgs) {
    u32 root = item;
    if (a.parents[item] != ~0u) {
        for (u32 step = 0; step < TREE_DEPTH; step++) root = a.parents[root];
    }
    a.clusters[item] = root;
}

STEP(weigh_trees, CoarsenArgs) { atomic_add(&a.best[a.clusters[item]], a.loads[item]); }

// A tree that is too heavy, such as a star, is dealt out at random to pieces of about half the
// limit. Its heavy members stay alone. A piece's number is a hash, and few are drawn twice.
STEP(mark_clusters, CoarsenArgs) {
    const u64 root = a.clusters[item], tree_load = a.best[root], load = a.loads[item];
    if (a.parents[item] == ~0u) {
        if (load <= a.most_load / LONE_RUN) a.clusters[item] = a.vertex_count + item / LONE_RUN;
    } else if (tree_load > a.most_load) {
        const u64 piece = scramble(item) % (1 + 2 * tree_load / a.most_load);
        a.clusters[item] = load > a.most_load / 4 ? item : a.first_piece + scramble(root << 32 | piece) % a.piece_count;
    }
    set_flag(a.marks, a.clusters[item]);
}

STEP(number_clusters, CoarsenArgs) { a.clusters[item] = rank_of(a.marked, a.clusters[item]); }

STEP(weigh_clusters, CoarsenArgs) {
    atomic_add(&a.cluster_loads[a.clusters[item]], a.loads[item]);
    atomic_add(&a.cluster_sizes[a.clusters[item]], a.sizes[item]);
}
