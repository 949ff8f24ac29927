// The dendrogram of a tree, by contracting it again and again, after PANDORA (Sao, Prokopenko and
// Lebrun-Grandie 2024). An edge goes by its rank in the order of merging.
//
// Each vertex picks its first edge, and the picked edges make the supervertices that are the next level's
// vertices. An edge's chain is the smallest supervertex around it that no earlier edge leaves. In the
// dendrogram, each edge of a chain is the parent of the one before, and the last one's parent is the first
// edge that leaves the supervertex.
#pragma once

#include "common/steps.h"

// One level. Supervertices are numbered through all levels, and the next level's start at `first_super`.
struct ContractArgs {
    const u32* u;
    u64 u_length;
    const u32* v;
    const u32* ranks;
    // For each vertex: its first edge, as a place in this level until `number_supervertices`, and then a rank.
    u32* firsts;
    u32* links;
    // Null on the lowest level.
    u32* supers_above;
    u32* edge_supers;
    struct Ranked roots;
    struct Ranked unpicked;
    u32* next_u;
    u32* next_v;
    u32* next_ranks;
    u64 first_super;
};

STEP(forget_firsts, ContractArgs) { a.firsts[item] = NONE; }

STEP(pick_first_edges, ContractArgs) {
    LOOK_AHEAD(a.firsts, a.u, a.u_length);
    LOOK_AHEAD(a.firsts, a.v, a.u_length);
    atomic_lower(&a.firsts[a.u[item]], item);
    atomic_lower(&a.firsts[a.v[item]], item);
}

// Of two vertices that pick each other, the lower is the root.
FLAG_STEP(link_vertices, ContractArgs) {
    LOOK_AHEAD(a.u, a.firsts, a.u_length);
    LOOK_AHEAD(a.v, a.firsts, a.u_length);
    const u32 edge = a.firsts[item], other = a.u[edge] ^ a.v[edge] ^ item;
    const bool is_root = a.firsts[other] == edge && item < other;
    a.links[item] = is_root ? item : other;
    return is_root;
}

FLAG_STEP(flag_unpicked, ContractArgs) { return a.firsts[a.u[item]] != item && a.firsts[a.v[item]] != item; }

STEP(number_supervertices, ContractArgs) {
    a.links[item] = rank_of(a.roots, a.links[item]);
    a.firsts[item] = a.ranks[a.firsts[item]];
    if (a.supers_above) a.supers_above[item] = a.first_super + a.links[item];
}

STEP(contract_edges, ContractArgs) {
    LOOK_AHEAD(a.links, a.u, a.u_length);
    if (!has_flag(a.unpicked.flags, item)) {
        a.edge_supers[a.ranks[item]] = a.first_super + a.links[a.u[item]];
        return;
    }
    const u32 place = rank_of(a.unpicked, item);
    a.next_u[place] = a.links[a.u[item]], a.next_v[place] = a.links[a.v[item]], a.next_ranks[place] = a.ranks[item];
}

// `chains` and `order` are sorted by chain, and a level's chains take the places from `first` on.
struct ChainArgs {
    const u32* edge_supers;
    const u32* super_firsts;
    const u32* supers_above;
    const u32* point_parents;
    u64* chains;
    const u32* order;
    u32* chain_starts;
    u32* parents;
    // At first, only the points that an edge adds to its chain.
    u32* sizes;
    u32* sums;
    u64 first;
    u64 count;
};

STEP(find_chains, ChainArgs) {
    LOOK_AHEAD(a.super_firsts, a.edge_supers, a.count);
    u32 supervertex = a.edge_supers[item];
    while (a.super_firsts[supervertex] < item) supervertex = a.supers_above[supervertex];
    a.chains[item] = supervertex;
}

DEVICE bool ends_chain(const struct ChainArgs a, u64 place) { return place + 1 == a.count || a.chains[place + 1] != a.chains[place]; }

STEP(link_chains, ChainArgs) {
    a.parents[a.order[item]] = ends_chain(a, item) ? a.super_firsts[a.chains[item]] : a.order[item + 1];
    if (item == 0 || ends_chain(a, item - 1)) a.chain_starts[a.chains[item]] = item;
}

STEP(count_points, ChainArgs) {
    LOOK_AHEAD(a.sizes, a.point_parents, a.count);
    atomic_add(&a.sizes[a.point_parents[item]], 1);
}

STEP(fetch_sizes, ChainArgs) { a.sums[item] = a.sizes[a.order[a.first + item]]; }

// `sums` is now scanned. A chain's parent is in a chain of a higher level.
STEP(add_up_chains, ChainArgs) {
    const u64 place = a.first + item;
    const u32 edge = a.order[place];
    a.sizes[edge] += a.sums[item] - a.sums[a.chain_starts[a.chains[place]] - a.first];
    if (ends_chain(a, place) && a.parents[edge] != NONE) atomic_add(&a.sizes[a.parents[edge]], a.sizes[edge]);
}

// The parent of each point and each merge, or NONE for the last, and each merge's height and size.
struct Merges {
    const u32* point_parents;
    const u32* parents;
    const double* heights;
    const u32* sizes;
    u64 points;
};

// SciPy's linkage. Its nodes are the points, and then the merges. A merge's children are the ends of
// its edge, unless an earlier merge has taken those in.
struct LinkageArgs {
    struct Merges merges;
    const u32* u;
    const u32* v;
    // For each merge, its children that are merges, in two places. They are numbered from 1.
    u32* children;
    double* rows;
};

// The children start as zeros.
STEP(enter_children, LinkageArgs) {
    LOOK_AHEAD((u64*)a.children, a.merges.parents, a.merges.points - 2);
    u32* const places = a.children + 2 * (u64)a.merges.parents[item];
    if (atomic_swap_if(places, 0u, (u32)item + 1) != 0) places[1] = item + 1;
}

STEP(write_linkage, LinkageArgs) {
    const u32 first = a.children[2 * item], second = a.children[2 * item + 1], u = a.u[item], v = a.v[item];
    u64 one = u, other = v;
    if (first) one = second ? a.merges.points + second - 1 : a.merges.point_parents[u] == item ? u : v, other = a.merges.points + first - 1;
    double* const row = a.rows + 4 * item;
    row[0] = lower_of(one, other), row[1] = higher_of(one, other), row[2] = a.merges.heights[item], row[3] = a.merges.sizes[item];
}
